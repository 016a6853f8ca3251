//! What is measured on a finished chain, whichever solver made it.

use maxchain_model::Chain;
use maxchain_numerics::Pattern;

/// A weight below this has too few digits to be held to a relative tolerance.
const LEAST_WEIGHT: f64 = 1e-290;

/// The worst relative miss of a row sum, or of the stationarity of `law`, at one state.
pub(crate) fn residual(chain: &Chain, law: &[f64]) -> f64 {
    let sums = chain.apply(&vec![1.0; chain.states()]);
    let states = law.iter().zip(sums).zip(chain.advance(law));
    states
        .filter(|((weight, _), _)| **weight >= LEAST_WEIGHT)
        .flat_map(|((weight, sum), next)| [sum, next / weight])
        .map(|ratio| (ratio - 1.0).abs())
        .max_by(f64::total_cmp)
        .unwrap_or(0.0)
}

/// Whether a chain with positive stationary weights, whose moves are the entries of `moves` that
/// are `used`, is irreducible.
///
/// Such a chain has no transient state, so it is enough that all states reach the first, or that
/// the first reaches all.
pub(crate) fn is_irreducible(moves: &Pattern, used: impl Fn(usize) -> bool) -> bool {
    let states = moves.rows();
    // Where neighbours are numbered near one another, one entry a row is the proof.
    let leads_back = |state: usize| {
        let first = moves.range(state).next();
        first.is_some_and(|entry| used(entry) && (moves.indices()[entry] as usize) < state)
    };
    if (1..states).all(leads_back) {
        return true;
    }
    // One spare slot lets the search write before it knows whether a state is new.
    let (mut seen, mut queue) = (vec![false; states], vec![0u32; states + 1]);
    seen[0] = true;
    let (mut done, mut found) = (0, 1);
    while done < found && found < states {
        let entries = moves.range(queue[done] as usize);
        for (entry, &to) in entries.clone().zip(&moves.indices()[entries]) {
            let is_new = used(entry) & !seen[to as usize];
            seen[to as usize] |= is_new;
            queue[found] = to;
            found += usize::from(is_new);
        }
        done += 1;
    }
    found == states
}
