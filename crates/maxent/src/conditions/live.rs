//! The states and moves that can carry flow, numbered part by part.

use std::ops::Range;

use maxchain_model::{Constraints, Support, Target};
use maxchain_numerics::{Field, NONE, Pattern, parallel};

/// Constraints restricted to their [`Support`].
pub(crate) struct Live<'a> {
    pub constraints: &'a Constraints,
    pub support: Support,
    /// The constraints' number for each live state.
    pub states: Vec<u32>,
    pub moves: Pattern,
    /// The constraints' entry for each live move.
    pub entries: Vec<u32>,
    /// The transposed moves, and the live move that each stands for.
    pub sources: Pattern,
    pub arriving: Vec<u32>,
    pub part_of: Vec<u32>,
    pub parts: Vec<Part>,
}

/// A strongly connected set of live states.
pub(crate) struct Part {
    pub states: Range<usize>,
    pub has_target: bool,
}

impl<'a> Live<'a> {
    pub fn new(constraints: &'a Constraints) -> Self {
        let (support, all) = (Support::of(constraints), &*constraints.moves);
        let (mut states, mut parts) = (Vec::new(), Vec::new());
        let mut is_placed: Vec<bool> = support.part_of.iter().map(|&part| part == NONE).collect();
        // Breadth first, so that neighbours are near one another in memory.
        for first in 0..constraints.states() {
            if std::mem::replace(&mut is_placed[first], true) {
                continue;
            }
            let start = states.len();
            states.push(first as u32);
            let mut next = start;
            while let Some(&from) = states.get(next) {
                for (entry, &to) in all.range(from as usize).zip(all.row(from as usize)) {
                    if support.is_usable[entry]
                        && !std::mem::replace(&mut is_placed[to as usize], true)
                    {
                        states.push(to);
                    }
                }
                next += 1;
            }
            let has_target = states[start..]
                .iter()
                .any(|&state| constraints.targets[state as usize].value().is_some());
            parts.push(Part {
                states: start..next,
                has_target,
            });
        }
        let (mut moves, mut entries) = all.select(&states, &states);
        if support.is_usable.contains(&false) {
            let (usable, kept) =
                moves.filter(|_, _, entry| support.is_usable[entries[entry] as usize]);
            (moves, entries) = (usable, maxchain_numerics::pick(&entries, &kept).collect());
        }
        let (sources, arriving) = moves.transpose_with_origin();
        let part_of = maxchain_numerics::pick(&support.part_of, &states).collect();
        Self {
            constraints,
            support,
            states,
            moves,
            entries,
            sources,
            arriving,
            part_of,
            parts,
        }
    }

    /// The number of live states.
    pub fn count(&self) -> usize {
        self.states.len()
    }

    pub fn target(&self, state: usize) -> &Target {
        &self.constraints.targets[self.states[state] as usize]
    }

    #[inline]
    pub fn takes_time(&self, state: usize) -> bool {
        (self.states[state] as usize) < self.constraints.timed
    }

    /// Bounds on what a part with no target gains in a step, from its rows' `gains` under any β
    /// (Collatz 1942; Odoni 1969).
    pub fn gain_bounds<R: Field>(&self, part: usize, gains: &[R]) -> [R; 2] {
        [-1.0, 1.0].map(R::from).map(|sign| {
            let (mut most, mut instant) = (None, R::default());
            for state in self.parts[part].states.clone() {
                let gain = sign * gains[state];
                if !self.takes_time(state) {
                    // Each is passed at most once between two steps.
                    instant = instant
                        + if gain > R::default() {
                            gain
                        } else {
                            R::default()
                        };
                } else if most.is_none_or(|most| gain > most) {
                    most = Some(gain);
                }
            }
            sign * (most.unwrap_or_default() + instant)
        })
    }

    /// One value for each live state, where each costs about as much as a pass over its moves.
    pub fn tabulate<T: Send>(&self, value: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
        // One copy of the parallel machinery for each type of value compiles far faster than one for each closure.
        let value: &(dyn Fn(usize) -> T + Sync) = &value;
        parallel::tabulate(
            self.count(),
            4 + self.moves.len() / self.count().max(1),
            value,
        )
    }
}
