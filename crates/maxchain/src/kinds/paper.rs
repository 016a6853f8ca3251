//! The paper's problem: a labyrinth, on its own or inside a table under H1 and H2.

use maxchain_feasibility::{Side, Test, Verdict, check_flow, check_obstruction, decide_by};
use maxchain_maxent::{self as maxent, Solution, assess, scale};
use maxchain_model::{Chain, Labyrinth, Weights};
use maxchain_numerics::{Control, Sparse, Stop};

use super::{Kind, Reduced};
use crate::verify::{are_close, refuse, require_moves};
use crate::{Answer, Certificate, Error, Method, Multipliers, Options, Outcome, Witness};

/// How far saved weights may be from those derived now. Two such shifts stay within the one part
/// in 10¹² by which a certificate must hold.
const DERIVED_SLACK: f64 = 2.5e-13;

impl Kind for Reduced<'_> {
    fn solve(&self, options: &Options, control: &Control) -> Result<Answer, Error> {
        let tolerance = options.tolerance();
        if let (Some(table), Method::Auto) = (self.open_table(), options.method) {
            return Ok(self.bernoulli(table, tolerance)?.by("bernoulli"));
        }
        let labyrinth = self.labyrinth_for(options.method.name())?;
        let scaled = scale(&labyrinth.transport(), &options.settings(control));
        let mut answer = match scaled.outcome {
            maxent::Outcome::Optimal(solution) => self.completed(solution, None, tolerance)?,
            maxent::Outcome::Conflict(_) => unreachable!("scaling has obstructions"),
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

    fn decide(&self, options: &Options, control: &Control) -> Result<Answer, Error> {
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

    fn recheck(&self, saved: &Answer, tolerance: f64) -> Result<Answer, Error> {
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
                require_moves(&matrix, transport.moves())?;
                let assessment = assess(
                    &transport,
                    &matrix,
                    log_beta,
                    raised_by.as_ref(),
                    tolerance,
                    &Default::default(),
                )
                .map_err(refuse)?;
                if let Some(flaw) = assessment.flaw {
                    return Err(refuse(flaw));
                }
                let solution = Solution {
                    matrix,
                    log_beta: log_beta.clone(),
                    raised_by: raised_by.clone(),
                    law: Vec::new(),
                    mean_multipliers: Vec::new(),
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
}

impl Reduced<'_> {
    fn labyrinth_for(&self, method: &str) -> Result<Labyrinth, Stop> {
        self.labyrinth().map_err(|error| {
            Stop::TooLarge(format!("{method} needs every move written out: {error}"))
        })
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
}
