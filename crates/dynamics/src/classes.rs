//! Communicating classes, their periods and their stationary laws.

use std::cell::OnceCell;

use maxchain_model::{Chain, Labels};
use maxchain_numerics::components::strong;
use maxchain_numerics::perron::Diagonal;
use maxchain_numerics::{Control, Pattern, Sparse, Stop, Wide, compensated_sum};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::detailed_balance::TreeLaw;
use crate::killed::{Killed, flow_into};

/// A ground this much lighter than the heaviest state costs as many digits of a signed solve.
const LIGHTEST_GROUND: f64 = 1e-2;
/// The steps that pick a heavy state, before the law is known.
const SCOUTING_STEPS: usize = 8;

/// States that all reach one another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Class {
    /// The states, in the chain's order.
    pub states: Labels,
    /// The greatest common divisor of the lengths of its cycles; `None` if it has none.
    pub period: Option<usize>,
    /// Whether it has a cycle, and no move leaves it.
    #[serde(default)]
    pub recurrent: bool,
    /// The stationary law that lives on `states`, if the class is recurrent. Every stationary law
    /// of the chain is a mixture of these.
    pub stationary: Option<Vec<f64>>,
}

/// A chain's positive moves, and its classes in order of their first states.
pub(crate) struct Structure {
    /// [`Chain::through_hub`], with each row scaled to sum to 1.
    pub moves: Sparse,
    pub parts: Vec<Part>,
}

/// One class. Its nodes are its true states, and then the hub if that belongs to it. What takes a
/// solve is found when it is first asked for.
pub(crate) struct Part {
    pub states: Vec<u32>,
    /// The moves between its nodes.
    pub moves: Sparse,
    /// Each node's chance of leaving the class.
    pub leaks: Vec<f64>,
    pub period: Option<usize>,
    pub is_closed: bool,
    pub is_recurrent: bool,
    /// The node at which the [`grounded`](Self::grounded) walk ends.
    pub ground: OnceCell<usize>,
    grounded: OnceCell<Result<Killed, Stop>>,
    law: OnceCell<Result<Vec<Wide>, Stop>>,
}

impl Structure {
    pub fn of(chain: &Chain) -> Self {
        let (pattern, mut values) = chain.through_hub().into_parts();
        for from in 0..pattern.rows() {
            let row = &mut values[pattern.range(from)];
            let total = compensated_sum(row.iter().copied());
            row.iter_mut().for_each(|chance| *chance /= total);
        }
        let (n, moves) = (chain.states(), Sparse::new(pattern, values));
        let classes = strong(moves.pattern());
        let (blocks, mut parts) = (Diagonal::new(&moves, &classes), Vec::new());
        for class in 0..classes.count {
            let mut states = blocks.states(class).to_vec();
            let is_outside = |to: usize| classes.of[to] as usize != class;
            let leak = |&node: &u32| flow_into(&moves, node as usize, is_outside);
            let leaks: Vec<f64> = states.iter().map(leak).collect();
            states.pop_if(|last| *last as usize == n);
            if states.is_empty() {
                continue;
            }
            let moves = match classes.count {
                1 => moves.clone(),
                _ => blocks.block(class),
            };
            let period = phases(moves.pattern(), states.len()).1;
            let is_closed = leaks.iter().all(|&leak| leak == 0.0);
            parts.push(Part {
                states,
                moves,
                leaks,
                period: (period > 0).then_some(period),
                is_closed,
                is_recurrent: is_closed && period > 0,
                ground: OnceCell::new(),
                grounded: OnceCell::new(),
                law: OnceCell::new(),
            });
        }
        parts.sort_by_key(|part| part.states[0]);
        Self { moves, parts }
    }

    pub fn recurrent(&self) -> impl Iterator<Item = &Part> + Clone {
        self.parts.iter().filter(|part| part.is_recurrent)
    }

    /// The recurrent classes, and the states with no move.
    pub fn closed(&self) -> impl Iterator<Item = &Part> + Clone {
        self.parts.iter().filter(|part| part.is_closed)
    }

