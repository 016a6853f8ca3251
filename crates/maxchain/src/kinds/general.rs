//! Problems beyond the paper's model: H1 alone, no hypothesis, and soft weights.

use maxchain_maxent::general::{self, Completion, Evidence, General};
use maxchain_model::Chain;
use maxchain_numerics::{Control, Stop, compensated_sum};

use super::Kind;
use crate::report::finite;
use crate::verify::refuse;
use crate::{
    Achieved, Answer, Certificate, Error, Lazy, Method, Multipliers, Options, Outcome, Problem,
    Refutation, Shift, States, Witness,
};

/// How many states a report names as having moved most.
const MOVED_MOST: usize = 5;

pub(super) struct Beyond<'a> {
    pub problem: &'a Problem,
    pub general: General,
}

impl Kind for Beyond<'_> {
    fn solve(&self, options: &Options, control: &Control) -> Result<Answer, Error> {
        let applies = self.general.applies(options.method);
        applies.map_err(Error::Inapplicable)?;
        let solved = self.general.solve(&options.settings(control));
        let mut answer = match solved.outcome {
            general::Outcome::Optimal(completion) => self.completed(completion, None),
            general::Outcome::Infeasible(certificate) => self.infeasible(certificate),
            general::Outcome::Stopped { why, last: None } => Answer::stopped(self.problem, why),
            general::Outcome::Stopped {
                why,
                last: Some(last),
            } => self.completed(last, Some(why)),
        };
        (answer.report.iterations, answer.history) = (solved.iterations, solved.history);
        answer.report.tolerance = Some(solved.tolerance);
        Ok(answer.by(solved.method))
    }

    /// There is no test here that is cheaper than solving.
    fn decide(&self, _: &Options, control: &Control) -> Result<Answer, Error> {
        let options = Options {
            method: Method::Auto,
            ..Options::default()
        };
        Ok(self.as_verdict(self.solve(&options, control)?))
    }

    fn recheck(&self, saved: &Answer, tolerance: f64) -> Result<Answer, Error> {
        match &saved.outcome {
            Outcome::Optimal { chain, multipliers } => self.assessed(chain, multipliers, tolerance),
            Outcome::Feasible(Witness::Optimum { chain, multipliers }) => {
                Ok(self.as_verdict(self.assessed(chain, multipliers, tolerance)?))
            }
            Outcome::Infeasible(Refutation {
                potential: Some(potential),
                ..
            }) => Ok(self.infeasible(self.general.check_certificate(potential).map_err(refuse)?)),
            _ => Err(refuse("its evidence is for another kind of problem")),
        }
    }
}

impl Beyond<'_> {
    fn assessed(
        &self,
        chain: &Chain,
        multipliers: &Multipliers,
        tolerance: f64,
    ) -> Result<Answer, Error> {
        let Multipliers::Values { values, raised_by } = multipliers.clone() else {
            return Err(refuse("its multipliers are for another kind of problem"));
        };
        let hidden = self.problem.table().map_or(&[][..], |table| table.hidden());
        if chain.hidden() != hidden {
            return Err(refuse("its hidden states are not the problem's"));
        }
        let evidence = Evidence { values, raised_by };
        let assessment = self.general.assess(chain, &evidence, tolerance);
        if let Some(flaw) = assessment.flaw {
            return Err(refuse(flaw));
        }
        let completion = Completion {
            chain: chain.clone(),
            evidence,
            assessment,
        };
        Ok(self.completed(completion, None))
    }

    /// The answer of a completion, which is optimal unless there is a reason `why` it stopped.
    fn completed(&self, completion: Completion, why: Option<Stop>) -> Answer {
        let (chain, found) = (completion.chain, completion.assessment);
        let (labels, law) = (
            self.problem.labels(),
            chain.stationary().unwrap_or_default(),
        );
        let shift = |shift: general::Shift| Shift {
            state: labels.get(shift.state as usize).into_owned(),
            wanted: shift.wanted,
            achieved: shift.achieved,
        };
        let achieved = found.divergence.and_then(finite).map(|divergence| {
            let moved = self.general.moved_most(&chain, MOVED_MOST);
            Achieved {
                weights: law.to_vec(),
                divergence,
                moved_most: moved.into_iter().map(shift).collect(),
            }
        });
        let hidden = chain.hidden().iter();
        let gamma = compensated_sum(hidden.filter_map(|&state| law.get(state as usize).copied()));
        let reducible = why.is_none().then(|| chain.is_reducible());
        let Evidence { values, raised_by } = completion.evidence;
        let rounded = raised_by.is_some();
        let multipliers = Multipliers::Values { values, raised_by };
        let mut answer = Answer::new(self.problem, Outcome::of(chain, multipliers, why));
        let report = &mut answer.report;
        [report.entropy_rate, report.residual, report.gap] =
            [found.entropy, found.residual, found.gap].map(finite);
        if report.model.is_table() {
            report.gamma = Some(gamma);
        } else {
            report.set_whole_chain_hidden();
        }
        (report.forced_zeros, report.achieved) = (Some(found.forced_zeros), achieved);
        (report.reducible, report.rounded) = (reducible, rounded);
        report.ties = (found.ties > 0).then_some(found.ties + 1);
        report.zero_weight = States::new(labels, found.unvisited);
        answer
    }

    /// An optimal chain shows that a completion exists.
    fn as_verdict(&self, solved: Answer) -> Answer {
        let Outcome::Optimal { chain, multipliers } = solved.outcome else {
            return solved;
        };
        let witness = Witness::Optimum { chain, multipliers };
        let mut answer = Answer::new(self.problem, Outcome::Feasible(witness));
        let (report, solved) = (&mut answer.report, solved.report);
        (report.method, report.iterations) = (solved.method, solved.iterations);
        (report.residual, report.tolerance) = (solved.residual, solved.tolerance);
        (report.forced_zeros, report.rounded) = (solved.forced_zeros, solved.rounded);
        answer
    }

    fn infeasible(&self, found: general::Certificate) -> Answer {
        let labels = self.problem.labels().clone();
        let certificate = Certificate::Drift {
            too_heavy: States::new(&labels, found.too_heavy.clone()),
            too_light: States::new(&labels, found.too_light.clone()),
            deficit: found.fall,
        };
        let proof = Refutation {
            farkas: None,
            potential: Some(found.potential.clone()),
            explanation: Lazy::new(move || found.explain(&labels)),
        };
        Answer::infeasible(self.problem, certificate, proof)
    }
}
