//! Draws by inversion, with the guide table of Chen and Asau (1974): one random word, and on
//! average fewer than two comparisons.
//!
//! A draw is continuous in the weights, so rounding them, or storing them in another way, all but
//! never changes a path.

use rand::Rng;
use rand_xoshiro::Xoshiro256PlusPlus;

/// The number of random words, 2⁶⁴.
pub(crate) const WORDS: f64 = (1u128 << 64) as f64;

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
    /// The greatest word that yields this outcome or an earlier one.
    last_word: u64,
    outcome: u32,
    /// Of a law's equal ranges of words, the one with this slot's number begins in slot `guide`.
    guide: u32,
}

impl Laws {
    /// Adds the law with these (outcome, weight), and returns its number.
    pub fn add(&mut self, weights: impl IntoIterator<Item = (usize, f64)>) -> usize {
        let (first, mut total) = (self.slots.len(), 0.0);
        let mut sums = Vec::new();
        for (outcome, weight) in weights.into_iter().filter(|entry| entry.1 > 0.0) {
            total += weight;
            sums.push((outcome as u32, total));
        }
        self.slots.extend(sums.iter().map(|&(outcome, sum)| Slot {
            // The cast saturates, so the last slot takes the last word.
            last_word: (sum / total * WORDS) as u64,
            outcome,
            guide: 0,
        }));
        let (slots, mut guide) = (&mut self.slots[first..], 0);
        for slot in 0..slots.len() {
            let first_word = (((slot as u128) << 64) / slots.len() as u128) as u64;
            while slots[guide].last_word < first_word {
                guide += 1;
            }
            slots[slot].guide = guide as u32;
        }
        self.spans.push((first, slots.len()));
        self.spans.len() - 1
    }

    /// Whether a law has no outcome. It must then never be drawn from.
    pub fn is_empty(&self, law: usize) -> bool {
        self.spans[law].1 == 0
    }

    /// The outcome that a uniform `word` stands for.
    #[inline]
    pub fn outcome(&self, law: usize, word: u64) -> usize {
        let (first, len) = self.spans[law];
        let slots = &self.slots[first..first + len];
        let mut slot = slots[((u128::from(word) * len as u128) >> 64) as usize].guide as usize;
        // The first step takes no branch, and is most often the last.
        slot += usize::from(slots[slot].last_word < word);
        while slots[slot].last_word < word {
            slot += 1;
        }
        slots[slot].outcome as usize
    }

    /// Every (outcome, probability) of a law, as the draws really have them.
    #[cfg(test)]
    pub fn outcomes(&self, law: usize) -> Vec<(usize, f64)> {
        let (first, len) = self.spans[law];
        let mut below = 0;
        let share = |slot: &Slot| {
            let words = slot.last_word - std::mem::replace(&mut below, slot.last_word);
            (slot.outcome as usize, words as f64 / WORDS)
        };
        self.slots[first..first + len].iter().map(share).collect()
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
