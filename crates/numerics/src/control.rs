//! Time limit, cancellation and progress, shared by every long computation.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// Why a computation ended without an answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The time limit ran out.
    #[error("the time limit ran out")]
    TimeLimit,
    /// The solver made as many iterations as it was allowed.
    #[error("the limit of {0} iterations was reached")]
    IterationLimit(usize),
    /// [`Control::cancel`] was called.
    #[error("interrupted")]
    Cancelled,
    /// The method cannot cope with a problem of this size, and did not start.
    #[error("{0}")]
    TooLarge(String),
    /// The method stalled, ran out of iterations, or gave an answer that the checker refused.
    #[error("{0}")]
    Stalled(String),
}

/// A sign of life from a running computation.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// What is running, such as `"newton"` or `"max-flow"`.
    pub stage: &'static str,
    /// Steps taken in this stage.
    pub iteration: usize,
    /// The current residual, where the stage has one.
    pub residual: Option<f64>,
}

type Observer = Arc<dyn Fn(Progress) + Send + Sync>;

/// Limits and watches a computation. Clones share one cancellation flag.
#[derive(Clone, Default)]
pub struct Control {
    deadline: Option<Instant>,
    iteration_limit: Option<usize>,
    cancelled: Arc<AtomicBool>,
    observer: Option<Observer>,
}

impl Control {
    /// Stops work `limit` from now.
    #[must_use]
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.deadline = Instant::now().checked_add(limit);
        self
    }

    /// Asks a solver to stop after so many of its iterations. Inner loops are not counted.
    #[must_use]
    pub fn with_iteration_limit(mut self, limit: Option<usize>) -> Self {
        self.iteration_limit = limit;
        self
    }

    /// The limit on a solver's iterations, if there is one.
    pub fn iteration_limit(&self) -> Option<usize> {
        self.iteration_limit
    }

    /// Calls `observer` at each step of each stage.
    #[must_use]
    pub fn with_observer(mut self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.observer = Some(Arc::new(observer));
        self
    }

    /// Asks the computation to stop. Safe to call from any thread.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// The time left, if there is a limit.
    pub fn remaining(&self) -> Option<Duration> {
        self.deadline
            .map(|end| end.saturating_duration_since(Instant::now()))
    }

    /// Fails once the computation should stop.
    pub fn check(&self) -> Result<(), Stop> {
        if self.cancelled.load(Ordering::Relaxed) {
            Err(Stop::Cancelled)
        } else if self.remaining() == Some(Duration::ZERO) {
            Err(Stop::TimeLimit)
        } else {
            Ok(())
        }
    }

    /// Tells the observer of one step, then acts as [`check`](Self::check).
    pub fn step(
        &self,
        stage: &'static str,
        iteration: usize,
        residual: Option<f64>,
    ) -> Result<(), Stop> {
        if let Some(observer) = &self.observer {
            observer(Progress {
                stage,
                iteration,
                residual,
            });
        }
        self.check()
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control")
            .field("deadline", &self.deadline)
            .field("cancelled", &self.cancelled)
            .finish_non_exhaustive()
    }
}
