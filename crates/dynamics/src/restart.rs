//! The restart construction: a path made of stays whose lengths are drawn on their own.
//!
//! The paper's Theorem 4.1 fills the stays from Q and R, which count each excursion a second time.
//! What holds instead:
//!
//! 1. The first region is I with probability π(I). Stays in I and E then alternate, and their
//!    lengths are independent and geometric.
//! 2. A visible stay draws its *last* state from π̂(i) P(i,E) / γ, and is filled *backwards* with
//!    K(j,i) = π̂(i) P(i,j) / (π(I) π̂(j)).
//! 3. A hidden stay draws its first state from P(last,·) / P(last,E), or from π̂ if it begins the
//!    path, and runs forwards with P̂.

use maxchain_model::Chain;

use crate::laws::{Chance, Laws};
use crate::{Error, Region, Regions};

/// The longest mean stay that is held in memory.
const LONGEST_MEAN_STAY: f64 = 1e6;

/// The laws that the construction draws from. Law `s` is K(s,·) for a visible `s`, and P̂(s,·)
/// for a hidden one.
#[derive(Clone, Debug)]
pub(crate) struct Restart {
    laws: Laws,
    /// An outcome that stands for a draw from the row that all hidden states share.
    shared: usize,
    /// 1 for the hidden region, with probability γ: the paper's B, and each geometric trial.
    region: usize,
    last_visible: usize,
    first_hidden: usize,
    /// For each visible state, the law of the hidden state that it enters.
    entrances: Vec<usize>,
}

impl Restart {
    pub fn new(chain: &Chain, Regions { visible, hidden }: &Regions) -> Result<Self, Error> {
        let mean = visible.mean_stay().max(hidden.mean_stay());
        if mean > LONGEST_MEAN_STAY {
            return Err(Error::LongStays {
                mean,
                limit: LONGEST_MEAN_STAY,
            });
        }
        let (n, is_hidden, mut laws) = (chain.states(), chain.is_hidden(), Laws::default());
        let (inner, shared_row) = hidden.block(chain)?;
        let shared_row = shared_row.unwrap_or_default();
        let shared_mass = shared_row.iter().sum();
        let mut arrivals = vec![Vec::new(); n];
        for (&from, weight) in visible.states.iter().zip(&visible.quasi_stationary) {
            for (to, value) in chain.row(from as usize).filter(|entry| !is_hidden[entry.0]) {
                arrivals[to].push((from as usize, weight * value));
            }
        }
        for (state, arrivals) in arrivals.into_iter().enumerate() {
            match hidden.states.binary_search(&(state as u32)) {
                Ok(place) => laws.add(named(hidden, inner.row(place)).chain([(n, shared_mass)])),
                Err(_) => laws.add(arrivals),
            };
        }
        let shared = laws.add(named(hidden, shared_row.into_iter().enumerate()));
        let ends = visible
            .quasi_stationary
            .iter()
            .zip(&visible.leaks)
            .map(|(weight, leak)| weight * leak);
        let mut entrances = vec![0; n];
        for from in visible.states.iter().map(|&state| state as usize) {
            entrances[from] = laws.add(chain.row(from).filter(|entry| is_hidden[entry.0]));
        }
        Ok(Self {
            shared,
            region: laws.add([(0, visible.weight), (1, hidden.weight)]),
            last_visible: laws.add(named(visible, ends.enumerate())),
            first_hidden: laws.add(named(
                hidden,
                hidden.quasi_stationary.iter().copied().enumerate(),
            )),
            entrances,
            laws,
        })
    }

    /// Replaces `stay` with the next one, *last state first*. `before` is the state that precedes
    /// it, if any.
    pub fn next_stay(&self, before: Option<usize>, stay: &mut Vec<u32>, chance: &mut impl Chance) {
        let (region, first) = match before.map(|state| self.entrances[state]) {
            None if chance.draw(&self.laws, self.region) == 1 => (1, self.first_hidden),
            None | Some(0) => (0, self.last_visible),
            Some(entrance) => (1, entrance),
        };
        let mut length = 1;
        while chance.draw(&self.laws, self.region) == region {
            length += 1;
        }
        stay.clear();
        let mut law = first;
        for _ in 0..length {
            law = chance.draw(&self.laws, law);
            if law == self.shared {
                law = chance.draw(&self.laws, law);
            }
            stay.push(law as u32);
        }
        if region == 1 {
            stay.reverse();
        }
    }
}

