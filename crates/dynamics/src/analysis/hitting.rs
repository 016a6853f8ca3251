//! How likely the chain is to reach a set of states, and how long it takes.

use std::collections::BTreeMap;

use maxchain_model::{Chain, Labels};
use maxchain_numerics::{Control, Sparse, Stop};
use serde::{Deserialize, Serialize};

use super::costs::{Clocks, finite};
use crate::Error;
use crate::classes::Structure;
use crate::killed::{Killed, flow_into};
use crate::simulate::position;

/// The first visit to a set of states, from each state of the chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hitting {
    /// The set.
    pub targets: Labels,
    /// The chance that the set is ever reached.
    pub probabilities: Vec<f64>,
    /// The mean number of steps, which is 0 in the set. `None` is infinite, or beyond `f64`.
    pub times: Vec<Option<f64>>,
    /// The same in each named cost. It is `None` wherever the set may never be reached.
    #[serde(default)]
    pub costs: BTreeMap<String, Vec<Option<f64>>>,
}

/// One of several sets at which a path ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct End {
    /// The set.
    pub states: Labels,
    /// From each state of the chain, the chance of reaching this set before any of the others.
    pub probabilities: Vec<f64>,
}

/// The states with these labels, ascending.
pub(super) fn states(chain: &Chain, labels: &[String]) -> Result<Vec<u32>, Error> {
    let states = labels
        .iter()
        .map(|label| Ok(position(chain, label)? as u32));
    let mut states = states.collect::<Result<Vec<_>, Error>>()?;
    states.sort_unstable();
    states.dedup();
    Ok(states)
}

/// The states of some sets that may not meet.
pub(super) fn sets(chain: &Chain, sets: &[Vec<String>]) -> Result<Vec<Vec<u32>>, Error> {
    let sets = sets.iter().map(|labels| states(chain, labels));
    let sets = sets.collect::<Result<Vec<_>, _>>()?;
    let mut all = sets.concat();
    all.sort_unstable();
    match all.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(Error::SharedEnd(
            chain.labels().get(pair[0] as usize).into(),
        )),
        None => Ok(sets),
    }
}

pub(super) fn find(
    chain: &Chain,
    structure: &Structure,
    targets: &[u32],
    clocks: &Clocks,
    control: &Control,
) -> Result<Hitting, Stop> {
    let (n, moves) = (chain.states(), &structure.moves);
    let own;
    let (killed, probabilities, may_miss) = match (&structure.parts[..], targets) {
        // The factors that give the stationary law serve here too.
        ([whole], &[target]) if whole.ground.get() == Some(&(target as usize)) => {
            (whole.grounded(control)?, vec![1.0; n], vec![false; n])
        }
        _ => {
            own = Race::new(moves, targets, control)?;
            let (chances, may_miss) = own.chances(targets, control)?;
            (&own.killed, chances[..n].to_vec(), may_miss)
        }
    };
    let on_clock = |clock| {
        let cost = clocks.of_visit(clock);
        let is_sure = |node| may_miss.get(node) != Some(&true);
        let means = killed.costs(|node| cost(node) * f64::from(is_sure(node)), control)?;
        let mean = |state: usize| finite(means[state].to_f64()).filter(|_| is_sure(state));
        Ok((0..n).map(mean).collect())
    };
    let figures = (0..clocks.costs.len()).map(on_clock);
    let (times, costs) = clocks.label(figures.collect::<Result<_, Stop>>()?);
    Ok(Hitting {
        targets: chain.labels().select(targets),
        probabilities,
        times,
        costs,
    })
}

/// The chance of ending in each of the `sets`, from one factorisation.
pub(super) fn ends(
    chain: &Chain,
    moves: &Sparse,
    sets: &[Vec<u32>],
    control: &Control,
) -> Result<Vec<End>, Stop> {
    let race = Race::new(moves, &sets.concat(), control)?;
    let end = |set: &Vec<u32>| {
        control.check()?;
        let mut probabilities = race.chances(set, control)?.0;
        probabilities.truncate(chain.states());
        Ok(End {
            states: chain.labels().select(set),
            probabilities,
        })
    };
    sets.iter().map(end).collect()
}

/// The walk until it reaches a goal, or a node that leads to none.
struct Race<'a> {
    moves: &'a Sparse,
    /// The moves that the walk can make, reversed.
    backward: maxchain_numerics::Pattern,
    is_open: Vec<bool>,
    killed: Killed,
}

impl<'a> Race<'a> {
    fn new(moves: &'a Sparse, goals: &[u32], control: &Control) -> Result<Self, Stop> {
        let is_goal = mask(moves.rows(), goals);
        let forward = moves.pattern().filter(|from, _, _| !is_goal[from]).0;
        let backward = forward.transpose();
        let mut is_open = mask(moves.rows(), &backward.reached_from(&is_goal));
        goals
            .iter()
            .for_each(|&goal| is_open[goal as usize] = false);
        Ok(Self {
            killed: Killed::new(moves, |node| is_open[node], control)?,
            moves,
            backward,
            is_open,
        })
    }

    /// From each node, the chance of ending in `set`, and whether it is below 1. The graph alone
    /// decides which chances are 0 and 1, so these are exact.
    fn chances(&self, set: &[u32], control: &Control) -> Result<(Vec<f64>, Vec<bool>), Stop> {
        let nodes = self.moves.rows();
        let is_in = mask(nodes, set);
        let is_other_end = |node: usize| !self.is_open[node] && !is_in[node];
        let other_ends: Vec<bool> = (0..nodes).map(is_other_end).collect();
        let may_miss = mask(nodes, &self.backward.reached_from(&other_ends));
        // A walk that may miss is done once it cannot, so only its move to such a node counts.
        let securing = |node: usize| match may_miss[node] {
            true => flow_into(self.moves, node, |to| !may_miss[to]),
            false => 0.0,
        };
        let found = self.killed.costs(securing, control)?;
        let chance = |node: usize| match may_miss[node] {
            true => found[node].to_f64().min(1.0),
            false => 1.0,
        };
        Ok(((0..nodes).map(chance).collect(), may_miss))
    }
}

fn mask(nodes: usize, members: &[u32]) -> Vec<bool> {
    let mut mask = vec![false; nodes];
    members.iter().for_each(|&node| mask[node as usize] = true);
    mask
}
