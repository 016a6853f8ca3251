//! The inexact Newton method (Dembo, Eisenstat and Steihaug 1982): one loop, for every kind of [`Step`].
//!
//! With every weight known it minimises the dual
//! U(β) = Σ_d π̂(d) log Σ_e K(d, e) β(e) − Σ_e π̂(e) log β(e).
//! The gradient in log β is each column's inflow less its weight, and the Hessian is the Schur
//! complement of the flow's Laplacian. [`matrix_free`] steps are fast, [`safeguarded`] ones are
//! sure, and [`primal_dual`] ones come in from far away.

mod clusters;
mod descent;
pub(crate) mod directed;
pub(crate) mod explicit;
pub(crate) mod matrix_free;
pub(crate) mod primal_dual;
pub(crate) mod safeguarded;

use maxchain_numerics::Control;

use crate::handover::Handover;
use crate::trace::Trace;

/// One kind of Newton step. It owns the iterate, and may end the loop with a reason of its own.
pub(crate) trait Step {
    /// A Newton direction, with whatever is needed to judge lengths along it.
    type Direction;

    /// The most steps in one run.
    const MOST_STEPS: usize;
    /// The line search gives up below this length.
    const LEAST_LENGTH: f64;

    /// How far the iterate is from the answer; infinite if that cannot be told.
    fn error(&mut self, control: &Control) -> Result<f64, Handover>;

    /// The progress to insist on, after so many `steps` have brought the error down to `least`.
    fn patience(&self, steps: usize, least: f64) -> Patience;

    /// Makes later steps surer, at a price, once progress has ceased. `false` if nothing is left.
    fn strengthen(&mut self) -> bool {
        false
    }

    /// Solves the regularised Newton system, reducing its residual by the factor `forcing`.
    fn direction(&mut self, forcing: f64, control: &Control) -> Result<Self::Direction, Handover>;

    /// Moves `length` along `direction` if the point there is acceptable, and says whether it was.
    fn try_length(&mut self, direction: &Self::Direction, length: f64) -> bool;

    /// Learns from the `length` taken, which is 0 if none was acceptable.
    fn adapt(&mut self, length: f64) -> Result<(), Handover>;
}

/// The least error must fall by `factor` over any so many `steps`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patience {
    pub factor: f64,
    pub steps: usize,
}

/// Takes steps until the error is at most `goal`.
pub(crate) fn minimise<S: Step>(
    step: &mut S,
    goal: f64,
    trace: &mut Trace,
) -> Result<(), Handover> {
    let (control, mut monitor) = (trace.control(), StallMonitor::default());
    trace.restart();
    for count in 0..S::MOST_STEPS {
        let error = step.error(control)?;
        trace.step("newton", error)?;
        if error <= goal {
            return Ok(());
        }
        monitor.record(error);
        if monitor.has_stalled(step.patience(count, monitor.least())) {
            if !step.strengthen() {
                break;
            }
            monitor.restart();
        }
        let direction = step.direction(forcing_term(error, goal), control)?;
        let length = backtrack(step, &direction, control)?;
        log::debug!("newton step {count}: error {error:.1e}, length {length:.1e}");
        step.adapt(length)?;
    }
    Err(Handover::Stalled(monitor.least()))
}

/// √error gives convergence of order 3/2 (Nocedal and Wright 2006). The last solve is asked for no
/// more digits than the `goal` needs, and none for more than half of an `f64`'s.
fn forcing_term(error: f64, goal: f64) -> f64 {
    error.sqrt().max(0.2 * goal / error).clamp(1e-8, 0.1)
}

/// Takes the first acceptable length of 1, 1/2, 1/4, … (Armijo 1966) and returns it, or 0.
fn backtrack<S: Step>(
    step: &mut S,
    direction: &S::Direction,
    control: &Control,
) -> Result<f64, Handover> {
    let mut length = 1.0;
    while length >= S::LEAST_LENGTH {
        if step.try_length(direction, length) {
            return Ok(length);
        }
        control.check()?;
        length *= 0.5;
    }
    Ok(0.0)
}

/// The least error so far, at each step.
#[derive(Default)]
struct StallMonitor(Vec<f64>);

impl StallMonitor {
    fn least(&self) -> f64 {
        self.0.last().copied().unwrap_or(f64::INFINITY)
    }

    fn record(&mut self, error: f64) {
        self.0.push(self.least().min(error));
    }

    fn has_stalled(&self, patience: Patience) -> bool {
        let before = self.0.iter().nth_back(patience.steps);
        before.is_some_and(|before| self.least() >= patience.factor * before)
    }

    fn restart(&mut self) {
        self.0 = vec![self.least()];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Solves atan(x) = `target`. Full steps diverge from far away, and beyond π/2 there is no root.
    struct Arctangent {
        x: f64,
        target: f64,
    }

    impl Step for Arctangent {
        type Direction = f64;
        const MOST_STEPS: usize = 1000;
        const LEAST_LENGTH: f64 = 1e-9;

        fn error(&mut self, _: &Control) -> Result<f64, Handover> {
            Ok((self.x.atan() - self.target).abs())
        }

        fn patience(&self, _: usize, _: f64) -> Patience {
            let (factor, steps) = (0.9, 5);
            Patience { factor, steps }
        }

        fn direction(&mut self, _: f64, _: &Control) -> Result<f64, Handover> {
            Ok((self.target - self.x.atan()) * (1.0 + self.x * self.x))
        }

        fn try_length(&mut self, direction: &f64, length: f64) -> bool {
            let next = self.x + length * direction;
            let helps = (next.atan() - self.target).abs() < (self.x.atan() - self.target).abs();
            self.x = if helps { next } else { self.x };
            helps
        }

        fn adapt(&mut self, _: f64) -> Result<(), Handover> {
            Ok(())
        }
    }

    #[test]
    fn backtracking_finds_a_root_and_the_monitor_sees_that_there_is_none() {
        let control = Control::default();
        let run = |target| {
            let (mut step, mut trace) = (Arctangent { x: 30.0, target }, Trace::new(&control));
            let ended = minimise(&mut step, 1e-14, &mut trace);
            assert!(trace.iterations < 20);
            ended.map(|()| step.x)
        };
        assert!((run(0.5).unwrap() - 0.5f64.tan()).abs() < 1e-13);
        assert!(matches!(run(2.0), Err(Handover::Stalled(_))));
    }
}
