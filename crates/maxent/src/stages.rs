//! The stages of a scaling solve, in the order in which they are tried. Each finishes its own kind
//! of problem, and soon hands any other over to the next, with a [reason](Handover).

use maxchain_model::Transport;
use maxchain_numerics::laplacian::{BipartiteLaplacian, ScaledLaplacian};
use maxchain_numerics::layers::{Layers, Shape};

use crate::beta::Beta;
use crate::factors::Layout;
use crate::handover::Handover;
use crate::newton::explicit::ExplicitFlow;
use crate::newton::matrix_free::{self, MatrixFree};
use crate::newton::minimise;
use crate::newton::primal_dual::{self, PrimalDual};
use crate::newton::safeguarded::Safeguarded;
use crate::restriction::Restriction;
use crate::settings::ERROR_FACTOR;
use crate::start;
use crate::trace::Trace;

/// While feasibility is open. These cost less than a max-flow, and their answer proves as much.
pub(crate) const BEFORE_VERDICT: &[Stage] = &[
    Stage::ClosedForm,
    Stage::Symmetric,
    Stage::Sinkhorn,
    Stage::MatrixFree,
];

/// Once the problem is known to be feasible, and its forced zeros are removed.
pub(crate) const AFTER_VERDICT: &[Stage] = &[
    Stage::Sinkhorn,
    Stage::MatrixFree,
    Stage::Safeguarded { gives_way: true },
    Stage::PrimalDual,
    Stage::Safeguarded { gives_way: false },
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stage {
    /// β = π̂, where the moves form complete blocks.
    ClosedForm,
    /// Sweeps of one vector, where the problem is symmetric.
    Symmetric,
    /// Sweeps of (8)–(9).
    Sinkhorn,
    /// Newton-CG, by products with the kernel alone.
    MatrixFree,
    /// Newton steps that see light cuts. They may give way at the first wild step.
    Safeguarded { gives_way: bool },
    /// Newton steps that tame a wild start, and leave the finish to safeguarded ones.
    PrimalDual,
}

impl Stage {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClosedForm => "bernoulli",
            Self::Symmetric => "symmetric",
            Self::Sinkhorn => "sweeps",
            _ => "newton",
        }
    }
}

/// The iterate on one problem with positive sums, and all that the stages build for it.
pub(crate) struct Search<'a> {
    transport: &'a Transport,
    /// Whether that is only the core of the problem that needs a verdict.
    is_peeled: bool,
    tolerance: f64,
    /// Whether a stage other than Newton's may finish.
    is_auto: bool,
    /// Whether the problem is known to be feasible, with no forced zero.
    pub is_interior: bool,
    /// Whether the checker has refused an answer, so that a small residual is known not to suffice.
    pub was_refused: bool,
    /// `None` stands for the first guess.
    beta: Option<Beta>,
    /// Built by the Sinkhorn stage, for itself and the matrix-free one.
    products: Option<(Layout<'a>, ScaledLaplacian)>,
    /// Built by the first safeguarded stage, for all that follow.
    explicit: Option<(ExplicitFlow, BipartiteLaplacian)>,
}

impl<'a> Search<'a> {
    pub fn new(part: &'a Restriction, start: Option<Beta>, tolerance: f64, is_auto: bool) -> Self {
        Self {
            transport: part.transport(),
            is_peeled: part.is_peeled(),
            tolerance,
            is_auto,
            is_interior: false,
            was_refused: false,
            beta: start,
            products: None,
            explicit: None,
        }
    }

    /// The iterate.
    pub fn beta(&mut self) -> &Beta {
        let guess = || Beta::from_values(&start::first_guess(self.transport));
        self.beta.get_or_insert_with(guess)
    }

    /// Runs one stage. `Ok` means that it has converged by its own measure.
    pub fn run(&mut self, stage: Stage, trace: &mut Trace) -> Result<(), Handover> {
        match stage {
            Stage::ClosedForm if self.is_peeled => Err(Handover::NoClosedForm),
            Stage::ClosedForm => {
                let beta = start::closed_form(self.transport).ok_or(Handover::NoClosedForm)?;
                self.beta = Some(beta);
                Ok(())
            }
            Stage::Symmetric => self.symmetric(trace),
            Stage::Sinkhorn => self.sinkhorn(trace),
            Stage::MatrixFree => self.matrix_free(trace),
            Stage::Safeguarded { gives_way } => {
                let goal = 0.5 * self.tolerance;
                self.on_explicit_flow(|flow, laplacian| {
                    let mut step = Safeguarded::new(flow, laplacian, goal, gives_way);
                    minimise(&mut step, goal, trace)
                })
            }
            Stage::PrimalDual => self.on_explicit_flow(|flow, laplacian| {
                let mut step = PrimalDual::new(flow, laplacian);
                let ended = minimise(&mut step, primal_dual::GOAL, trace);
                step.finish();
                ended.and(Err(Handover::NearEnough))
            }),
        }
    }

