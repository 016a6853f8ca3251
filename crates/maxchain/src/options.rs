//! How to do the work.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use maxchain_feasibility::{Backend, Test};
use maxchain_maxent::{Method, Settings};
use maxchain_numerics::{Control, parallel};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::require;
use crate::{Error, Problem, Setting};

/// More threads than this is taken for a slip.
const MOST_THREADS: usize = 4096;

/// The settings of every call. Set the fields you need, and take the rest from `default()`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How [`solve`](crate::solve) finds the chain.
    pub method: Method,
    /// The residual and gap to meet. The default is 1e-10, or 1e-6 for [`Method::Conic`].
    pub tolerance: Option<f64>,
    /// Stops a solve after this many sweeps and steps.
    pub max_iterations: Option<usize>,
    /// The methods that [`compare`](crate::compare) runs. Empty is every one that applies.
    pub methods: Vec<Method>,
    /// How [`feasibility`](crate::feasibility) reaches its verdict.
    pub test: Test,
    /// The solver behind [`Test::Lp`] and [`Test::Farkas`].
    pub backend: Backend,
    /// Stops the work this long after the call. In a comparison each method has this long.
    pub time_limit: Option<Duration>,
    /// The most threads to use. The default is the caller's rayon pool, or one thread a core.
    /// Answers do not depend on it, and small problems start no thread.
    pub threads: Option<usize>,
    /// [`Answer::warm_start`](crate::Answer::warm_start) of a nearby problem. It changes how long
    /// a solve takes, and the answer only within the tolerance.
    pub warm_start: Option<Vec<f64>>,
    /// Cancellation and progress. Its observer may be called from any thread.
    pub control: Control,
}

impl Options {
    /// Sets the time limit from a number of seconds. Infinity is no limit.
    pub fn with_seconds(mut self, seconds: f64) -> Result<Self, Error> {
        require(
            seconds >= 0.0,
            Setting::TimeLimit,
            "must be 0 or more seconds",
        )?;
        self.time_limit = Duration::try_from_secs_f64(seconds).ok();
        Ok(self)
    }

    /// Sets the test and its back end. Naming a back end alone asks for [`Test::Lp`].
    pub fn with_test(mut self, test: Test, backend: Option<Backend>) -> Result<Self, Error> {
        require(
            test != Test::Flow || backend.is_none(),
            Setting::Backend,
            "is for the tests lp and farkas",
        )?;
        self.test = if test == Test::Auto && backend.is_some() {
            Test::Lp
        } else {
            test
        };
        self.backend = backend.unwrap_or_default();
        Ok(self)
    }

    /// Refuses a value that is out of range. Every call does this first.
    pub fn check(&self) -> Result<(), Error> {
        require(
            self.tolerance
                .is_none_or(|tolerance| tolerance > 0.0 && tolerance < 1.0),
            Setting::Tolerance,
            "must lie between 0 and 1",
        )?;
        require(
            self.threads
                .is_none_or(|threads| (1..=MOST_THREADS).contains(&threads)),
            Setting::Threads,
            "must be from 1 to 4096",
        )
    }

    /// The control, with the time limit counted from now.
    pub fn start_clock(&self) -> Control {
        match self.time_limit {
            Some(limit) => self.control.clone().with_time_limit(limit),
            None => self.control.clone(),
        }
    }

    pub(crate) fn tolerance(&self) -> f64 {
        self.tolerance.unwrap_or(self.method.default_tolerance())
    }

    pub(crate) fn settings(&self, control: &Control) -> Settings {
        Settings {
            method: self.method,
            tolerance: self.tolerance,
            control: control.clone().with_iteration_limit(self.max_iterations),
            warm_start: self.warm_start.clone(),
        }
    }

    /// Runs `job`, on a problem of so many `states`, under the time limit and on the threads asked for.
    ///
    /// [`solve`](crate::solve) and its kin do this themselves. It is for calls that take only a
    /// [`Control`], such as [`analyze`](crate::analyze).
    pub fn run<T: Send>(
        &self,
        states: usize,
        job: impl FnOnce(&Control) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        self.run_sized(states, 0, job)
    }

    /// As [`run`](Self::run), on `problem`.
    pub(crate) fn run_on<T: Send>(
        &self,
        problem: &Problem,
        job: impl FnOnce(&Control) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let moves = problem.graph().map_or(0, |graph| graph.moves().len());
        self.run_sized(problem.labels().len(), moves, job)
    }

    fn run_sized<T: Send>(
        &self,
        states: usize,
        known_moves: usize,
        job: impl FnOnce(&Control) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        self.check()?;
        let control = self.start_clock();
        let is_large = parallel::is_large(states.saturating_mul(states));
        match self.threads {
            Some(threads) if is_large && !is_pool_of(threads) => {
                pool(threads)?.install(|| job(&control))
            }
            // From inside the pool, each parallel step starts without putting this thread to sleep.
            _ if parallel::is_large(known_moves.max(states.saturating_mul(4))) => {
                rayon::scope(|_| job(&control))
            }
            _ => job(&control),
        }
    }
}

/// Whether this thread already belongs to a pool of that size. Asking starts no pool.
fn is_pool_of(threads: usize) -> bool {
    rayon::current_thread_index().is_some() && rayon::current_num_threads() == threads
}

/// A pool of that size. The last one is kept, so that a sweep starts its threads once.
fn pool(threads: usize) -> Result<Arc<ThreadPool>, Error> {
    static KEPT: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let (mut kept, process) = (
        KEPT.lock().unwrap_or_else(PoisonError::into_inner),
        std::process::id(),
    );
    // A forked process has its parent's pool, but none of its threads.
    std::mem::forget(kept.take_if(|kept| kept.0 != process));
    if let Some((_, pool)) = kept
        .as_ref()
        .filter(|kept| kept.1.current_num_threads() == threads)
    {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool =
        pool.map_err(|cause| Error::Usage(format!("cannot start {threads} threads: {cause}")))?;
    Ok(kept.insert((process, Arc::new(pool))).1.clone())
}
