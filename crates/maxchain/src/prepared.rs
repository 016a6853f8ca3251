//! The one path from a problem to its answer: presolve, solve or decide, and the way back.

use maxchain_feasibility::{Decision, Test, Verdict, decide_by, decide_constraints_by};
use maxchain_maxent::presolve::{Hypotheses, Presolved, presolve};
use maxchain_maxent::{self as maxent, Settings, Solved};
use maxchain_model::{self as model, Constraints, Reduction, Source, Target};
use maxchain_numerics::{Control, Stop};

use crate::{Answer, Assume, Error, Method, Options, Outcome, Problem, Setting, Witness};

/// A problem that is ready for the solvers.
pub(crate) struct Prepared<'a> {
    pub problem: &'a Problem,
    pub presolved: Presolved,
}

/// A problem, once its hypotheses are checked.
#[expect(clippy::large_enum_variant, reason = "there is one for each call")]
pub(crate) enum Stage<'a> {
    /// A solver has work to do.
    Open(Prepared<'a>),
    /// Under the paper's hypotheses every hidden move is allowed, so Theorem 3.1 is the answer.
    Bernoulli(Reduction),
    /// Two facts rule each other out.
    Contradicted(Answer),
}

/// The paper's reduction, if the problem is a table under its hypotheses.
pub(crate) fn reduce(problem: &Problem, control: &Control) -> Result<Option<Reduction>, Error> {
    problem.check()?;
    control.check()?;
    match problem.source() {
        Source::Table(table, Assume::Paper) => Ok(Some(table.reduce(control)?)),
        _ => Ok(None),
    }
}

/// Presolves. If the caller `takes_closed_form`, an open labyrinth is not written out.
pub(crate) fn prepare<'a>(
    problem: &'a Problem,
    reduction: Option<Reduction>,
    takes_closed_form: bool,
    control: &Control,
) -> Result<Stage<'a>, Error> {
    let is_plain = !problem.facts().constrains_moves() && !problem.has_prior();
    match reduction {
        Some(table) if takes_closed_form && is_plain && table.labyrinth().is_none() => {
            Ok(Stage::Bernoulli(table))
        }
        reduction => match presolve(problem, reduction, control) {
            Ok(presolved) => Ok(Stage::Open(Prepared { problem, presolved })),
            Err(model::Error::Contradiction(words)) => {
                Ok(Stage::Contradicted(Answer::contradicted(problem, words)))
            }
            Err(error @ model::Error::TooLarge { .. }) if !takes_closed_form && is_plain => Err(
                Stop::TooLarge(format!("this method needs every move written out: {error}")).into(),
            ),
            Err(error) => Err(error.into()),
        },
    }
}

