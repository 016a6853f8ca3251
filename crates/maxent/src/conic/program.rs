//! Builds a program of exponential cones and linear inequalities, and drives Clarabel over it.

use std::sync::{Arc, mpsc};
use std::time::Instant;

use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultInfo, DefaultSettings, DefaultSolver, IPSolver, SupportedConeT};
use maxchain_numerics::foreign::{check_factorable, supervise};
use maxchain_numerics::{Control, Pattern, Sparse, Stop};

use crate::trace::Trace;

/// On exponential cones Clarabel's iterates can jam short of the optimum, on one problem or another
/// whatever its settings. These are tried in turn until an answer is good enough.
const ATTEMPTS: [Attempt; 4] = [
    Attempt::new(0.9, 0.3, false),
    Attempt::new(0.8, 0.3, false),
    Attempt::new(0.7, 0.6, false),
    Attempt::new(0.8, 0.1, true),
];

#[derive(Clone, Copy, Debug)]
struct Attempt {
    /// How far a step may go towards the boundary.
    step: f64,
    /// A shorter step than this ends primal-dual scaling, for the steadier dual scaling.
    switch: f64,
    /// Whether linear solves are refined.
    refine: bool,
}

/// Minimise a linear cost. In Clarabel's form, each line of b − A·x lies in a cone.
#[derive(Clone, Debug, Default)]
pub(super) struct Program {
    cost: Vec<f64>,
    /// The (variable, line, value) of A.
    entries: Vec<(u32, u32, f64)>,
    sides: Vec<f64>,
    cones: Vec<SupportedConeT<f64>>,
}

/// Where the solver ended: finite, but not always the optimum.
#[derive(Clone, Debug)]
pub(super) struct Point {
    pub values: Vec<f64>,
    /// One for each line.
    pub multipliers: Vec<f64>,
}

impl Program {
    /// Adds a variable with the given cost, and returns its number.
    pub fn variable(&mut self, cost: f64) -> usize {
        self.cost.push(cost);
        self.cost.len() - 1
    }

    /// Adds `weight` times some (variable, coefficient) terms to the cost.
    pub fn add_cost(&mut self, weight: f64, terms: impl IntoIterator<Item = (usize, f64)>) {
        for (variable, coefficient) in terms {
            self.cost[variable] += weight * coefficient;
        }
    }

    /// Requires Σ `terms` ≤ `limit`, and returns the line.
    pub fn at_most(&mut self, terms: impl IntoIterator<Item = (usize, f64)>, limit: f64) -> usize {
        match self.cones.last_mut() {
            Some(SupportedConeT::NonnegativeConeT(lines)) => *lines += 1,
            _ => self.cones.push(SupportedConeT::NonnegativeConeT(1)),
        }
        self.line(terms, limit)
    }

    /// Requires exp(Σ `terms` + `offset`) ≤ the variable `bound`.
    pub fn exp_at_most(
        &mut self,
        terms: impl IntoIterator<Item = (usize, f64)>,
        offset: f64,
        bound: usize,
    ) {
        self.cones.push(SupportedConeT::ExponentialConeT());
        self.line(terms.into_iter().map(|(at, value)| (at, -value)), offset);
        self.line([], 1.0);
        self.line([(bound, -1.0)], 0.0);
    }

    fn line(&mut self, terms: impl IntoIterator<Item = (usize, f64)>, side: f64) -> usize {
        let line = self.sides.len();
        let entry = |(variable, value)| (variable as u32, line as u32, value);
        self.entries.extend(terms.into_iter().map(entry));
        self.sides.push(side);
        line
    }

