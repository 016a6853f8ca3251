//! The paper's problem: a labyrinth, on its own or inside a table under H1 and H2.

use maxchain_feasibility::{
    Feasible, Obstruction, Side, Test, Verdict, check_flow, check_obstruction, decide_by,
};
use maxchain_maxent::{self as maxent, Solution, assess, scale};
use maxchain_model::{self as model, Chain, Labyrinth, Reduction, Weights};
use maxchain_numerics::{Control, Sparse, Stop};

use super::whole_chain;
use crate::report::finite;
use crate::verify::{are_close, refuse};
use crate::{
    Answer, Certificate, Error, Lazy, Method, Multipliers, Options, Outcome, Problem, Refutation,
    States, Witness,
};

/// How far saved weights may be from those derived now. Two such shifts stay within the one part
/// in 10¹² by which a certificate must hold.
const DERIVED_SLACK: f64 = 2.5e-13;

/// A problem, brought down to its labyrinth.
pub(crate) struct Reduced<'a> {
    problem: &'a Problem,
    /// `None` for a labyrinth on its own.
    table: Option<Reduction>,
    /// `None` where a table allows every hidden move, until a method needs them written out.
    labyrinth: Option<Labyrinth>,
}

impl<'a> Reduced<'a> {
    pub fn new(problem: &'a Problem, control: &Control) -> Result<Self, Error> {
        let (table, labyrinth) = match problem {
            Problem::Partial(partial, _) => {
                let reduction = partial.reduce(control)?;
                let labyrinth = reduction.labyrinth().cloned();
                (Some(reduction), labyrinth)
            }
            Problem::Labyrinth(labyrinth) | Problem::Soft(labyrinth, _) => {
                (None, Some(labyrinth.clone()))
            }
            Problem::Parry(_) => {
                return Err(Error::Usage(
                    "D·p = b needs weights, and --parry has none".into(),
                ));
            }
        };
        Ok(Self {
            problem,
            table,
            labyrinth,
        })
    }

    /// The labyrinth with every move written out.
    pub fn labyrinth(&self) -> Result<Labyrinth, model::Error> {
        match (&self.labyrinth, &self.table) {
            (Some(labyrinth), _) => Ok(labyrinth.clone()),
            (None, table) => table.as_ref().expect("one is set").to_labyrinth(),
        }
    }

    fn labyrinth_for(&self, method: &str) -> Result<Labyrinth, Stop> {
        self.labyrinth().map_err(|error| {
            Stop::TooLarge(format!("{method} needs every move written out: {error}"))
        })
    }

    /// The table, if it allows every hidden move.
    fn open_table(&self) -> Option<&Reduction> {
        self.table.as_ref().filter(|_| self.labyrinth.is_none())
    }

    pub fn solve(&self, options: &Options, control: &Control) -> Result<Answer, Error> {
        let tolerance = options.tolerance();
        if let (Some(table), Method::Auto) = (self.open_table(), options.method) {
            return Ok(self.bernoulli(table, tolerance)?.by("bernoulli"));
        }
        let labyrinth = self.labyrinth_for(options.method.name())?;
        let scaled = scale(&labyrinth.transport(), &options.settings(control));
        let mut answer = match scaled.outcome {
            maxent::Outcome::Optimal(solution) => self.completed(solution, None, tolerance)?,
            maxent::Outcome::Infeasible(obstruction) => self.infeasible(labyrinth, obstruction),
            maxent::Outcome::Stopped { why, last } => {
                // An iterate that is not even finite makes no chain.
                last.and_then(|last| self.completed(last, Some(why.clone()), tolerance).ok())
                    .unwrap_or_else(|| Answer::stopped(self.problem, why))
            }
        };
        (answer.report.iterations, answer.history) = (scaled.iterations, scaled.history);
        Ok(answer.by(scaled.method))
    }

