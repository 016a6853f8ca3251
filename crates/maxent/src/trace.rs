//! A solver's record of its own progress.

use std::time::Instant;

use maxchain_numerics::{Control, Stop, greatest_magnitude};
use serde::{Deserialize, Serialize};

/// The residual that a solver saw at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// Since the solve began.
    pub seconds: f64,
    /// As the solver measures it; the checker's figure is in the result.
    pub residual: f64,
    /// The number of the sweep or step, from 1.
    #[serde(default)]
    pub iteration: usize,
    /// Whether another solver took over here, or the same one began again. Its residual need not
    /// compare with the one before.
    #[serde(default)]
    pub restart: bool,
}

/// Counts iterations, keeps a thinned history, and passes on the order to stop.
pub(crate) struct Trace<'a> {
    control: &'a Control,
    started: Instant,
    stage: &'static str,
    is_fresh: bool,
    pub iterations: usize,
    pub history: Vec<Sample>,
}

impl<'a> Trace<'a> {
    pub fn new(control: &'a Control) -> Self {
        Self {
            control,
            started: Instant::now(),
            stage: "",
            is_fresh: false,
            iterations: 0,
            history: Vec::new(),
        }
    }

    pub fn control(&self) -> &'a Control {
        self.control
    }

    /// Fails once no further iteration should be made.
    pub fn check(&self) -> Result<(), Stop> {
        match self.control.iteration_limit() {
            Some(limit) if self.iterations >= limit => Err(Stop::IterationLimit(limit)),
            _ => self.control.check(),
        }
    }

    /// Records one iteration.
    pub fn step(&mut self, stage: &'static str, residual: f64) -> Result<(), Stop> {
        self.check()?;
        if std::mem::replace(&mut self.stage, stage) != stage {
            self.restart();
        }
        self.record(Instant::now, residual);
        log::trace!("{stage} {}: residual {residual:.2e}", self.iterations);
        self.control.step(stage, self.iterations, Some(residual))
    }

    /// Marks the next iteration as a solver's first, unless it is the very first.
    pub fn restart(&mut self) {
        self.is_fresh = self.iterations > 0;
    }

    /// Records one iteration that was made elsewhere, and `when`.
    pub fn record(&mut self, when: impl FnOnce() -> Instant, residual: f64) {
        self.iterations += 1;
        // Every one of the first 256, then 128 each time the count doubles.
        let stride = 1 << self.iterations.ilog2().saturating_sub(7);
        if (self.is_fresh || self.iterations.is_multiple_of(stride)) && residual.is_finite() {
            self.history.push(Sample {
                seconds: (when() - self.started).as_secs_f64(),
                residual,
                iteration: self.iterations,
                restart: std::mem::take(&mut self.is_fresh),
            });
        }
    }
}

/// The worst relative residual of `sums` against `targets`; infinite if one is NaN.
pub(crate) fn worst_residual(sums: impl Iterator<Item = f64>, targets: &[f64]) -> f64 {
    greatest_magnitude(sums.zip(targets).map(|(sum, target)| sum / target - 1.0))
}