    /// `read` gives a point's residual and what it stands for. Returns the best reading; a residual of
    /// at most 1 ends the search. `moves` links the variables.
    pub fn solve<T>(
        self,
        moves: &Pattern,
        trace: &mut Trace,
        mut read: impl FnMut(&Point) -> (f64, T),
    ) -> (Option<T>, Result<(), Stop>) {
        let (program, control) = (Arc::new(self), trace.control());
        let mut best: Option<(f64, T)> = None;
        let mut search = || {
            check_factorable("the conic method", moves, control)?;
            for attempt in ATTEMPTS {
                let (report, reports) = mpsc::channel();
                let (program, inner) = (program.clone(), control.clone());
                let left = control
                    .iteration_limit()
                    .map(|limit| limit.saturating_sub(trace.iterations));
                let job = move || program.run(attempt, inner.with_iteration_limit(left), report);
                let point = supervise(moves.len(), control, job);
                trace.restart();
                reports
                    .try_iter()
                    .for_each(|(at, residual)| trace.record(|| at, residual));
                if let Some(point) = point? {
                    let (found, reading) = read(&point);
                    log::debug!("{attempt:?} misses by {found:.1e} of what is allowed");
                    if best.as_ref().is_none_or(|best| found < best.0) {
                        best = Some((found, reading));
                    }
                    if found <= 1.0 {
                        break;
                    }
                }
                trace.check()?;
            }
            Ok(())
        };
        let ended = search();
        (best.map(|best| best.1), ended)
    }

    fn run(
        &self,
        attempt: Attempt,
        control: Control,
        report: mpsc::Sender<(Instant, f64)>,
    ) -> Result<Option<Point>, Stop> {
        let (variables, lines) = (self.cost.len(), self.sides.len());
        let entries = self.entries.iter().copied();
        let constraints = by_columns(&Sparse::from_triplets(variables, lines, entries));
        let mut solver = DefaultSolver::new(
            &CscMatrix::zeros((variables, variables)),
            &self.cost,
            &constraints,
            &self.sides,
            &self.cones,
            attempt.settings(lines),
        )
        .map_err(|error| Stop::Stalled(format!("Clarabel refused the program: {error}")))?;
        solver.set_termination_callback(move |info: &DefaultInfo<f64>| {
            let residual = info.res_primal.max(info.res_dual).max(info.gap_rel);
            let heard = report.send((Instant::now(), residual)).is_ok();
            let is_last = control
                .iteration_limit()
                .is_some_and(|left| info.iterations as usize + 1 >= left);
            !heard
                || is_last
                || control
                    .step("conic", info.iterations as usize, Some(residual))
                    .is_err()
        });
        solver.solve();
        let found = solver.solution;
        log::debug!(
            "Clarabel: {} after {} iterations",
            found.status,
            found.iterations
        );
        // Anything larger is a diverging iterate, or a ray.
        let is_sound = found
            .x
            .iter()
            .chain(&found.z)
            .all(|value| value.abs() < 1e12);
        Ok(is_sound.then_some(Point {
            values: found.x,
            multipliers: found.z,
        }))
    }
}

/// The transpose of `matrix`, in Clarabel's type.
fn by_columns(matrix: &Sparse) -> CscMatrix<f64> {
    let widen = |indices: &[u32]| indices.iter().map(|&index| index as usize).collect();
    let (pattern, values) = (matrix.pattern(), matrix.values().to_vec());
    let (starts, indices) = (widen(pattern.starts()), widen(pattern.indices()));
    CscMatrix::new(matrix.cols(), matrix.rows(), starts, indices, values)
}

impl Attempt {
    const fn new(step: f64, switch: f64, refine: bool) -> Self {
        Self {
            step,
            switch,
            refine,
        }
    }

    /// Clarabel's norms are global, so a light state is only right if they are far below the tolerance.
    /// They are set just above their own rounding, which grows with the number of `lines`.
    fn settings(self, lines: usize) -> DefaultSettings<f64> {
        let tolerance = 1e-14 * (lines as f64).sqrt();
        DefaultSettings {
            verbose: false,
            max_step_fraction: self.step,
            min_switch_step_length: self.switch,
            iterative_refinement_enable: self.refine,
            equilibrate_enable: false,
            static_regularization_constant: 1e-12,
            tol_feas: tolerance,
            tol_gap_abs: tolerance,
            tol_gap_rel: tolerance,
            ..DefaultSettings::default()
        }
    }
}
