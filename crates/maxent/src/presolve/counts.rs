//! A counted move is a counted state in the middle of that move, which takes no time.

use std::collections::BTreeMap;
use std::sync::Arc;

use maxchain_model::words::figure;
use maxchain_model::{ByMove, Constraints, Error, KernelValues, Number, Support, Target};
use maxchain_numerics::{NONE, Pattern};

use super::weights::{binary, target};
use super::{Presolved, Subject};

pub(super) fn add_middles(
    presolved: &mut Presolved,
    constraints: &mut Constraints,
    counts: &ByMove,
    strength: Option<f64>,
) -> Result<(), Error> {
    let (moves, states) = (constraints.moves.clone(), constraints.states());
    let reverse = constraints.kernel.reverse.clone();
    let count_of =
        |key: (u32, u32)| Some(&counts[counts.binary_search_by_key(&key, |count| count.0).ok()?].1);
    let mut counted = BTreeMap::new();
    for &((from, to), ref count) in counts.iter() {
        let Some(entry) = moves.find(from as usize, to as usize) else {
            if strength.is_none() && count.sign().is_gt() {
                return Err(contradiction(
                    presolved,
                    from,
                    to,
                    "has a count, but the other facts leave it no traffic",
                ));
            }
            continue;
        };
        let other = reverse
            .as_ref()
            .map_or(entry, |reverse| reverse[entry] as usize);
        // Under detailed balance the two ways carry one flow, and share what is known of it.
        let shared = match (count_of((to, from)), strength) {
            _ if other == entry => target(count.clone(), strength),
            (None, _) => target(count.clone(), strength.map(|strength| strength / 2.0)),
            (Some(back), _) if back == count => target(count.clone(), strength),
            (Some(back), Some(_)) => target(
                binary(back.to_f64().sqrt() * count.to_f64().sqrt()),
                strength,
            ),
            (Some(back), None) => {
                let [count, back] = [count, back].map(|count| figure(count.to_f64()));
                let fault = format!(
                    "is counted as {count} and its reverse as {back}, against detailed balance"
                );
                return Err(contradiction(presolved, from, to, &fault));
            }
        };
        counted.insert(other, (Subject::Move(to, from), from, shared.clone()));
        counted.insert(entry, (Subject::Move(from, to), to, shared));
    }
    if counted.is_empty() {
        return Ok(());
    }
    let mut middle = vec![NONE; moves.len()];
    for (&entry, state) in counted.keys().zip(states as u32..) {
        middle[entry] = state;
    }
    // Each row keeps its place and its length, with its counted moves last.
    let mut origin: Vec<u32> = (0..moves.len() as u32).collect();
    for state in 0..states {
        origin[moves.range(state)].sort_by_key(|&entry| middle[entry as usize] != NONE);
    }
    let mut entries = vec![0; moves.len()];
    (0..)
        .zip(&origin)
        .for_each(|(new, &old)| entries[old as usize] = new);
    let head = |&old: &u32| match middle[old as usize] {
        NONE => moves.indices()[old as usize],
        state => state,
    };
    let indices = origin
        .iter()
        .map(head)
        .chain(counted.values().map(|middle| middle.1));
    let starts = moves
        .starts()
        .iter()
        .copied()
        .chain((moves.len() as u32 + 1..).take(counted.len()));
    let longer = Pattern::from_rows(states + counted.len(), starts.collect(), indices.collect());
    constraints.moves = Arc::new(longer.expect("middle states come last, in order"));
    constraints.kernel.values = rearranged(&constraints.kernel.values, &origin, counted.len());
    constraints.kernel.reverse = reverse.map(|reverse| {
        let own = origin
            .iter()
            .map(|&old| entries[reverse[old as usize] as usize]);
        let onward = (moves.len() as u32..).take(counted.len());
        Arc::new(own.chain(onward).collect())
    });
    for bound in &mut constraints.bounds {
        bound.entry = entries[bound.entry as usize];
    }
    constraints.bounds.sort_by_key(|bound| bound.entry);
    for costs in constraints
        .means
        .iter_mut()
        .map(|mean| Arc::make_mut(&mut mean.costs))
    {
        costs
            .iter_mut()
            .for_each(|cost| cost.0 = entries[cost.0 as usize]);
        costs.sort_by_key(|cost| cost.0);
    }
    for (subject, _, target) in counted.into_values() {
        presolved.added.push(subject);
        constraints.targets.push(target);
    }
    presolved.entries = Some(entries);
    Ok(())
}

/// The kernel's values at the entries `origin`, and then 1 for so many `added` moves.
pub(super) fn rearranged(values: &KernelValues, origin: &[u32], added: usize) -> KernelValues {
    fn of<T: Clone>(values: &[T], origin: &[u32], one: T, added: usize) -> Arc<Vec<T>> {
        let own = origin.iter().map(|&entry| values[entry as usize].clone());
        Arc::new(own.chain(std::iter::repeat_n(one, added)).collect())
    }
    match values {
        KernelValues::Ones => KernelValues::Ones,
        KernelValues::Binary(values) => KernelValues::Binary(of(values, origin, 1.0, added)),
        KernelValues::Exact(values) => {
            KernelValues::Exact(of(values, origin, Number::from(1), added))
        }
    }
}

/// Gives no traffic to the parts that no positive count lies in, and returns their states. The
/// objective is indifferent to how much circles in a closed one.
pub(super) fn empty_unreached(
    constraints: &mut Constraints,
    is_soft: bool,
) -> Result<Vec<u32>, Error> {
    let support = Support::of(constraints);
    let mut is_counted = vec![false; support.parts];
    for (target, &part) in constraints.targets.iter().zip(&support.part_of) {
        if part != NONE {
            is_counted[part as usize] |= target.value().is_some();
        }
    }
    if is_soft && !is_counted.contains(&true) {
        let fault = "No positive count lies on a cycle that traffic can follow.";
        return Err(Error::Contradiction(fault.into()));
    }
    let is_unreached =
        |&state: &u32| is_counted.get(support.part_of[state as usize] as usize) == Some(&false);
    let unreached: Vec<u32> = (0..constraints.timed as u32).filter(is_unreached).collect();
    for &state in &unreached {
        constraints.targets[state as usize] = Target::Hard(0.into());
    }
    Ok(unreached)
}

fn contradiction(presolved: &Presolved, from: u32, to: u32, fault: &str) -> Error {
    let [from, to] = [from, to].map(|state| presolved.frame.labels().get(state as usize));
    Error::Contradiction(format!("The move from {from:?} to {to:?} {fault}."))
}