/// Turns places in a region into states.
fn named(
    region: &Region,
    entries: impl Iterator<Item = (usize, f64)>,
) -> impl Iterator<Item = (usize, f64)> {
    entries.map(|(place, weight)| (region.states[place] as usize, weight))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use maxchain_numerics::Control;

    use super::*;
    use crate::tests::fixtures;

    /// Replays the choices in `script`, takes the first outcome after that, and so walks the whole
    /// tree of draws. A branch is cut once it has tossed the `coin` too often.
    struct Branch {
        script: Vec<(usize, usize)>,
        depth: usize,
        probability: f64,
        coin: usize,
        trials_left: usize,
        last_coin: usize,
    }

    impl Chance for Branch {
        fn draw(&mut self, laws: &Laws, law: usize) -> usize {
            let outcomes = laws.outcomes(law);
            if law == self.coin && self.trials_left == 0 {
                self.probability = 0.0;
            }
            if self.probability == 0.0 {
                self.last_coin ^= 1;
                return outcomes[self.last_coin * usize::from(law == self.coin)].0;
            }
            self.trials_left -= usize::from(law == self.coin);
            if self.depth == self.script.len() {
                self.script.push((0, outcomes.len()));
            }
            let (outcome, probability) = outcomes[self.script[self.depth].0];
            (self.depth, self.probability) = (self.depth + 1, self.probability * probability);
            outcome
        }
    }

    /// The exact law of the first `stays` stays, on paths of at most `most` states.
    fn enumerate(restart: &Restart, stays: usize, most: usize) -> BTreeMap<Vec<usize>, f64> {
        let (mut found, mut script) = (BTreeMap::new(), Vec::new());
        loop {
            // B, then one trial for each state.
            let (coin, trials_left) = (restart.region, 1 + most);
            let mut branch = Branch {
                script,
                depth: 0,
                probability: 1.0,
                coin,
                trials_left,
                last_coin: 0,
            };
            let (mut path, mut stay) = (Vec::new(), Vec::new());
            for _ in 0..stays {
                restart.next_stay(path.last().copied(), &mut stay, &mut branch);
                path.extend(stay.iter().rev().map(|&state| state as usize));
            }
            if branch.probability > 0.0 {
                *found.entry(path).or_default() += branch.probability;
            }
            script = branch.script;
            while script
                .pop_if(|(choice, count)| *choice + 1 == *count)
                .is_some()
            {}
            match script.last_mut() {
                Some((choice, _)) => *choice += 1,
                None => return found,
            }
        }
    }

    #[test]
    fn every_short_path_has_the_law_of_the_chain() {
        for chain in [
            fixtures::example_g(),
            fixtures::bernoulli(),
            fixtures::interleaved(),
        ] {
            let regions = Regions::of(&chain, &Control::default()).unwrap();
            let restart = Restart::new(&chain, &regions).unwrap();
            let (n, is_hidden) = (chain.states(), chain.is_hidden());
            let found: Vec<_> = (1..=5).map(|stays| enumerate(&restart, stays, 5)).collect();
            for path in (1..=5).flat_map(|length| fixtures::paths(n, length)) {
                let last = path[path.len() - 1];
                let leaves = chain
                    .row(last)
                    .filter(|entry| is_hidden[entry.0] != is_hidden[last]);
                let expected =
                    fixtures::probability(&chain, &path) * leaves.map(|entry| entry.1).sum::<f64>();
                let stays = path.chunk_by(|&a, &b| is_hidden[a] == is_hidden[b]).count();
                let found = found[stays - 1].get(&path).copied().unwrap_or(0.0);
                assert!(
                    (found - expected).abs() <= 1e-9 * expected,
                    "{path:?}: {found} is not {expected}"
                );
            }
        }
    }
}