    fn symmetric(&mut self, trace: &mut Trace) -> Result<(), Handover> {
        if !self.transport.is_symmetric() {
            return Err(Handover::NotSymmetric);
        }
        let mut x = self.values()?;
        let ended = start::symmetric(self.transport, &mut x, 0.25 * self.tolerance, trace);
        self.beta = Some(Beta::from_values(&x));
        ended
    }

    fn sinkhorn(&mut self, trace: &mut Trace) -> Result<(), Handover> {
        if self.is_verdict_free() {
            return Err(Handover::VerdictIsFree);
        }
        // They have run before the verdict, which then removed nothing.
        if self.products.is_some() {
            return Err(Handover::SlowSweeps);
        }
        let start = self.values()?;
        let layout = Layout::new(self.transport);
        let (mut beta, goal) = (layout.enter(&start), 0.02 * self.tolerance);
        let ended = start::sinkhorn(&layout, &mut beta, self.is_auto.then_some(goal), trace);
        self.beta = Some(layout.leave(&beta));
        let laplacian = ScaledLaplacian::new(&layout.kernel);
        self.products = Some((layout, laplacian));
        ended
    }

    fn matrix_free(&mut self, trace: &mut Trace) -> Result<(), Handover> {
        let start = match &self.products {
            None if self.is_verdict_free() => Err(Handover::VerdictIsFree),
            // Before the verdict these steps are worth trying on any graph that is not small.
            Some((layout, _))
                if layout.kernel.shape == Shape::Thin
                    && (self.is_interior || layout.kernel.layers.is_none()) =>
            {
                Err(Handover::ThinGraph)
            }
            Some((layout, _)) if !self.is_interior && layout.has_tight_state() => {
                Err(Handover::TightState)
            }
            _ => self.values(),
        }?;
        let (layout, laplacian) = self.products.as_mut().ok_or(Handover::OutOfRange)?;
        // The residuals of many states add up across a cut, and on a map along its long paths.
        let margin = match layout.kernel.shape {
            Shape::Expander => 0.1,
            _ => (ERROR_FACTOR / start.len() as f64).min(0.1),
        };
        let margin = if self.was_refused {
            0.01 * margin
        } else {
            margin
        };
        let goal = (margin * self.tolerance).max(2.0 * matrix_free::NOISE);
        let start = layout.factors(layout.enter(&start));
        let mut step = MatrixFree::new(layout, laplacian, start, self.is_interior);
        let ended = minimise(&mut step, goal, trace);
        self.beta = Some(layout.leave(&step.into_beta()));
        match ended {
            Err(Handover::Stalled(least)) if least <= 0.5 * self.tolerance => Ok(()),
            ended => ended,
        }
    }

    fn on_explicit_flow(
        &mut self,
        run: impl FnOnce(&mut ExplicitFlow, &mut BipartiteLaplacian) -> Result<(), Handover>,
    ) -> Result<(), Handover> {
        let (mut flow, mut laplacian) = self.explicit.take().unwrap_or_else(|| {
            let known = self
                .products
                .take()
                .and_then(|(layout, _)| layout.kernel.layers);
            let layers = known.unwrap_or_else(|| Layers::of(self.transport.moves()));
            ExplicitFlow::new(self.transport, layers, self.beta().clone())
        });
        let ended = run(&mut flow, &mut laplacian);
        self.beta = Some(flow.beta());
        self.explicit = Some((flow, laplacian));
        ended
    }

    /// Proposition 3.6: if every state may stay put, the identity is a solution.
    fn is_verdict_free(&self) -> bool {
        !self.is_interior
            && !self.is_peeled
            && self.transport.is_stationary()
            && self.transport.moves().has_diagonal()
    }

    /// The iterate as plain numbers.
    fn values(&self) -> Result<Vec<f64>, Handover> {
        match &self.beta {
            None => Ok(start::first_guess(self.transport)),
            Some(beta) => beta.values().ok_or(Handover::OutOfRange),
        }
    }
}
