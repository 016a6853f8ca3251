//! One scaling vector for a symmetric problem (Knight, Ruiz and Uçar 2014), with the momentum of
//! Polyak (1964).

use maxchain_model::Transport;
use maxchain_numerics::greatest_magnitude;
use maxchain_numerics::kernel::Kernel;
use maxchain_numerics::parallel::{tabulate, zeros};
use multiversion::multiversion;

use super::Pace;
use crate::factors::is_usable;
use crate::handover::Handover;
use crate::trace::Trace;

/// What a Newton solve costs, in these sweeps.
const PATIENCE: usize = 200;

/// Solves x·(L·x) = π̂ for a [symmetric](Transport::is_symmetric) problem, whose flow is x(d) x(e).
pub(crate) fn symmetric(
    transport: &Transport,
    x: &mut Vec<f64>,
    goal: f64,
    trace: &mut Trace,
) -> Result<(), Handover> {
    let (kernel, mut pace) = (
        Kernel::new(transport.moves(), None),
        Pace::new(goal, 20, PATIENCE),
    );
    let weights = transport.demand().shares();
    let inverse = tabulate(x.len(), 2, |state| weights[state].recip());
    let (mut next, mut velocity) = (zeros(x.len()), zeros(x.len()));
    let may_stay = std::cell::LazyCell::new(|| transport.moves().has_diagonal());
    let mut is_near = false;
    loop {
        let current = x.as_slice();
        let residuals = kernel.multiply_with(
            current,
            &mut next,
            &mut velocity,
            |states, sums, velocity| {
                let step = if is_near {
                    heavy_ball::<true>
                } else {
                    heavy_ball::<false>
                };
                step(&current[states.clone()], &inverse[states], sums, velocity)
            },
        );
        let residual = greatest_magnitude(residuals.into_iter());
        trace.step("symmetric", residual)?;
        is_near = residual < 0.05;
        // With loops the sweeps speed up once a steep slope in the weights has been crossed.
        let ending = pace.ending(residual).filter(|ending| {
            ending.is_ok() || is_near || pace.residuals.len() >= PATIENCE || !*may_stay
        });
        if residual.is_infinite() || ending.is_some() && !is_usable(x) {
            *x = weights.to_vec();
            return Err(Handover::OutOfRange);
        }
        if let Some(ending) = ending {
            return ending;
        }
        std::mem::swap(x, &mut next);
    }
}

/// Replaces `sums`, which hold L·x, by the next x. Returns the worst residual of this one.
///
/// Near the answer the Jacobian is I + P̂, whose spectrum lies in [0.4, 2] unless the graph is
/// nearly bipartite. The heavy-ball constants are the best for that interval, and converge outside
/// it too. Far from the answer a state takes the safe step x ← x·√(π̂ / (x·L·x)).
#[multiversion(targets("x86_64+avx2"))]
fn heavy_ball<const ALL_NEAR: bool>(
    x: &[f64],
    inverse_weights: &[f64],
    sums: &mut [f64],
    velocity: &mut [f64],
) -> f64 {
    const STEP: f64 = 0.955;
    const MOMENTUM: f64 = 0.146;
    let mut worst = 0;
    for (((&x, inverse), sum), velocity) in x.iter().zip(inverse_weights).zip(sums).zip(velocity) {
        let ratio = x * *sum * inverse;
        let residual = ratio - 1.0;
        let (near, root) = (ALL_NEAR || residual.abs() < 0.3, 1.0 / ratio.sqrt());
        *velocity = if near {
            MOMENTUM * *velocity - STEP * residual
        } else {
            0.0
        };
        *sum = x * if near { 1.0 + *velocity } else { root };
        // A ratio far below 1 is as bad as one far above.
        worst = worst.max(
            (if !near && residual < 0.0 {
                root * root
            } else {
                residual
            })
            .abs()
            .to_bits() as i64,
        );
    }
    f64::from_bits((worst as u64).min(f64::INFINITY.to_bits()))
}
