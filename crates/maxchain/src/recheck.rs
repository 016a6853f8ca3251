//! The answer that saved evidence supports. It is built by the same code as a solver's, so that
//! [`verify`](crate::verify) has only to compare the two.

use std::fmt::Display;

use maxchain_feasibility::{
    self as feasibility, Proof, Side, check_conflict, check_flow, check_obstruction, check_witness,
};
use maxchain_maxent::{self as maxent, Claim, Settings, Solution};
use maxchain_model::{Chain, Softness, Weights};

use crate::prepared::{Prepared, Stage, prepare, reduce};
use crate::softness::takes_flat_kernel;
use crate::{Answer, Certificate, Error, Multipliers, Options, Outcome, Problem, Witness};

/// How far saved weights may be from those derived now. Two such shifts stay within the one part
/// in 10¹² by which a certificate must hold.
const DERIVED_SLACK: f64 = 2.5e-13;

pub(crate) fn recheck(
    problem: &Problem,
    saved: &Answer,
    settings: &Settings,
) -> Result<Answer, Error> {
    let (control, tolerance) = (&settings.control, settings.tolerance());
    let takes_closed_form = match &saved.outcome {
        Outcome::Optimal { chain, .. } => chain.rank_one().is_some_and(|term| {
            chain
                .hidden()
                .iter()
                .any(|&state| term.right[state as usize] > 0.0)
        }),
        outcome => matches!(outcome, Outcome::Feasible(Witness::EveryMove)),
    };
    let mut reduction = reduce(problem, control)?;
    // Exact evidence holds for the weights that it was made for, and another release may round the
    // last digit of (4) differently.
    match (
        &saved.derived_weights,
        reduction.as_ref().and_then(|table| table.derived_weights()),
    ) {
        (Some(saved), Some(derived)) if are_close(saved, &derived, DERIVED_SLACK, 0.0) => {
            let weights = Weights::from_f64(saved)?;
            reduction = reduction
                .map(|table| table.with_weights(weights))
                .transpose()?;
        }
        (None, _) => {}
        _ => return Err(refuse("its hidden weights are not those that (4) gives")),
    }
    let mut open = match (
        prepare(problem, reduction, takes_closed_form, control)?,
        &saved.outcome,
    ) {
        (Stage::Open(open), _) => open,
        (Stage::Contradicted(answer), _) => return Ok(answer),
        (Stage::Bernoulli(table), Outcome::Optimal { .. }) => {
            return Answer::bernoulli(problem, &table, tolerance);
        }
        (Stage::Bernoulli(table), _) => return Ok(Answer::every_move(problem, &table)),
    };
    let Some(strength) = saved
        .report
        .soft
        .filter(|_| problem.facts().softness == Softness::Auto)
    else {
        return open.recheck(saved, settings);
    };
    let kernel = saved
        .report
        .flat_kernel
        .filter(|_| takes_flat_kernel(problem));
    if !(strength.is_normal()
        && strength > 0.0
        && kernel.is_none_or(|kernel| kernel > 0.0 && kernel <= 1.0))
    {
        return Err(refuse(
            "it records a choice that cross-validation cannot make",
        ));
    }
    open.presolved.strengthen(strength);
    kernel
        .into_iter()
        .for_each(|kernel| open.presolved.flatten(kernel));
    Ok(open.recheck(saved, settings)?.chosen(strength, kernel))
}

