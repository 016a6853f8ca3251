//! Shortest paths with costs of either sign, and the negative cycles that prevent them.

use std::collections::VecDeque;

use maxchain_numerics::exact::IBig;
use maxchain_numerics::{Control, NONE, Stop};

/// Each node of a cycle, with the name of the arc that enters it.
pub(super) type Cycle = Vec<(u32, u32)>;

pub(super) enum Paths {
    /// No arc leads higher than its cost.
    Settled,
    /// Negative cycles that share no node.
    Cycles(Vec<Cycle>),
    /// The passes ran out.
    Unfinished,
}

/// Lowers `heights` until no arc leads higher than its cost (Bellman, Ford and Moore), for at most
/// as long as `passes` over all nodes take. `arcs` gives a node's (head, name, cost).
pub(super) fn relax<I: Iterator<Item = (u32, u32, IBig)>>(
    heights: &mut [IBig],
    arcs: impl Fn(usize) -> I,
    passes: usize,
    control: &Control,
) -> Result<Paths, Stop> {
    let nodes = heights.len();
    let mut queue: VecDeque<u32> = (0..nodes as u32).collect();
    let (mut is_queued, mut parents) = (vec![true; nodes], vec![(NONE, NONE); nodes]);
    for pass in 0..passes {
        control.step("shortest paths", pass, None)?;
        for _ in 0..nodes {
            let Some(node) = queue.pop_front() else {
                return Ok(Paths::Settled);
            };
            is_queued[node as usize] = false;
            for (head, name, cost) in arcs(node as usize) {
                let offer = cost + &heights[node as usize];
                if offer < heights[head as usize] {
                    (heights[head as usize], parents[head as usize]) = (offer, (node, name));
                    if !std::mem::replace(&mut is_queued[head as usize], true) {
                        queue.push_back(head);
                    }
                }
            }
        }
        let cycles = cycles_among(&parents);
        if !cycles.is_empty() {
            return Ok(Paths::Cycles(cycles));
        }
    }
    Ok(Paths::Unfinished)
}

/// The cycles of a graph in which each node has at most one (next node, name of the arc).
pub(super) fn cycles_among(next: &[(u32, u32)]) -> Vec<Cycle> {
    let (mut cycles, mut found_from) = (Vec::new(), vec![NONE; next.len()]);
    for start in 0..next.len() as u32 {
        let mut node = start;
        while node != NONE && found_from[node as usize] == NONE {
            found_from[node as usize] = start;
            node = next[node as usize].0;
        }
        if node != NONE && found_from[node as usize] == start {
            let onward = |&at: &u32| Some(next[at as usize].0).filter(|&onward| onward != node);
            let round = std::iter::successors(Some(node), onward);
            cycles.push(round.map(|at| (at, next[at as usize].1)).collect());
        }
    }
    cycles
}
