//! Figures that take the mean passage time between every two states.
//!
//! Let the walk end at the heaviest state, let G(i,j) be its mean number of visits to j from i, and
//! h = G·c its mean cost. Then the mean cost from i to j is (G(j,j) − G(i,j))·π·c / π(j) + h(i) − h(j)
//! (Kemeny and Snell 1960). G is found without a subtraction, a column at a time.

use std::collections::BTreeMap;

use maxchain_model::words::counted;
use maxchain_numerics::parallel::Blocks;
use maxchain_numerics::{Control, Stop, Wide, compensated_sum};
use serde::{Deserialize, Serialize};

use super::costs::{Clocks, finite};
use super::{ACCURACY, Effort};
use crate::classes::{Part, Structure};
use crate::killed::Killed;

/// For each state, the mean time to reach it from the worst start: what a patrol is judged by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorstTimes {
    /// In steps. `None` is infinite, or beyond `f64`.
    pub times: Vec<Option<f64>>,
    /// The same in each named cost, which may have another worst start.
    pub costs: BTreeMap<String, Vec<Option<f64>>>,
}

/// One pass over the columns of G, for a chain with one closed class.
pub(super) struct Passage<'a> {
    structure: &'a Structure,
    clocks: &'a Clocks,
    closed: &'a Part,
    /// One for each state of the closed class.
    columns: Vec<Column>,
    /// The relative error of an entry of G, h or π.
    rounding: f64,
}

struct Column {
    /// G(j,j), and π(j)·h(j) in steps.
    kemeny: [f64; 2],
    /// On each clock, the worst mean cost, and the size of the terms that it is the sum of.
    worst: Vec<[f64; 2]>,
}

impl<'a> Passage<'a> {
    pub fn new(
        structure: &'a Structure,
        closed: &'a Part,
        clocks: &'a Clocks,
        effort: Effort,
        control: &Control,
    ) -> Result<Self, Stop> {
        let (moves, states) = (&structure.moves, &closed.states);
        let admit = |work_of_solve: usize| {
            let work = work_of_solve as f64 * states.len() as f64;
            if effort.is_named || states.len() <= effort.dense_limit || work <= Effort::WORK {
                return Ok(work as usize);
            }
            Err(Stop::TooLarge(format!(
                "it takes a solve for each of {}, which is done only if it is asked for by name",
                counted(states.len(), "state")
            )))
        };
        admit(2 * moves.values().len())?;
        let ground = states[closed.heaviest(control)?] as usize;
        let killed = Killed::new(moves, |node| node != ground, control)?;
        let tangled = || Stop::TooLarge("the chain is too tangled to eliminate".into());
        let work = admit(killed.work_of_solve().ok_or_else(tangled)?)?;

        let law = &closed.law(control)?[..states.len()];
        let over_states = |value: &dyn Fn(usize) -> f64| -> Wide {
            let terms = std::iter::zip(law, states);
            let terms = terms.map(|(&weight, &state)| weight * value(state as usize).into());
            terms.sum()
        };
        let total = over_states(&|_| 1.0);
        // On each clock, h and π·c.
        let mut means = Vec::new();
        for (clock, costs) in clocks.costs.iter().enumerate() {
            let to_ground = killed.costs(clocks.of_visit(clock), control)?;
            let to_ground = to_ground[..costs.len()].iter().map(|mean| mean.to_f64());
            let to_ground: Vec<f64> = to_ground.collect();
            means.push((to_ground, over_states(&clocks.of_visit(clock))));
        }
        let column = |place: usize| {
            control.check()?;
            let state = states[place] as usize;
            let mut visits = vec![0.0; moves.rows()];
            visits[state] = 1.0;
            killed.solve(&mut visits, false);
            let worst = |(to_ground, mean): &(Vec<f64>, Wide)| {
                let (cycle, own) = ((*mean / law[place]).to_f64(), to_ground[state]);
                let from = std::iter::zip(&visits, to_ground);
                let from = from.map(|(others, mean)| (visits[state] - others) * cycle + mean - own);
                let worst = from.fold(0.0, f64::max);
                [worst, visits[state] * cycle + 2.0 * own + worst]
            };
            let weighed = law[place] / total * means[0].0[state].into();
            Ok(Column {
                kemeny: [visits[state], weighed.to_f64()],
                worst: means.iter().map(worst).collect(),
            })
        };
        let blocks = Blocks::even(states.len(), work);
        let columns = blocks.map(|places| places.map(column).collect::<Result<Vec<_>, Stop>>());
        let columns = columns.into_iter().collect::<Result<Vec<_>, _>>()?;
        Ok(Self {
            structure,
            clocks,
            closed,
            columns: columns.into_iter().flatten().collect(),
            rounding: f64::EPSILON * (64 + moves.rows()) as f64,
        })
    }

    /// Kemeny's constant of the closed class: trace G − πᵗ·h.
    pub fn kemeny(&self) -> Result<f64, Stop> {
        let sum = |term: usize| compensated_sum(self.columns.iter().map(|one| one.kemeny[term]));
        let constant = sum(0) - sum(1);
        match finite(constant) {
            None => Err(Stop::TooLarge("it is beyond the range of f64".into())),
            Some(_) if self.rounding * (sum(0) + sum(1)) <= ACCURACY * constant => Ok(constant),
            Some(_) => Err(Stop::Stalled("its terms cancel beyond six digits".into())),
        }
    }

    pub fn worst_times(&self, control: &Control) -> Result<WorstTimes, Stop> {
        let n = self.clocks.costs[0].len();
        let mut figures = vec![vec![None; n]; self.clocks.costs.len()];
        for (&state, column) in self.closed.states.iter().zip(&self.columns) {
            let state = state as usize;
            for (clock, &[worst, terms]) in column.worst.iter().enumerate() {
                let is_sound = terms.is_finite() && self.rounding * terms <= ACCURACY * worst;
                figures[clock][state] = finite(match is_sound {
                    true => worst,
                    false => self.solve_for(state, clock, control)?,
                });
            }
        }
        let (times, costs) = self.clocks.label(figures);
        Ok(WorstTimes { times, costs })
    }

    /// One worst time by a solve of its own, in which nothing cancels.
    fn solve_for(&self, state: usize, clock: usize, control: &Control) -> Result<f64, Stop> {
        control.check()?;
        let killed = Killed::new(&self.structure.moves, |node| node != state, control)?;
        let means = killed.costs(self.clocks.of_visit(clock), control)?;
        Ok(Wide::greatest(&means[..self.clocks.costs[0].len()]).to_f64())
    }
}

impl WorstTimes {
    /// With several closed classes, every state is out of reach from somewhere.
    pub(super) fn infinite(clocks: &Clocks) -> Self {
        let figures = clocks.costs.iter().map(|costs| vec![None; costs.len()]);
        let (times, costs) = clocks.label(figures.collect());
        Self { times, costs }
    }
}