impl Prepared<'_> {
    fn recheck(&self, saved: &Answer, settings: &Settings) -> Result<Answer, Error> {
        let (problem, control) = (self.problem, &settings.control);
        let (plain, general) = (
            self.presolved.plain_transport(),
            self.presolved.constraints(),
        );
        match (&saved.outcome, &saved.report.certificate, plain, general) {
            (Outcome::Optimal { chain, multipliers }, ..) => {
                self.certify(saved, chain, multipliers, settings)
            }
            (Outcome::Feasible(Witness::Optimum { chain, multipliers }), ..) => Ok(self
                .certify(saved, chain, multipliers, settings)?
                .into_verdict(problem)),
            (Outcome::Feasible(Witness::Flow { flow, .. }), _, Some((transport, _)), _) => {
                Ok(self.feasible(check_flow(transport, flow.clone()).map_err(refuse)?))
            }
            (
                Outcome::Feasible(witness @ (Witness::Cycle | Witness::Circulation(_))),
                _,
                None,
                Some(constraints),
            ) => {
                let witness = match witness {
                    Witness::Circulation(flow) => feasibility::Witness::Flow(flow.clone()),
                    _ => feasibility::Witness::EndComponent,
                };
                let rounded = check_witness(constraints, &witness).map_err(refuse)?;
                Ok(self.witnessed(witness, rounded))
            }
            (Outcome::Infeasible(_), Some(Certificate::Acyclic { .. }), ..) => {
                self.decide(&Options::default(), control)
            }
            (Outcome::Infeasible(_), Some(certificate), Some((transport, graph)), _) => {
                let (side, states) = match certificate {
                    Certificate::Overloaded { overloaded, .. } => {
                        (Side::Overloaded, overloaded.positions(graph.labels()))
                    }
                    Certificate::Starved { starved, .. } => {
                        (Side::Starved, starved.positions(graph.destinations()))
                    }
                    _ => return Err(refuse("it names no overloaded or starved states")),
                };
                let states = states.ok_or_else(|| {
                    refuse("the certificate names a state that is not in the labyrinth")
                })?;
                Ok(self.obstructed(check_obstruction(transport, side, states).map_err(refuse)?))
            }
            (Outcome::Infeasible(refutation), _, _, Some(constraints)) => {
                let proof = match (&refutation.potential, saved.report.exact) {
                    (Some(potential), None) => {
                        Proof::from_f64(&self.presolved.gather(potential), &[])
                    }
                    _ => refutation.proof.clone(),
                };
                let proof = proof.ok_or_else(|| refuse("it has no proof"))?;
                Ok(self.conflicting(check_conflict(constraints, &proof).map_err(refuse)?))
            }
            _ => Err(refuse("its evidence is for another kind of problem")),
        }
    }

    /// The optimum, if the checker accepts what was saved of it.
    fn certify(
        &self,
        saved: &Answer,
        chain: &Chain,
        multipliers: &Multipliers,
        settings: &Settings,
    ) -> Result<Answer, Error> {
        let presolved = &self.presolved;
        if chain.labels() != self.problem.labels()
            || chain.destinations() != self.problem.destinations()
        {
            return Err(refuse("its chain has other states than the problem"));
        }
        let log_beta = presolved.gather(&multipliers.log_beta());
        let (raised_by, law) = match multipliers {
            Multipliers::Scaling { raised_by, .. } => (raised_by.clone(), Vec::new()),
            Multipliers::Values { raised_by, law, .. } => (raised_by.clone(), law.clone()),
            Multipliers::Perron(_) => (None, chain.stationary().unwrap_or_default().to_vec()),
        };
        let tolerance = settings.tolerance();
        if saved.report.exact.is_none() && presolved.plain_transport().is_none() {
            // Before results bounded their error, their multipliers proved too little to rest on.
            let warm_start =
                Some(multipliers.log_beta()).filter(|logs| logs.iter().all(|log| log.is_finite()));
            return self.solve(Settings {
                tolerance: None,
                warm_start,
                ..settings.clone()
            });
        }
        if let Some(transport) = presolved.transport().filter(|_| law.is_empty()) {
            if raised_by.is_some() && presolved.plain_transport().is_none() {
                return Err(refuse(
                    "its sums were rounded, which known entries do not allow",
                ));
            }
            let matrix = presolved.transport_matrix(chain);
            let matrix =
                matrix.ok_or_else(|| refuse("its entries are not the problem's allowed moves"))?;
            let assessment = maxent::assess(
                transport,
                &matrix,
                &log_beta,
                raised_by.as_ref(),
                tolerance,
                &settings.control,
            )?;
            if let Some(flaw) = assessment.flaw {
                return Err(refuse(flaw));
            }
            let mean_multipliers = Vec::new();
            let solution = Solution {
                matrix,
                log_beta,
                raised_by,
                law,
                mean_multipliers,
                assessment,
            };
            return self.completed(solution, None, tolerance);
        }
        let fits =
            |all: &&maxchain_model::Constraints| [log_beta.len(), law.len()] == [all.states(); 2];
        let constraints = presolved.constraints().filter(fits);
        let constraints =
            constraints.ok_or_else(|| refuse("its multipliers are for another kind of problem"))?;
        let mean_multipliers = match multipliers {
            Multipliers::Values { means, .. } if means.len() == constraints.means.len() => {
                means.clone()
            }
            _ => vec![0.0; constraints.means.len()],
        };
        let claim = Claim {
            log_beta,
            law,
            mean_multipliers,
        };
        self.conclude(maxent::certify(constraints, &claim, settings), tolerance)
    }
}

pub(crate) fn refuse(flaw: impl Display) -> Error {
    Error::NotVerified(flaw.to_string())
}

/// Whether each pair differs by at most the `part` of the greater, plus `floor`.
pub(crate) fn are_close(a: &[f64], b: &[f64], part: f64, floor: f64) -> bool {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= part * a.abs().max(b.abs()) + floor;
    a.len() == b.len() && a.iter().zip(b).all(is_close)
}
