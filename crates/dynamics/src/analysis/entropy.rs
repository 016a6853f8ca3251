//! The entropy rate, to its own precision even where the chain all but never branches.

use maxchain_model::{Chain, objective};
use maxchain_numerics::compensated_sum;

/// In nats, under a stationary `law`.
pub(super) fn rate(chain: &Chain, law: &[f64]) -> f64 {
    let shared = chain.rank_one().map_or(&[][..], |term| &term.right);
    let mass = compensated_sum(shared.iter().copied());
    let widest = (0..shared.len()).max_by(|&a, &b| shared[a].total_cmp(&shared[b]));
    // The entropy of the shared row, as a law. Every row holds some multiple of that row.
    let shared_entropy = of_law(shared.iter().map(|share| share / mass));
    let of_row = |from: usize| {
        let own = chain.sparse_part().row(from);
        let weight = chain.rank_one().map_or(0.0, |term| term.left[from] * mass);
        if weight == 0.0 {
            return of_law(own.map(|entry| entry.1));
        }
        // A row with a likely move has little entropy, and its terms must not cancel.
        let mut moves = own.clone().map(|entry| entry.0).chain(widest);
        if moves.any(|to| chain.get(from, to) > CERTAIN) {
            return of_law(chain.row(from).map(|entry| entry.1));
        }
        let term = |chance: f64| objective::entropy([chance]);
        let gains = own.map(|(to, chance)| {
            let shared = weight * shared[to] / mass;
            term(chance + shared) - term(shared)
        });
        gains.sum::<f64>() + weight * shared_entropy + term(weight)
    };
    let weighed = (0..law.len()).filter(|&from| law[from] > 0.0);
    compensated_sum(weighed.map(|from| law[from] * of_row(from))) + 0.0
}

/// A chance above this is better known by what it leaves to the others.
const CERTAIN: f64 = 1.0 - 1e-6;

fn of_law(chances: impl Iterator<Item = f64> + Clone) -> f64 {
    let others = chances.clone().filter(|&chance| chance <= CERTAIN);
    let entropy = objective::entropy(others.clone());
    match chances.clone().any(|chance| chance > CERTAIN) {
        true => {
            let rest = compensated_sum(others);
            entropy - (1.0 - rest) * (-rest).ln_1p()
        }
        false => entropy,
    }
}
