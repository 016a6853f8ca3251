//! The iteration (8)–(9), which is that of Sinkhorn (1964), by fast products.

use maxchain_numerics::layers::Shape;

use super::{Pace, WARM_UP_SWEEPS};
use crate::factors::Layout;
use crate::handover::Handover;
use crate::trace::Trace;

/// Sweeps `beta`, which is in the layout's order, until its residual is at most `goal`. With no
/// goal, it takes only the few sweeps that Newton's method wants first.
pub(crate) fn sinkhorn(
    layout: &Layout,
    beta: &mut Vec<f64>,
    goal: Option<f64>,
    trace: &mut Trace,
) -> Result<(), Handover> {
    // The patience is what a Newton solve costs in sweeps.
    let mut pace = match (goal, layout.kernel.shape) {
        (None, _) => Pace::new(1e-14, WARM_UP_SWEEPS, 0),
        (Some(goal), Shape::Expander) => Pace::new(goal, 6, 40),
        (Some(goal), Shape::Map) => Pace::new(goal, WARM_UP_SWEEPS, 60),
        (Some(goal), Shape::Thin) => Pace::new(goal, WARM_UP_SWEEPS, 110),
    };
    loop {
        let current = layout.factors(std::mem::take(beta));
        let (ending, next) = (pace.ending(current.residual), layout.swept(&current));
        *beta = current.beta;
        trace.step("sweeps", current.residual)?;
        if ending == Some(Ok(())) {
            return Ok(());
        }
        *beta = next.ok_or(Handover::OutOfRange)?;
        if let Some(ending) = ending.or(pace.is_about_to_converge().then_some(Ok(()))) {
            return ending;
        }
    }
}
