//! How likely the chain is to reach a set of states, and how long it takes.

use maxchain_model::{Chain, Labels};
use maxchain_numerics::{Control, Sparse, Stop, balance};
use serde::{Deserialize, Serialize};

use crate::Error;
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
}

/// The states with these labels, ascending.
pub(super) fn targets(chain: &Chain, labels: &[String]) -> Result<Vec<u32>, Error> {
    let states = labels
        .iter()
        .map(|label| Ok(position(chain, label)? as u32));
    let mut states = states.collect::<Result<Vec<_>, Error>>()?;
    states.sort_unstable();
    states.dedup();
    Ok(states)
}

/// `moves` is [`Chain::through_hub`].
pub(super) fn find(
    chain: &Chain,
    moves: &Sparse,
    targets: &[u32],
    control: &Control,
) -> Result<Hitting, Stop> {
    let (hub, nodes) = (chain.states(), moves.rows());
    let mut is_target = mask(nodes, targets);
    if nodes > hub {
        is_target[hub] = moves.row(hub).all(|(to, _)| is_target[to]);
    }
    let backward = moves
        .pattern()
        .filter(|from, _, _| !is_target[from])
        .0
        .transpose();
    let may_hit = mask(nodes, &backward.reached_from(&is_target));
    let never_hits: Vec<bool> = may_hit.iter().map(|may| !may).collect();
    let may_miss = mask(nodes, &backward.reached_from(&never_hits));

    let flow_into = |from: usize, is_in: &dyn Fn(usize) -> bool| -> f64 {
        moves
            .row(from)
            .filter(|entry| is_in(entry.0))
            .map(|entry| entry.1)
            .sum()
    };
    // Fills in `values` where `is_open` holds, with the cost that is expected before leaving there.
    let solve = |values: &mut [f64],
                 is_open: &dyn Fn(usize) -> bool,
                 cost: &dyn Fn(usize) -> f64| {
        let open: Vec<u32> = (0..nodes as u32)
            .filter(|&node| is_open(node as usize))
            .collect();
        let each = || open.iter().map(|&node| node as usize);
        let leaks: Vec<f64> = each()
            .map(|node| flow_into(node, &|to| !is_open(to)))
            .collect();
        let costs: Vec<f64> = each().map(cost).collect();
        let found = balance::cost_until_leak(&moves.select(&open, &open), &leaks, &costs, control)?;
        each()
            .zip(found)
            .for_each(|(node, value)| values[node] = value);
        Ok(())
    };
    let mut probabilities: Vec<f64> = may_miss.iter().map(|&may| f64::from(!may)).collect();
    solve(
        &mut probabilities,
        &|node| may_hit[node] && may_miss[node],
        &|node| flow_into(node, &|to| !may_miss[to]),
    )?;
    let mut times: Vec<f64> = may_miss
        .iter()
        .map(|&may| if may { f64::INFINITY } else { 0.0 })
        .collect();
    solve(
        &mut times,
        &|node| !may_miss[node] && !is_target[node],
        &|node| f64::from(node != hub),
    )?;
    Ok(Hitting {
        targets: chain.labels().select(targets),
        probabilities: probabilities[..hub]
            .iter()
            .map(|chance| chance.min(1.0))
            .collect(),
        times: times[..hub]
            .iter()
            .map(|&time| time.is_finite().then_some(time))
            .collect(),
    })
}

fn mask(nodes: usize, members: &[u32]) -> Vec<bool> {
    let mut mask = vec![false; nodes];
    members.iter().for_each(|&node| mask[node as usize] = true);
    mask
}
