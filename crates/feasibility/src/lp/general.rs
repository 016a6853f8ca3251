//! General constraints as a [`System`], and the exact decision that a solver's answer leads to.
//!
//! A free state is scaled by a typical weight, and its π is one more variable. Each bound, each
//! mean and the total is one more line.

use maxchain_model::Relation;
use maxchain_numerics::exact::{IBig, ratio};
use maxchain_numerics::{Control, Stop};

use super::programs::{Answer, Move, System};
use crate::facts::region::Region;
use crate::facts::{decide, simplex};
use crate::{Decision, Hint, Refuter};

pub(super) struct General {
    pub system: System,
    /// The column of each free state's π.
    pub visits: Vec<Option<usize>>,
    /// What each state's lines are divided by, as a multiple of a typical weight.
    pub sizes: Vec<f64>,
    /// That weight, in the unit of the targets.
    typical: f64,
    /// For each mean that says something, its line and what that was divided by.
    mean_lines: Vec<Option<(usize, f64)>>,
}

impl General {
    pub fn new(region: &Region) -> Self {
        let (rows, states) = (&region.rows, region.states());
        let (sum, count) = match &region.total {
            Some(total) => (total.clone(), rows.live_states().count()),
            None => {
                let weights = region.positive_weights();
                (weights.clone().map(|at| at.1).sum(), weights.count())
            }
        };
        let (sum, count) = (IBig::ONE.max(sum), count.max(1));
        let size = |state: usize| match &region.weights[state] {
            Some(weight) => weight * count,
            None => &sum * u8::from(rows.live[state]),
        };
        let sizes: Vec<IBig> = (0..states).chain(0..states).map(size).collect();
        let mut general = Self {
            system: System::new(&rows.moves, &sizes, |entry| rows.open[entry]),
            visits: vec![None; states],
            sizes: sizes[..states].iter().map(|x| ratio(x, &sum)).collect(),
            typical: ratio(&sum, &(&region.weight_unit * count)),
            mean_lines: Vec::new(),
        };
        for state in region.free_states() {
            let (system, lines) = (&mut general.system, [state, states + state]);
            lines.iter().for_each(|&line| system.sides[line] = 0.0);
            general.visits[state] = Some(system.add_column(lines.map(|line| (line, -1.0))));
        }
        general.add_bounds(region);
        if let Some(total) = region.total.as_ref().filter(|_| region.has_free_time()) {
            let rest = ratio(&((total - region.known_time()) * count), &sum);
            let timed = general.visits[..region.given.timed].iter().flatten();
            let terms: Vec<_> = timed.map(|&column| (column, 1.0)).collect();
            general.system.add_line(&terms, rest.max(0.0));
        }
        general.add_means(region);
        general
    }

    fn add_bounds(&mut self, region: &Region) {
        for column in 0..self.system.moves.len() {
            let step = self.system.moves[column];
            let (state, share) = step.ends[0];
            let ([least, greatest], unit) = (
                region.rows.limits(state, step.entry),
                &region.rows.units[state],
            );
            let ends = [
                (least, -1.0, !least.is_zero()),
                (greatest, 1.0, greatest < unit && greatest != least),
            ];
            for (end, sign, _) in ends.into_iter().filter(|end| end.2) {
                let (end, mut terms) = (ratio(end, unit), vec![(column, share)]);
                if least != greatest {
                    terms.push((self.system.add_column([]), sign * end.max(share)));
                }
                terms.extend(self.visits[state].map(|visits| (visits, -end)));
                let side = if self.visits[state].is_some() {
                    0.0
                } else {
                    end
                };
                self.system.add_line(&terms, side);
            }
        }
    }

    fn add_means(&mut self, region: &Region) {
        for mean in &region.means {
            let Some(relation) = mean.relation else {
                self.mean_lines.push(None);
                continue;
            };
            let term = |(column, step): (usize, &Move)| {
                let (state, share) = step.ends[0];
                let listed = mean
                    .costs
                    .binary_search_by_key(&step.entry, |at| at.0 as usize);
                let cost = listed.map_or(IBig::ZERO, |at| mean.costs[at].1.clone());
                let excess = cost - &mean.value * u8::from(region.is_timed(state));
                let excess = ratio(&excess, &region.cost_unit) * share * self.sizes[state];
                (excess != 0.0).then_some((column, excess))
            };
            let mut terms: Vec<_> = self
                .system
                .moves
                .iter()
                .enumerate()
                .filter_map(term)
                .collect();
            let size = terms.iter().map(|term| term.1.abs()).fold(0.0, f64::max);
            if relation != Relation::Equal {
                let slack = if relation == Relation::AtMost {
                    size
                } else {
                    -size
                };
                terms.push((self.system.add_column([]), slack));
            }
            let line = self.system.sides.len();
            self.mean_lines
                .push(Some((line, self.system.add_line(&terms, 0.0))));
        }
    }

    /// The conflict that the answer's y proves; or else the exact methods' decision, from its x.
    pub fn decision(
        &self,
        region: &Region,
        answer: &Answer,
        control: &Control,
    ) -> Result<Decision, Stop> {
        let inflows = answer.y[region.states()..].iter().zip(&self.sizes);
        let heights: Vec<f64> = inflows.map(|(y, size)| -y / size).collect();
        let multiplier =
            |line: &Option<(usize, f64)>| line.map_or(0.0, |(at, size)| answer.y[at] / size);
        let multipliers: Vec<f64> = self.mean_lines.iter().map(multiplier).collect();
        if let Some(conflict) = Refuter::of_region(region.clone()).refute(&heights, &multipliers) {
            return Ok(Decision::Infeasible(simplex::explain(
                region, conflict, control,
            )));
        }
        let moves = &region.rows.moves;
        let (mut shares, mut law) = (self.system.shares(moves.len(), &answer.x, 0.0), Vec::new());
        for (state, size) in self.sizes.iter().enumerate() {
            let row = &mut shares[moves.range(state)];
            let sum: f64 = row.iter().sum();
            row.iter_mut()
                .for_each(|share| *share /= sum.max(f64::MIN_POSITIVE));
            law.push(sum * size * self.typical);
        }
        let hint = Hint {
            shares: &shares,
            law: &law,
            ..Hint::default()
        };
        decide(region, hint, control)
    }
}