    pub fn decide(&self, options: &Options, control: &Control) -> Result<Answer, Error> {
        let method = options.test.resolved().name();
        if self.open_table().is_some() && options.test.resolved() == Test::Flow {
            return Ok(self.every_move().by(method));
        }
        let labyrinth = self.labyrinth_for(method)?;
        let transport = labyrinth.transport();
        let answer = match decide_by(&transport, options.test, options.backend, control) {
            Verdict::Feasible(feasible) => self.feasible(labyrinth, feasible),
            Verdict::Infeasible(obstruction) => self.infeasible(labyrinth, obstruction),
            Verdict::Stopped(why) => Answer::stopped(self.problem, why),
        };
        Ok(answer.by(method))
    }

    pub fn recheck(&self, saved: &Answer, tolerance: f64) -> Result<Answer, Error> {
        let weights = self.saved_weights(saved)?;
        let labyrinth = || {
            let derived = self.labyrinth()?;
            match &weights {
                Some(weights) => Labyrinth::new(derived.graph().clone(), weights.clone()),
                None => Ok(derived),
            }
        };
        match (&saved.outcome, self.open_table()) {
            (Outcome::Optimal { chain, .. }, Some(table))
                if chain.rank_one().is_some_and(|term| {
                    let hidden = table.partial().hidden();
                    hidden.iter().any(|&state| term.right[state as usize] > 0.0)
                }) =>
            {
                self.bernoulli(table, tolerance)
            }
            (
                Outcome::Optimal {
                    chain,
                    multipliers:
                        Multipliers::Scaling {
                            log_beta,
                            raised_by,
                            ..
                        },
                },
                _,
            ) => {
                let (transport, matrix) = (labyrinth()?.transport(), self.inner(chain));
                let assessment =
                    assess(&transport, &matrix, log_beta, raised_by.as_ref(), tolerance);
                if let Some(flaw) = assessment.flaw {
                    return Err(refuse(flaw));
                }
                let solution = Solution {
                    matrix,
                    log_beta: log_beta.clone(),
                    raised_by: raised_by.clone(),
                    assessment,
                };
                self.completed(solution, None, tolerance)
            }
            (Outcome::Feasible(Witness::EveryMove), Some(_)) => Ok(self.every_move()),
            (Outcome::Feasible(Witness::Flow { flow, .. }), _) => {
                let labyrinth = labyrinth()?;
                let feasible = check_flow(&labyrinth.transport(), flow.clone()).map_err(refuse)?;
                Ok(self.feasible(labyrinth, feasible))
            }
            (Outcome::Infeasible(_), _) => {
                let (side, states) = match &saved.report.certificate {
                    Some(Certificate::Overloaded { overloaded, .. }) => {
                        (Side::Overloaded, overloaded)
                    }
                    Some(Certificate::Starved { starved, .. }) => (Side::Starved, starved),
                    _ => return Err(refuse("it names no overloaded or starved states")),
                };
                let labyrinth = labyrinth()?;
                let states = states.positions(labyrinth.labels()).ok_or_else(|| {
                    refuse("the certificate names a state that is not in the labyrinth")
                })?;
                let obstruction =
                    check_obstruction(&labyrinth.transport(), side, states).map_err(refuse)?;
                Ok(self.infeasible(labyrinth, obstruction))
            }
            _ => Err(refuse("its evidence is for another kind of problem")),
        }
    }

    /// π_E, if it comes from (4).
    fn derived_weights(&self) -> Option<Vec<f64>> {
        let table = self.table.as_ref()?;
        let (partial, law) = (table.partial(), table.stationary());
        let hidden = partial.hidden().iter();
        (!partial.visible().is_empty()).then(|| hidden.map(|&state| law[state as usize]).collect())
    }

    /// Exact evidence holds for the weights that it was made for, and another release may round
    /// the last digit of (4) differently.
    fn saved_weights(&self, saved: &Answer) -> Result<Option<Weights>, Error> {
        match (&saved.derived_weights, self.derived_weights()) {
            (None, None) => Ok(None),
            (Some(saved), Some(derived)) if are_close(saved, &derived, DERIVED_SLACK, 0.0) => {
                Ok(Some(Weights::from_f64(saved)?))
            }
            _ => Err(refuse("its hidden weights are not those that (4) gives")),
        }
    }

