//! Running the library without the GIL, and stopping it on Ctrl-C.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use maxchain::{Control, Error, Method, Setting, Test};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::messages::{exception, follow_level, refusal};

/// Up to so many states the default methods end too soon for Ctrl-C to matter.
const BRIEF_STATES: usize = 48;
/// Below so many states no work is split over threads.
const SERIAL_STATES: usize = 256;
/// The size of work whose states have not been counted yet.
pub const UNKNOWN_SIZE: usize = usize::MAX;
const SIGNAL_INTERVAL: Duration = Duration::from_millis(25);
/// As for a main thread.
const STACK_BYTES: usize = 8 << 20;

#[pyclass(frozen, module = "maxchain._core")]
#[derive(Default)]
pub struct Options(maxchain::Options);

#[pymethods]
impl Options {
    #[new]
    #[pyo3(signature = (time_limit, threads, *, method="auto", tolerance=None, test="auto", backend=None, warm_start=None, max_iterations=None, methods=Vec::new()))]
    #[allow(clippy::too_many_arguments, reason = "they are the Python function's")]
    fn new(
        time_limit: Option<f64>,
        threads: Option<i64>,
        method: &str,
        tolerance: Option<f64>,
        test: &str,
        backend: Option<&str>,
        warm_start: Option<PyReadonlyArray1<f64>>,
        max_iterations: Option<i64>,
        methods: Vec<String>,
    ) -> PyResult<Self> {
        let test = test.parse().map_err(refusal)?;
        let backend = backend.map(str::parse).transpose().map_err(refusal)?;
        let methods = methods.iter().map(|name| name.parse().map_err(refusal));
        let negative = |_| refusal(format!("{} must be 0 or more", Setting::MaxIterations));
        let options = maxchain::Options {
            method: method.parse().map_err(refusal)?,
            tolerance,
            threads: threads.map(|threads| threads.max(0) as usize),
            warm_start: warm_start.map(|start| start.as_array().to_vec()),
            max_iterations: max_iterations
                .map(usize::try_from)
                .transpose()
                .map_err(negative)?,
            methods: methods.collect::<PyResult<_>>()?,
            ..Default::default()
        };
        let options = options.with_seconds(time_limit.unwrap_or(f64::INFINITY));
        options
            .and_then(|options| options.with_test(test, backend))
            .and_then(|options| options.check().map(|()| Self(options)))
            .map_err(exception)
    }
}

impl Options {
    /// Runs `job`, on a problem of so many `states`, while other Python threads go on.
    ///
    /// Python delivers signals only to its main thread, so long work runs in a pool while the
    /// caller watches for them. Each call has its own pool, since a shared one hangs after a fork.
    pub fn run<T: Send>(
        &self,
        py: Python,
        states: usize,
        job: impl FnOnce(&maxchain::Options) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        follow_level(py)?;
        let mut options = self.0.clone();
        options.control = Control::default();
        let threads = options.threads.take();
        if states <= BRIEF_STATES && options.method == Method::Auto && options.test == Test::Auto {
            return py.detach(|| job(&options)).map_err(exception);
        }
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(if states < SERIAL_STATES {
                1
            } else {
                threads.unwrap_or(0)
            })
            .stack_size(STACK_BYTES)
            .build()
            .map_err(|cause| PyRuntimeError::new_err(format!("cannot start threads: {cause}")))?;
        let (options, mut outcome, mut signal) = (&options, None, Ok(()));
        py.detach(|| {
            pool.in_place_scope(|scope| {
                let (running, watcher) = channel::<()>();
                let outcome = &mut outcome;
                scope.spawn(move |_| {
                    *outcome = Some(job(options));
                    drop(running);
                });
                while watcher.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    signal = Python::attach(|py| py.check_signals());
                    if signal.is_err() {
                        return options.control.cancel();
                    }
                }
            });
        });
        signal?;
        outcome
            .expect("the scope waits for its job")
            .map_err(exception)
    }
}

/// [`Options::run`] with no limit on time or threads.
pub fn run<T: Send>(
    py: Python,
    states: usize,
    job: impl FnOnce(&Control) -> Result<T, Error> + Send,
) -> PyResult<T> {
    Options::default().run(py, states, |options| job(&options.control))
}
