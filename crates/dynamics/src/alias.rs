//! Walker's alias method: one random word and one look-up for each draw.

use rand::Rng;
use rand_xoshiro::Xoshiro256PlusPlus;

/// Many finite laws, numbered in the order that they were added.
///
/// Only outcomes of positive weight are stored, and each law is scaled by its own sum. So a row
/// that sums to just under 1 never yields anything but its own outcomes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Laws {
    /// Each law's first slot and its number of slots.
    spans: Vec<(usize, usize)>,
    slots: Vec<Slot>,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    /// The share of the slot, out of 2⁶⁴, that belongs to the first outcome.
    threshold: u64,
    outcomes: [u32; 2],
}

impl Laws {
    /// Adds the law with these (outcome, weight), and returns its number.
    pub fn add(&mut self, weights: impl IntoIterator<Item = (usize, f64)>) -> usize {
        let (first, mut fills) = (self.slots.len(), Vec::new());
        for (outcome, weight) in weights.into_iter().filter(|entry| entry.1 > 0.0) {
            self.slots.push(Slot {
                threshold: u64::MAX,
                outcomes: [outcome as u32; 2],
            });
            fills.push(weight);
        }
        let (slots, total) = (&mut self.slots[first..], fills.iter().sum::<f64>());
        fills
            .iter_mut()
            .for_each(|fill| *fill = *fill / total * slots.len() as f64);
        let (mut short, mut full): (Vec<_>, Vec<_>) =
            (0..slots.len()).partition(|&slot| fills[slot] < 1.0);
        while let (Some(slot), Some(&donor)) = (short.pop(), full.last()) {
            slots[slot].threshold = (fills[slot] * 2f64.powi(64)) as u64;
            slots[slot].outcomes[1] = slots[donor].outcomes[0];
            fills[donor] = (fills[donor] + fills[slot]) - 1.0;
            if fills[donor] < 1.0 {
                short.extend(full.pop());
            }
        }
        self.spans.push((first, slots.len()));
        self.spans.len() - 1
    }

    /// Whether a law has no outcome. It must then never be drawn from.
    pub fn is_empty(&self, law: usize) -> bool {
        self.spans[law].1 == 0
    }

    #[inline]
    fn outcome(&self, law: usize, word: u64) -> usize {
        let (first, len) = self.spans[law];
        let scaled = u128::from(word) * len as u128;
        let slot = &self.slots[first..first + len][(scaled >> 64) as usize];
        slot.outcomes[usize::from(scaled as u64 >= slot.threshold)] as usize
    }

    /// Every (outcome, probability) of a law, as the draws really have them.
    #[cfg(test)]
    pub fn outcomes(&self, law: usize) -> Vec<(usize, f64)> {
        let (first, len) = self.spans[law];
        let mut outcomes = std::collections::BTreeMap::new();
        for slot in &self.slots[first..first + len] {
            let share = slot.threshold as f64 / 2f64.powi(64);
            for (outcome, share) in slot.outcomes.into_iter().zip([share, 1.0 - share]) {
                *outcomes.entry(outcome as usize).or_default() += share / len as f64;
            }
        }
        outcomes.into_iter().collect()
    }
}

/// A source of draws: a generator, or a test that follows every branch in turn.
pub(crate) trait Chance {
    fn draw(&mut self, laws: &Laws, law: usize) -> usize;
}

impl Chance for Xoshiro256PlusPlus {
    #[inline]
    fn draw(&mut self, laws: &Laws, law: usize) -> usize {
        laws.outcome(law, self.next_u64())
    }
}

#[test]
fn a_row_just_under_one_never_yields_a_forbidden_move() {
    let mut laws = Laws::default();
    let law = laws.add([0.0, 0.3, 0.0, 0.6, 0.0999, 0.0].into_iter().enumerate());
    for word in (0..=255).flat_map(|top: u64| [top << 56, top << 56 | u64::MAX >> 8]) {
        assert!([1, 3, 4].contains(&laws.outcome(law, word)));
    }
    for ((_, found), given) in laws.outcomes(law).into_iter().zip([0.3, 0.6, 0.0999]) {
        assert!((found - given / 0.9999).abs() < 1e-15);
    }
}
