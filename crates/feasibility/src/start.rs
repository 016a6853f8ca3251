//! The flow from which the max-flow starts.

use maxchain_model::Transport;
use maxchain_numerics::exact::Whole;

use crate::push_relabel::{Network, Preflow};

/// What is plainly forced, then the `hint` rounded down. All weights are times 2^`shift`.
pub(crate) fn start<T: Whole>(
    transport: &Transport,
    network: &Network,
    hint: Option<&[f64]>,
    shift: usize,
) -> Preflow<T> {
    let (moves, sums) = (transport.moves(), transport.sums());
    let unit = T::from_small(1 << shift);
    let mut left = sums.rows.times(&unit);
    left.extend(sums.cols.times(&unit));
    let mut amounts = vec![T::default(); moves.len()];
    let settled = peel(network, &mut left, &mut amounts);
    let (unsent, unfilled) = left.split_at_mut(moves.rows());
    if let Some(hint) = hint {
        let lift = sums.lift() - shift as i32;
        for (row, unsent) in unsent
            .iter_mut()
            .enumerate()
            .filter(|&(row, _)| !settled[row])
        {
            let open = network
                .arcs(row)
                .iter()
                .filter(|arc| !settled[arc.head as usize] && hint[arc.entry as usize] > 0.0);
            let share = |entry: u32| hint[entry as usize].min(1.0);
            let (weight, total) = (
                unsent.to_scaled(lift),
                open.clone().map(|arc| share(arc.entry)).sum::<f64>(),
            );
            for arc in open {
                let amount =
                    T::from_scaled(weight * (share(arc.entry) / total), -lift).min(unsent.clone());
                *unsent -= &amount;
                unfilled[arc.head as usize - moves.rows()] -= &amount;
                amounts[arc.entry as usize] = amount;
            }
        }
    }
    unfilled
        .iter_mut()
        .for_each(|room| *room = -std::mem::take(room));
    Preflow {
        capacities: Vec::new(),
        amounts,
        balance: left,
        mirrored: false,
    }
}

/// A node with one open move may as well put all it can on it (Karp and Sipser). Repeating that
/// settles trees and nested tight sets, on which push-relabel is quadratic. Returns the nodes that
/// are settled.
fn peel<T: Whole>(network: &Network, left: &mut [T], amounts: &mut [T]) -> Vec<bool> {
    let mut open_moves: Vec<u32> = (0..left.len())
        .map(|node| network.arcs(node).len() as u32)
        .collect();
    let mut settled = vec![false; left.len()];
    let mut pending: Vec<usize> = (0..left.len())
        .filter(|&node| open_moves[node] == 1 || !left[node].is_positive())
        .collect();
    while let Some(node) = pending.pop() {
        if std::mem::replace(&mut settled[node], true) {
            continue;
        }
        for arc in network
            .arcs(node)
            .iter()
            .filter(|arc| !settled[arc.head as usize])
        {
            let head = arc.head as usize;
            let amount = (&left[node]).min(&left[head]).clone();
            left[node] -= &amount;
            left[head] -= &amount;
            amounts[arc.entry as usize] = amount;
            open_moves[head] -= 1;
            if open_moves[head] == 1 || !left[head].is_positive() {
                pending.push(head);
            }
        }
    }
    settled
}
