//! A bound on the error of a symmetric flow β(d) β(e). Every cut balances exactly, whatever the
//! rounding, so no forest is needed.
//!
//! Residuals r in the row sums call for changes u in log β with (I + P)·u = r. With M the greatest
//! |u|, each state has a bound |u(d)| ≤ M + c(d) − k(d) M, at first with c = k = 0. Putting its
//! neighbours' bounds into its own equation gives a better one, in which staying put adds to k.
//! Some state has |u| = M, so M is at most the greatest c / k.

use maxchain_model::Transport;
use maxchain_numerics::parallel::tabulate;
use maxchain_numerics::{compensated_sum, greatest_magnitude};

/// The walk must come to a state that often stays put within so many moves.
const MOST_ROUNDS: usize = 30;
/// An entry is a ratio of two β's, and P itself moves a little on the way to the answer.
const ENTRY_FACTOR: f64 = 2.1;
/// Rows no longer than this are summed plainly.
const SHORT: usize = 64;

/// A bound of at most `most_error` on the relative error of the entries that `beta` defines, if one
/// is found. It shows too that the problem is feasible with no forced zero.
pub(super) fn error(transport: &Transport, beta: &[f64], most_error: f64) -> Option<f64> {
    let (moves, weights) = (transport.moves(), transport.supply().shares());
    let limit = most_error.min(1e-3) / ENTRY_FACTOR;
    // A state's sum of β, its residual, and its chance of staying put.
    let own = |state: usize| {
        let others = moves.row(state);
        let terms = others.iter().map(|&other| beta[other as usize]);
        let (sum, additions) = match others.len() {
            count @ ..=SHORT => (terms.sum(), count),
            _ => (compensated_sum(terms), 1),
        };
        let rounding = f64::EPSILON * (4 + additions) as f64;
        let stays = others.contains(&(state as u32));
        let staying = if stays { beta[state] / sum } else { 0.0 };
        (
            sum,
            (beta[state] * sum / weights[state] - 1.0).abs() + rounding,
            staying,
        )
    };
    // β of any other scale does not make the flow symmetric.
    if own(0).1 > limit {
        return None;
    }
    // (c, k), both times β, as a neighbour weighs them.
    let mut bounds = tabulate(beta.len(), moves.len() / beta.len(), |state| {
        let (_, residual, staying) = own(state);
        [residual, 2.0 * staying].map(|term| term * beta[state] / (1.0 + staying))
    });
    let ratio = |[c, k]: [f64; 2]| c / k;
    let mut open: Vec<u32> = (0..beta.len() as u32).collect();
    for _ in 0..MOST_ROUNDS {
        let worst = greatest_magnitude(bounds.iter().copied().map(ratio));
        if worst <= limit {
            return Some(ENTRY_FACTOR * worst);
        }
        // A state can only become as good as its neighbours, so those near the limit go on too.
        open.retain(|&state| ratio(bounds[state as usize]) > 0.5 * limit);
        let better = tabulate(open.len(), 2 * moves.len() / beta.len(), |place| {
            let state = open[place] as usize;
            let (sum, residual, staying) = own(state);
            let others = moves
                .row(state)
                .iter()
                .filter(|&&other| other as usize != state);
            let [c, k] = others.fold([0.0; 2], |[c, k], &other| {
                [c + bounds[other as usize][0], k + bounds[other as usize][1]]
            });
            [residual + c / sum, 2.0 * staying + k / sum]
                .map(|term| term * beta[state] / (1.0 + staying))
        });
        for (&state, bound) in open.iter().zip(better) {
            bounds[state as usize] = bound;
        }
    }
    None
}
