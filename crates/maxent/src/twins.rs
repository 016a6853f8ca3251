//! Separate parts that are copies of one another. They tie exactly, which takes hundreds of digits to
//! find out by solving, so only the first of each kind is solved.

use std::collections::HashMap;

use maxchain_model::{Constraints, KernelValues, Target};

use maxchain_numerics::Sparse;

use crate::conditions::Live;
use crate::{Claim, Solution};

pub(crate) struct Twins<'a> {
    live: Live<'a>,
    /// Each (part, the first of its kind).
    copies: Vec<(usize, usize)>,
}

impl<'a> Twins<'a> {
    /// `None` if no part with no target or bound repeats another, state by state.
    pub fn find(constraints: &'a Constraints) -> Option<Self> {
        let kernel = &constraints.kernel;
        let values = match &kernel.values {
            KernelValues::Ones => &[][..],
            KernelValues::Binary(values) => values,
            KernelValues::Exact(_) => return None,
        };
        let is_plain =
            constraints.means.is_empty() && !kernel.is_stochastic && kernel.reverse.is_none();
        let may_tie =
            is_plain && constraints.total.is_some() && constraints.targets.contains(&Target::Free);
        let live = may_tie
            .then(|| Live::new(constraints))
            .filter(|live| live.parts.len() > 1)?;
        let (mut firsts, mut copies) = (HashMap::new(), Vec::new());
        for (number, part) in live.parts.iter().enumerate() {
            let has_bounds = |state: usize| {
                !constraints
                    .bounds_of(live.states[state] as usize)
                    .is_empty()
            };
            if part.has_target || part.states.clone().any(has_bounds) {
                continue;
            }
            let mut shape = Vec::new();
            for state in part.states.clone() {
                shape.extend([
                    live.moves.row(state).len() as u64,
                    live.takes_time(state).into(),
                ]);
                for (entry, &to) in live.moves.range(state).zip(live.moves.row(state)) {
                    shape.push(u64::from(to) - part.states.start as u64);
                    shape.extend(
                        values
                            .get(live.entries[entry] as usize)
                            .map(|value| value.to_bits()),
                    );
                }
            }
            let first = *firsts.entry(shape).or_insert(number);
            copies.extend((first != number).then_some((number, first)));
        }
        (!copies.is_empty()).then_some(Self { live, copies })
    }

    /// Each (state of a copy, the same state of the first), as live states.
    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        let states = |part: usize| self.live.parts[part].states.clone();
        self.copies
            .iter()
            .flat_map(move |&(copy, first)| states(copy).zip(states(first)))
    }

    fn origin(&self, state: usize) -> usize {
        self.live.states[state] as usize
    }

    /// The constraints in which no copy is visited.
    pub fn without_copies(&self) -> Constraints {
        let mut constraints = self.live.constraints.clone();
        self.pairs()
            .for_each(|(copy, _)| constraints.targets[self.origin(copy)] = Target::Hard(0.into()));
        constraints
    }

    /// The same claim, with the weight of each copy given to the first of its kind.
    pub fn gather(&self, claim: &Claim) -> Claim {
        let mut claim = claim.clone();
        if claim.law.len() == self.live.constraints.states() {
            for (copy, first) in self.pairs() {
                claim.law[self.origin(first)] += std::mem::take(&mut claim.law[self.origin(copy)]);
            }
        }
        claim
    }

    /// Gives each copy the rows of the first of its kind, and every part that ties an equal weight.
    pub fn spread(&self, mut solution: Solution) -> Solution {
        let (live, found) = (&self.live, &mut solution.assessment);
        let mut is_visited = vec![true; live.constraints.states()];
        found
            .unvisited
            .iter()
            .for_each(|&state| is_visited[state as usize] = false);
        let free_parts = || live.parts.iter().filter(|part| !part.has_target);
        let visited_parts = |is_visited: &[bool]| {
            free_parts()
                .filter(|part| is_visited[self.origin(part.states.start)])
                .count()
        };
        let (solved, (moves, mut values)) =
            (visited_parts(&is_visited), solution.matrix.into_parts());
        for (copy, first) in self.pairs() {
            let (to, from) = (self.origin(copy), self.origin(first));
            solution.log_beta[to] = solution.log_beta[from];
            if is_visited[from] {
                values[moves.range(to)].fill(0.0);
                for (own, model) in live.moves.range(copy).zip(live.moves.range(first)) {
                    values[live.entries[own] as usize] = values[live.entries[model] as usize];
                }
                (solution.law[to], is_visited[to]) = (solution.law[from], true);
                found.forced_zeros += moves.row(to).len() - live.moves.row(copy).len();
            }
        }
        let tied = visited_parts(&is_visited);
        if tied > solved {
            let states = free_parts().flat_map(|part| part.states.clone());
            states
                .for_each(|state| solution.law[self.origin(state)] *= solved as f64 / tied as f64);
            found.unvisited.retain(|&state| !is_visited[state as usize]);
            found.ties = tied;
        }
        Solution {
            matrix: Sparse::new(moves, values),
            ..solution
        }
    }
}