    /// P̂ of a whole chain.
    fn inner(&self, chain: &Chain) -> Sparse {
        let Some(table) = &self.table else {
            return chain.sparse_part().clone();
        };
        let (hidden, gamma) = (table.partial().hidden(), table.visible_law().gamma);
        let (moves, mut values) = chain.sparse_part().select(hidden, hidden).into_parts();
        values.iter_mut().for_each(|value| *value /= gamma);
        Sparse::new(moves, values)
    }

    fn answer(&self, outcome: Outcome) -> Answer {
        let mut answer = Answer::new(self.problem, outcome);
        answer.derived_weights = self.derived_weights();
        let report = &mut answer.report;
        report.gamma = Some(
            self.table
                .as_ref()
                .map_or(1.0, |table| table.visible_law().gamma),
        );
        if let Some(labyrinth) = &self.labyrinth
            && let weights = labyrinth.weights()
            && weights.least_share() == 0.0
        {
            let states = 0..weights.len() as u32;
            let unvisited = states.filter(|&state| !weights.is_positive(state as usize));
            report.zero_weight = States::new(labyrinth.labels(), unvisited.collect());
        }
        answer
    }

    /// The answer of a solution, which is optimal unless there is a reason `why` it stopped.
    fn completed(
        &self,
        solution: Solution,
        why: Option<Stop>,
        tolerance: f64,
    ) -> Result<Answer, Error> {
        let found = solution.assessment;
        let chain = match (&self.table, &self.labyrinth) {
            (Some(table), _) => table.assemble(&solution.matrix)?,
            (None, labyrinth) => {
                let labyrinth = labyrinth.as_ref().expect("one is set");
                Chain::from_parts(labyrinth.labels().clone(), solution.matrix, None)?
                    .with_stationary(labyrinth.weights().shares().to_vec())?
            }
        };
        let measured = Measured {
            h_z: found.entropy,
            residual: found.residual,
            gap: found.gap,
            forced_zeros: found.forced_zeros,
            rounded: solution.raised_by.is_some(),
        };
        let multipliers = Multipliers::Scaling {
            log_alpha: found.log_alpha,
            log_beta: solution.log_beta,
            raised_by: solution.raised_by,
        };
        Ok(self.judged(chain, multipliers, measured, why, tolerance))
    }

    /// Theorem 3.1, with no move written out. At β = π̂ the bound U(β) is the entropy of π̂.
    fn bernoulli(&self, table: &Reduction, tolerance: f64) -> Result<Answer, Error> {
        let (chain, h_z) = table.bernoulli()?;
        let shares = table.weights().shares();
        let log = |&share: &f64| if share > 0.0 { share.ln() } else { 0.0 };
        let multipliers = Multipliers::Scaling {
            log_alpha: vec![0.0; shares.len()],
            log_beta: shares.iter().map(log).collect(),
            raised_by: None,
        };
        let measured = Measured {
            h_z,
            residual: 0.0,
            gap: (table.entropies(h_z).h_x - chain.entropy_rate(table.stationary())).abs(),
            forced_zeros: 0,
            rounded: false,
        };
        Ok(self.judged(chain, multipliers, measured, None, tolerance))
    }