impl Prepared<'_> {
    /// The general form, of a problem that is not a plain transport problem.
    pub fn constraints(&self) -> &Constraints {
        let constraints = self.presolved.constraints();
        constraints.expect("only a plain transport problem has none")
    }

    pub fn solve(&self, mut settings: Settings) -> Result<Answer, Error> {
        let presolved = &self.presolved;
        settings.warm_start = settings.warm_start.map(|logs| presolved.gather(&logs));
        let tolerance = settings.tolerance();
        if let Some(transport) = presolved.transport() {
            settings
                .warm_start
                .iter_mut()
                .for_each(|logs| logs.truncate(transport.demand().len()));
            let solved = maxent::scale(transport, &settings);
            // Beside known entries, an overloaded set does not say which facts are at fault, and
            // rounding a column's sum could hide a light entry that contradicts the weights.
            let is_settled = match &solved.outcome {
                maxent::Outcome::Optimal(found) => found.raised_by.is_none(),
                outcome => matches!(outcome, maxent::Outcome::Stopped { .. }),
            };
            if is_settled || presolved.plain_transport().is_some() {
                return self.conclude(solved, tolerance);
            }
        }
        let constraints = self.constraints();
        if settings.method == Method::AlphaBeta {
            let is_hard = |target: &Target| matches!(target, Target::Hard(_));
            let is_scaling = presolved.transport().is_some()
                || (constraints.targets.iter().all(is_hard)
                    && !self.problem.facts().constrains_moves());
            if !is_scaling {
                return Err(Error::Inapplicable(format!(
                    "alpha-beta does not apply: (8) and (9) need every stationary weight to be fixed and no bound or mean, and the problem is {}; use {}",
                    self.problem.model(),
                    Setting::Method("auto")
                )));
            }
            settings.method = Method::Auto;
        }
        self.conclude(maxent::solve(constraints, &settings), tolerance)
    }

    /// The exact verdict where there is one, and otherwise the optimum as the witness.
    pub fn decide(&self, options: &Options, control: &Control) -> Result<Answer, Error> {
        let (test, backend) = (options.test, options.backend);
        let answer = if let Some((transport, _)) = self.presolved.plain_transport() {
            match decide_by(transport, test, backend, control) {
                Verdict::Feasible(feasible) => self.feasible(feasible),
                Verdict::Infeasible(obstruction) => self.obstructed(obstruction),
                Verdict::Stopped(why) => Answer::stopped(self.problem, why),
            }
        } else {
            match decide_constraints_by(self.constraints(), test, backend, control) {
                // Only a solve shows whether the flow that meets the means can reach a count.
                Decision::Feasible(_)
                    if test.resolved() == Test::Flow && self.has_only_soft_counts_and_means() =>
                {
                    return self.decide_by_solving(control);
                }
                Decision::Feasible(face) => self.witnessed(face.witness, face.rounded),
                Decision::Infeasible(conflict) => self.conflicting(conflict),
                Decision::Stopped(why) => Answer::stopped(self.problem, why),
                Decision::Open(_) if test.resolved() != Test::Flow => {
                    let why = format!("{} reached no exact verdict", test.name());
                    Answer::stopped(self.problem, Stop::Stalled(why))
                }
                Decision::Open(_) => return self.decide_by_solving(control),
            }
        };
        Ok(answer.by(test.resolved().name()))
    }

    fn decide_by_solving(&self, control: &Control) -> Result<Answer, Error> {
        Ok(self
            .solve(Options::default().settings(control))?
            .into_verdict(self.problem))
    }

    fn has_only_soft_counts_and_means(&self) -> bool {
        let constraints = self.constraints();
        let is_hard =
            |target: &Target| matches!(target, Target::Hard(value) if value.sign().is_gt());
        constraints.total.is_none()
            && !constraints.means.is_empty()
            && !constraints.targets.iter().any(is_hard)
    }

    /// The answer of what a solver or the checker found.
    pub fn conclude(&self, solved: Solved, tolerance: f64) -> Result<Answer, Error> {
        let mut answer = match solved.outcome {
            maxent::Outcome::Optimal(solution) => self.completed(solution, None, tolerance)?,
            maxent::Outcome::Infeasible(obstruction) => self.obstructed(obstruction),
            maxent::Outcome::Conflict(conflict) => self.conflicting(conflict),
            // An iterate that is not even finite makes no chain.
            maxent::Outcome::Stopped { why, last } => last
                .and_then(|last| self.completed(last, Some(why.clone()), tolerance).ok())
                .unwrap_or_else(|| Answer::stopped(self.problem, why)),
        };
        (answer.report.iterations, answer.history) = (solved.iterations, solved.history);
        Ok(answer.by(solved.method))
    }

    /// An answer with what the presolve derived.
    pub fn answer(&self, outcome: Outcome) -> Answer {
        let mut answer = Answer::new(self.problem, outcome);
        let report = &mut answer.report;
        report.unreached = crate::States::new(&answer.labels, self.presolved.unreached().to_vec());
        if let Some((transport, graph)) = self.presolved.plain_transport() {
            let weights = transport.supply();
            report.gamma = Some(1.0);
            if weights.least_share() == 0.0 {
                let states = 0..weights.len() as u32;
                let unvisited = states.filter(|&state| !weights.is_positive(state as usize));
                report.zero_weight = crate::States::new(graph.labels(), unvisited.collect());
            }
        }
        match self.presolved.reduction() {
            Some((table, _)) => answer.under(table),
            None => answer,
        }
    }
}

impl Answer {
    /// An optimal chain shows that a completion exists.
    pub(crate) fn into_verdict(self, problem: &Problem) -> Self {
        let Outcome::Optimal { chain, multipliers } = self.outcome else {
            return self;
        };
        let witness = Witness::Optimum { chain, multipliers };
        let mut answer = Self::new(problem, Outcome::Feasible(witness));
        let (report, solved) = (&mut answer.report, self.report);
        (report.method, report.iterations) = (solved.method, solved.iterations);
        (report.residual, report.error) = (solved.residual, solved.error);
        (report.tolerance, report.exact) = (Some(Method::Auto.default_tolerance()), solved.exact);
        (report.forced_zeros, report.rounded) = (solved.forced_zeros, solved.rounded);
        answer
    }
}
