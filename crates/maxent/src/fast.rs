//! The order in which the fast methods are tried. Each finishes its own kind of problem, and soon
//! gives up on the others.

use maxchain_model::Transport;
use maxchain_numerics::Stop;
use maxchain_numerics::layers::Shape;

use crate::beta::Beta;
use crate::factors::Layout;
use crate::trace::Trace;
use crate::{Method, bernoulli, newton, sweeps};

/// Where the fast methods have come to.
pub(crate) struct Attempt {
    pub beta: Beta,
    /// The method that met the tolerance, by its own measure.
    pub converged_by: Option<&'static str>,
}

impl Attempt {
    fn new(beta: Beta, method: &'static str, converged: bool) -> Self {
        let converged_by = converged.then_some(method);
        Self { beta, converged_by }
    }
}

impl From<Beta> for Attempt {
    fn from(beta: Beta) -> Self {
        Self {
            beta,
            converged_by: None,
        }
    }
}

/// Every problem given to these methods has positive sums.
pub(crate) struct Fast<'r, 'a> {
    pub tolerance: f64,
    /// Whether a method other than Newton's may finish.
    pub is_auto: bool,
    pub trace: &'r mut Trace<'a>,
}

impl Fast<'_, '_> {
    /// Whatever is worth trying before anything is known about feasibility. Where every state
    /// `may_stay`, the verdict costs next to nothing, so little is.
    pub fn before_verdict(
        mut self,
        part: &Transport,
        warm: Option<Beta>,
        may_stay: bool,
    ) -> Result<Attempt, Stop> {
        if self.is_auto
            && let Some(beta) = bernoulli::closed_form(part)
        {
            return Ok(Attempt::new(beta, "bernoulli", true));
        }
        let mut start = match warm {
            None => sweeps::first_guess(part),
            Some(warm) => match warm.values() {
                Some(values) => values,
                None => return Ok(warm.into()),
            },
        };
        if self.is_auto && sweeps::is_symmetric(part) {
            if sweeps::symmetric(part, &mut start, self.tolerance, self.trace)? {
                return Ok(Attempt::new(
                    Beta::from_values(&start),
                    sweeps::SYMMETRIC,
                    true,
                ));
            }
            // The other sweeps would be slower still.
            self.is_auto = false;
        }
        match may_stay {
            true => Ok(Beta::from_values(&start).into()),
            false => self.by_products(part, &start, false),
        }
    }

    /// The same for a problem that is feasible, with no forced zero.
    pub fn in_interior(self, part: &Transport, start: Beta) -> Result<Attempt, Stop> {
        match start.values() {
            Some(values) => self.by_products(part, &values, true),
            None => Ok(start.into()),
        }
    }

    /// Sweeps, and then plain Newton steps. On a large graph those cost less than a max-flow, and
    /// their answer proves as much. A thin graph is better left to elimination.
    fn by_products(
        self,
        part: &Transport,
        start: &[f64],
        is_interior: bool,
    ) -> Result<Attempt, Stop> {
        let (layout, tolerance) = (Layout::new(part), self.tolerance);
        let goal = self.is_auto.then_some(tolerance);
        let (beta, converged) = sweeps::alternate(&layout, start, goal, self.trace)?;
        let is_done = converged && self.is_auto;
        if is_done || layout.kernel.shape == Shape::Thin || !is_interior && layout.has_tight_state()
        {
            return Ok(Attempt::new(
                layout.leave(&beta),
                sweeps::ALTERNATE,
                is_done,
            ));
        }
        let start = layout.factors(beta);
        let (beta, residual) =
            newton::plain::minimise(&layout, start, tolerance, is_interior, self.trace)?;
        Ok(Attempt::new(
            layout.leave(&beta),
            Method::Newton.name(),
            residual <= 0.5 * tolerance,
        ))
    }
}
