//! Detailed balance, and the stationary law that it gives without a solve.

use maxchain_model::Chain;
use maxchain_numerics::{Sparse, Wide};

/// How far, relatively, the flows of a reversible chain may differ.
const TOLERANCE: f64 = 1e-9;

/// The weights that balance each move of a spanning tree with its reverse (Kolmogorov 1936).
pub(crate) struct TreeLaw {
    pub weights: Vec<Wide>,
    /// How far, relatively, they are from balancing the other moves.
    miss: f64,
}

impl TreeLaw {
    /// `None` unless the irreducible `moves` are reversible.
    pub fn of(moves: &Sparse) -> Option<Self> {
        let mut weights = vec![Wide::ZERO; moves.rows()];
        weights[0] = Wide::ONE;
        let (mut queue, mut miss) = (std::collections::VecDeque::from([0]), 0f64);
        while let Some(from) = queue.pop_front() {
            for (to, chance) in moves.row(from) {
                let back = moves.values()[moves.pattern().find(to, from)?];
                let balanced = weights[from] * chance.into() / back.into();
                if weights[to] == Wide::ZERO {
                    weights[to] = balanced;
                    queue.push_back(to);
                }
                miss = miss.max(((balanced / weights[to]).to_f64() - 1.0).abs());
            }
            if miss > TOLERANCE {
                return None;
            }
        }
        Some(Self { weights, miss })
    }

    /// Whether only rounding keeps these from being the stationary weights. They are exactly those
    /// of a chain whose entries differ by the miss, so they err by at most 2n times as much
    /// (O'Cinneide 1993).
    pub fn is_stationary(&self) -> bool {
        self.miss <= 1e-13 && 2.0 * self.weights.len() as f64 * (self.miss + f64::EPSILON) <= 1e-7
    }
}

/// Whether π(a) P(a,b) = π(b) P(b,a) on a recurrent class with these `states` and this `law`.
pub(crate) fn holds(chain: &Chain, states: &[u32], law: &[Wide]) -> bool {
    let state = |place: usize| states[place] as usize;
    let balances = |a: usize, b: usize| {
        let (out, back) = (
            law[a] * chain.get(state(a), state(b)).into(),
            law[b] * chain.get(state(b), state(a)).into(),
        );
        out == back || out.is_positive() && ((back / out).to_f64() - 1.0).abs() <= TOLERANCE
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
    let shares = Wide::shares(&law[..states.len()]);
    let key = |a: usize| (shares[a] * term.left[state(a)] / term.right[state(a)], a);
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
