//! A graph whose weights are free: the Parry chain.

use maxchain_maxent::parry::{self, Parry};
use maxchain_model::{Chain, Graph};
use maxchain_numerics::Control;

use super::Kind;
use crate::report::finite;
use crate::verify::{refuse, require_moves};
use crate::{
    Answer, Certificate, Error, Lazy, Method, Multipliers, Options, Outcome, Problem, Refutation,
    States, Witness,
};

pub(super) struct FreeWeights<'a> {
    pub problem: &'a Problem,
    pub graph: &'a Graph,
}

impl Kind for FreeWeights<'_> {
    fn solve(&self, options: &Options, control: &Control) -> Result<Answer, Error> {
        if options.method != Method::Auto {
            return Err(Error::Inapplicable(format!(
                "{} does not apply: --parry has one method, the Perron vector",
                options.method
            )));
        }
        let answer = match parry::solve(self.graph, options.tolerance(), control) {
            parry::Outcome::Optimal(parry) => self.completed(parry)?,
            parry::Outcome::NoCycle => self.acyclic(),
            parry::Outcome::Stopped(why) => Answer::stopped(self.problem, why),
        };
        Ok(answer.by("parry"))
    }

    fn decide(&self, _: &Options, _: &Control) -> Result<Answer, Error> {
        Ok(self.verdict().by("cycles"))
    }

    fn recheck(&self, saved: &Answer, tolerance: f64) -> Result<Answer, Error> {
        let Outcome::Optimal { chain, multipliers } = &saved.outcome else {
            return Ok(self.verdict());
        };
        let (Multipliers::Perron(potential), Some(law)) = (multipliers, chain.stationary()) else {
            return Err(refuse("it has no Perron vector, or no stationary law"));
        };
        require_moves(chain.sparse_part(), self.graph.moves())?;
        let assessment = parry::assess(self.graph, chain.sparse_part(), law, potential, tolerance);
        if let Some(flaw) = assessment.flaw {
            return Err(refuse(flaw));
        }
        self.completed(Parry {
            matrix: chain.sparse_part().clone(),
            stationary: law.to_vec(),
            potential: potential.clone(),
            assessment,
        })
    }
}

impl FreeWeights<'_> {
    fn verdict(&self) -> Answer {
        if parry::has_no_cycle(self.graph) {
            self.acyclic()
        } else {
            Answer::new(self.problem, Outcome::Feasible(Witness::Cycle))
        }
    }

    fn completed(&self, parry: Parry) -> Result<Answer, Error> {
        let (labels, found) = (self.problem.labels(), parry.assessment);
        let chain = Chain::from_parts(labels.clone(), parry.matrix, None)?
            .with_stationary(parry.stationary)?;
        let multipliers = Multipliers::Perron(parry.potential);
        let mut answer = Answer::new(self.problem, Outcome::Optimal { chain, multipliers });
        let report = &mut answer.report;
        [report.entropy_rate, report.residual, report.gap] =
            [found.entropy, found.residual, found.gap].map(finite);
        report.set_whole_chain_hidden();
        report.forced_zeros = Some(0);
        report.perron_root = finite(found.upper).map(|upper| [found.lower, upper]);
        report.ties = Some(found.classes.len()).filter(|&classes| classes > 1);
        report.reducible = Some(report.ties.is_some() || !found.left_out.is_empty());
        report.zero_weight = States::new(labels, found.left_out);
        Ok(answer)
    }

    fn acyclic(&self) -> Answer {
        let words = "No path returns to its start, so no stationary chain lives on this graph.";
        let proof = Refutation {
            explanation: Lazy::new(|| words.into()),
            farkas: None,
            potential: None,
        };
        Answer::infeasible(self.problem, Certificate::Acyclic { acyclic: true }, proof)
    }
}
