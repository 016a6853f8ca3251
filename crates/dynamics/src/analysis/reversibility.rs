//! Detailed balance.

use maxchain_model::Chain;

use crate::LEAST_WEIGHT;

const TOLERANCE: f64 = 1e-9;

/// Whether π(a) P(a,b) = π(b) P(b,a) on a recurrent class with these `states` and this `law`.
pub(super) fn holds(chain: &Chain, states: &[u32], law: &[f64]) -> bool {
    let state = |place: usize| states[place] as usize;
    let balances = |a: usize, b: usize| {
        let (out, back) = (
            law[a] * chain.get(state(a), state(b)),
            law[b] * chain.get(state(b), state(a)),
        );
        (out - back).abs() <= TOLERANCE * out.max(LEAST_WEIGHT)
    };
    let stored_balance = |a: usize| {
        let row = chain.sparse_part().pattern().row(state(a)).iter();
        row.filter_map(|to| states.binary_search(to).ok())
            .all(|b| balances(a, b))
    };
    if !(0..states.len()).all(stored_balance) {
        return false;
    }
    let Some(term) = chain.rank_one() else {
        return true;
    };
    // The rank-one term alone balances two states just when they have the same key. So only a
    // state whose key is unusual is compared with all others, and it passes only if it has about
    // that many stored entries.
    let key = |a: usize| (law[a] * term.left[state(a)] / term.right[state(a)], a);
    let mut keys: Vec<_> = (0..states.len())
        .map(key)
        .filter(|key| !key.0.is_nan())
        .collect();
    keys.sort_by(|a, b| a.0.total_cmp(&b.0));
    let usual = keys.get(keys.len() / 2).map_or(0.0, |key| key.0);
    let is_usual = |key: f64| key == usual || (key / usual - 1.0).abs() <= TOLERANCE / 2.0;
    keys.iter()
        .all(|&(key, a)| is_usual(key) || (0..states.len()).all(|b| balances(a, b)))
}