    /// Measures the whole chain as well, so that a fault in π_I or in assembly cannot pass.
    fn judged(
        &self,
        chain: Chain,
        multipliers: Multipliers,
        mut measured: Measured,
        mut why: Option<Stop>,
        tolerance: f64,
    ) -> Answer {
        let (mut h_prime, mut h_x) = (measured.h_z, measured.h_z);
        if let Some(table) = &self.table {
            let entropies = table.entropies(measured.h_z);
            (h_prime, h_x) = (entropies.h_prime, entropies.h_x);
            let whole = whole_chain::residual(&chain, table.stationary());
            measured.residual = std::cmp::max_by(measured.residual, whole, f64::total_cmp);
            let worst = std::cmp::max_by(measured.residual, measured.gap, f64::total_cmp);
            if worst.total_cmp(&tolerance).is_gt() {
                why.get_or_insert(Stop::Stalled(format!(
                    "the whole chain is off by {worst:.1e}, above the tolerance of {tolerance:.0e}"
                )));
            }
        }
        let reducible = why
            .is_none()
            .then(|| self.is_reducible(&chain, measured.forced_zeros));
        let mut answer = self.answer(match why {
            None => Outcome::Optimal { chain, multipliers },
            Some(why) => Outcome::Stopped {
                why,
                last: Some(chain),
            },
        });
        let report = &mut answer.report;
        [report.h_z, report.h_prime, report.entropy_rate] =
            [measured.h_z, h_prime, h_x].map(finite);
        [report.residual, report.gap] = [measured.residual, measured.gap].map(finite);
        (report.forced_zeros, report.rounded) = (Some(measured.forced_zeros), measured.rounded);
        report.reducible = reducible;
        answer
    }

    fn is_reducible(&self, chain: &Chain, forced_zeros: usize) -> bool {
        let matrix = chain.sparse_part();
        match (&self.table, &self.labyrinth) {
            (None, Some(labyrinth)) if labyrinth.weights().least_share() > 0.0 => {
                if forced_zeros == 0 {
                    !whole_chain::reaches_all(matrix.pattern(), |_| true)
                } else {
                    let values = matrix.values();
                    !whole_chain::reaches_all(matrix.pattern(), |entry| values[entry] > 0.0)
                }
            }
            _ => chain.is_reducible(),
        }
    }

    fn every_move(&self) -> Answer {
        let mut answer = self.answer(Outcome::Feasible(Witness::EveryMove));
        answer.report.forced_zeros = Some(0);
        answer
    }

    fn feasible(&self, labyrinth: Labyrinth, feasible: Feasible) -> Answer {
        let (count, entries) = (feasible.forced_zeros.len(), feasible.forced_zeros);
        let partial = self.table.as_ref().map(|table| table.partial().clone());
        let forced_zeros = Lazy::new(move || {
            let moves = labyrinth.graph().moves();
            let among_all = |state: usize| match &partial {
                Some(partial) => partial.hidden()[state],
                None => state as u32,
            };
            let ends = |entry: u32| {
                let from = moves.starts().partition_point(|&start| start <= entry) - 1;
                let to = moves.indices()[entry as usize] as usize;
                (among_all(from), among_all(to))
            };
            entries.into_iter().map(ends).collect()
        });
        let flow = feasible.flow;
        let mut answer = self.answer(Outcome::Feasible(Witness::Flow { flow, forced_zeros }));
        (answer.report.forced_zeros, answer.report.rounded) = (Some(count), feasible.rounded);
        answer
    }

    fn infeasible(&self, labyrinth: Labyrinth, obstruction: Obstruction) -> Answer {
        let labels = labyrinth.labels().clone();
        let states = States::new(&labels, obstruction.states.clone());
        let neighbours = States::new(&labels, obstruction.neighbours.clone());
        let (weight, deficit) = (obstruction.weight, obstruction.deficit);
        let certificate = match obstruction.side {
            Side::Overloaded => Certificate::Overloaded {
                overloaded: states,
                successors: neighbours,
                weight,
                deficit,
            },
            Side::Starved => Certificate::Starved {
                starved: states,
                predecessors: neighbours,
                weight,
                deficit,
            },
        };
        let for_vector = std::sync::Arc::new((obstruction, labyrinth.transport()));
        let for_words = for_vector.clone();
        let mut answer = self.answer(Outcome::Infeasible(Refutation {
            explanation: Lazy::new(move || for_words.0.explain(&for_words.1, &labels)),
            farkas: Some(Lazy::new(move || for_vector.0.farkas(&for_vector.1))),
            potential: None,
        }));
        answer.report.certificate = Some(certificate);
        answer
    }
}

/// What a checker found on the labyrinth.
struct Measured {
    h_z: f64,
    residual: f64,
    gap: f64,
    forced_zeros: usize,
    rounded: bool,
}