    /// The mixture of the recurrent classes' laws that the chain was made for, or else the even one.
    pub fn law(&self, chain: &Chain, control: &Control) -> Result<Vec<f64>, Error> {
        let recorded = |part: &Part| match chain.stationary() {
            Some(law) => maxchain_numerics::pick(law, &part.states).sum(),
            None => 0.0,
        };
        let mut masses: Vec<f64> = self.recurrent().map(recorded).collect();
        if masses.is_empty() {
            return Err(Error::NoStationaryLaw);
        }
        if masses.iter().all(|&mass| mass == 0.0) {
            masses.fill(1.0);
        }
        let total = compensated_sum(masses.iter().copied());
        let mut law = vec![0.0; chain.states()];
        for (part, mass) in self.recurrent().zip(masses) {
            for (&state, weight) in part.states.iter().zip(part.shares(control)?) {
                law[state as usize] = weight * (mass / total);
            }
        }
        Ok(law)
    }
}

impl Part {
    /// The walk in a closed class until it reaches the ground.
    pub fn grounded(&self, control: &Control) -> Result<&Killed, Stop> {
        let ground = self.ground();
        let killed = || Killed::new(&self.moves, |node| node != ground, control);
        self.grounded
            .get_or_init(killed)
            .as_ref()
            .map_err(Stop::clone)
    }

    /// The stationary weights of a closed class's nodes, up to scale. Unless it is reversible,
    /// they are the visits to each between two visits to the ground.
    pub fn law(&self, control: &Control) -> Result<&[Wide], Stop> {
        let find = || {
            if let Some(tree) = TreeLaw::of(&self.moves).filter(TreeLaw::is_stationary) {
                return Ok(tree.weights);
            }
            let start = |node| self.moves.get(self.ground(), node);
            let mut visits = self.grounded(control)?.visits(start, control)?;
            visits[self.ground()] = Wide::ONE;
            Ok(visits)
        };
        self.law.get_or_init(find).as_deref().map_err(Stop::clone)
    }

    /// The stationary law of a closed class's true states.
    pub fn shares(&self, control: &Control) -> Result<Vec<f64>, Stop> {
        Ok(Wide::shares(&self.law(control)?[..self.states.len()]))
    }

    /// The place of a closed class's heaviest true state.
    pub fn heaviest(&self, control: &Control) -> Result<usize, Stop> {
        Ok(place_of_greatest(&self.shares(control)?))
    }

    pub fn has_heavy_ground(&self, control: &Control) -> Result<bool, Stop> {
        let (law, heaviest) = (self.law(control)?, self.heaviest(control)?);
        Ok((law[self.ground()] / law[heaviest]).to_f64() >= LIGHTEST_GROUND)
    }

    /// The places of the true states that the first one reaches in whole periods.
    pub fn first_cyclic_class(&self) -> Vec<u32> {
        let mut places: Vec<u32> = (0..self.states.len() as u32).collect();
        if let Some(period @ 2..) = self.period {
            let times = phases(self.moves.pattern(), places.len()).0;
            places.retain(|&place| times[place as usize].is_some_and(|time| time % period == 0));
        }
        places
    }

    fn ground(&self) -> usize {
        *self.ground.get_or_init(|| {
            let mut weights = vec![1.0; self.moves.rows()];
            for _ in 0..SCOUTING_STEPS {
                let before = weights.clone();
                for (from, weight) in before.into_iter().enumerate() {
                    let row = self.moves.row(from);
                    row.for_each(|(to, chance)| weights[to] += weight * chance);
                }
            }
            place_of_greatest(&weights[..self.states.len()])
        })
    }
}

fn place_of_greatest(values: &[f64]) -> usize {
    nalgebra::DVectorView::<f64>::from(values).imax()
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
        None => Structure::of(chain).law(chain, control),
    }
}

/// The length of some path from the first node of a strongly connected graph to each, and the
/// period, which is 0 if there is no cycle. A move out of node `hub` takes no time.
fn phases(graph: &Pattern, hub: usize) -> (Vec<Option<usize>>, usize) {
    let mut times = vec![None; graph.rows()];
    times[0] = Some(0usize);
    let (mut open, mut period) = (vec![(0, 0)], 0);
    while let Some((from, time)) = open.pop().filter(|_| period != 1) {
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
    (times, period)
}

pub(crate) fn gcd(mut a: usize, mut b: usize) -> usize {
    while b > 0 {
        (a, b) = (b, a % b);
    }
    a
}
