//! Communicating classes, their periods and their stationary laws.

use maxchain_model::{Chain, Labels};
use maxchain_numerics::components::strong;
use maxchain_numerics::perron::Diagonal;
use maxchain_numerics::{Control, Pattern, Sparse, balance, compensated_sum};
use serde::{Deserialize, Serialize};

use crate::Error;

/// States that all reach one another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Class {
    /// The states, in the chain's order.
    pub states: Labels,
    /// The greatest common divisor of the lengths of its cycles; `None` if it has none.
    pub period: Option<usize>,
    /// The stationary law that lives on `states`. It exists if the class is recurrent: it has a
    /// cycle, and no move leaves it. Every stationary law of the chain is a mixture of these.
    pub stationary: Option<Vec<f64>>,
}

/// A chain's positive moves, and its classes in order of their first states.
pub(crate) struct Structure {
    /// [`Chain::through_hub`].
    pub moves: Sparse,
    /// The true states of each class, and the rest of what is known of it.
    pub classes: Vec<(Vec<u32>, Class)>,
}

impl Structure {
    pub fn of(chain: &Chain, control: &Control) -> Result<Self, Error> {
        let (n, moves) = (chain.states(), chain.through_hub());
        let parts = strong(moves.pattern());
        let mut is_closed = vec![true; parts.count];
        for (from, to) in moves.pattern().pairs() {
            let [from, to] = [from, to].map(|state| parts.of[state as usize] as usize);
            is_closed[from] &= from == to;
        }
        let (blocks, mut classes) = (Diagonal::new(&moves, &parts), Vec::new());
        for (part, is_closed) in is_closed.into_iter().enumerate() {
            let mut states = blocks.states(part).to_vec();
            states.pop_if(|last| *last as usize == n);
            if states.is_empty() {
                continue;
            }
            let block = blocks.block(part);
            let period = period(block.pattern(), states.len());
            let mut stationary = None;
            if is_closed && period.is_some() {
                let law = &balance::equilibrium(&block, control)?[..states.len()];
                let total = compensated_sum(law.iter().copied());
                stationary = Some(law.iter().map(|weight| weight / total).collect());
            }
            let class = Class {
                states: chain.labels().select(&states),
                period,
                stationary,
            };
            classes.push((states, class));
        }
        classes.sort_by_key(|(states, _)| states[0]);
        Ok(Self { moves, classes })
    }

    /// The states and the law of each recurrent class.
    pub fn recurrent(&self) -> impl Iterator<Item = (&[u32], &[f64])> + Clone {
        let classes = self.classes.iter();
        classes.filter_map(|(states, class)| Some((&states[..], class.stationary.as_deref()?)))
    }

    /// The mixture of the recurrent classes' laws that the chain was made for, or else the even one.
    pub fn law(&self, chain: &Chain) -> Result<Vec<f64>, Error> {
        let recorded = |states: &[u32]| match chain.stationary() {
            Some(law) => states.iter().map(|&state| law[state as usize]).sum(),
            None => 0.0,
        };
        let mut masses: Vec<f64> = self.recurrent().map(|class| recorded(class.0)).collect();
        if masses.is_empty() {
            return Err(Error::NoStationaryLaw);
        }
        if masses.iter().all(|&mass| mass == 0.0) {
            masses.fill(1.0);
        }
        let total = compensated_sum(masses.iter().copied());
        let mut law = vec![0.0; chain.states()];
        for ((states, weights), mass) in self.recurrent().zip(masses) {
            for (&state, weight) in states.iter().zip(weights) {
                law[state as usize] = weight * (mass / total);
            }
        }
        Ok(law)
    }
}

/// The stationary law recorded with the chain if it holds, and else [`Structure::law`].
pub(crate) fn stationary_law(chain: &Chain, control: &Control) -> Result<Vec<f64>, Error> {
    let holds = |law: &&[f64]| {
        let misses = chain
            .advance(law)
            .into_iter()
            .zip(*law)
            .map(|(next, now)| (next - now).abs());
        misses.sum::<f64>() + (law.iter().sum::<f64>() - 1.0).abs() <= 1e-9
    };
    match chain.stationary().filter(holds) {
        Some(law) => Ok(law.to_vec()),
        None => Structure::of(chain, control)?.law(chain),
    }
}

/// The period of a strongly connected graph, in which a move out of node `hub` takes no time.
fn period(graph: &Pattern, hub: usize) -> Option<usize> {
    let mut times = vec![None; graph.rows()];
    times[0] = Some(0usize);
    let (mut open, mut period) = (vec![(0, 0)], 0);
    while let Some((from, time)) = open.pop() {
        let arrival = time + usize::from(from != hub);
        for &to in graph.row(from) {
            let Some(first) = times[to as usize] else {
                times[to as usize] = Some(arrival);
                open.push((to as usize, arrival));
                continue;
            };
            period = gcd(arrival.abs_diff(first), period);
        }
    }
    (period > 0).then_some(period)
}

pub(crate) fn gcd(mut a: usize, mut b: usize) -> usize {
    while b > 0 {
        (a, b) = (b, a % b);
    }
    a
}
