//! From what was found on a labyrinth to the answer for the whole problem.

use std::sync::Arc;

use maxchain_feasibility::{Feasible, Obstruction, Side};
use maxchain_maxent::Solution;
use maxchain_model::{self as model, Chain, Labyrinth, Reduction};
use maxchain_numerics::{Control, Stop};

use super::whole_chain;
use crate::report::finite;
use crate::{
    Answer, Assume, Certificate, Error, Lazy, Multipliers, Outcome, Problem, Refutation, States,
    Witness,
};

/// A problem, brought down to its labyrinth.
pub(crate) struct Reduced<'a> {
    pub(super) problem: &'a Problem,
    /// `None` for a labyrinth on its own.
    pub(super) table: Option<Reduction>,
    /// `None` where a table allows every hidden move, until a method needs them written out.
    labyrinth: Option<Labyrinth>,
}

impl<'a> Reduced<'a> {
    pub(super) fn alone(problem: &'a Problem, labyrinth: &Labyrinth) -> Self {
        Self {
            problem,
            table: None,
            labyrinth: Some(labyrinth.clone()),
        }
    }

    pub(super) fn within(problem: &'a Problem, table: Reduction) -> Self {
        Self {
            problem,
            labyrinth: table.labyrinth().cloned(),
            table: Some(table),
        }
    }

    /// The labyrinth of a problem that has one, with every move written out.
    pub fn labyrinth_of(problem: &Problem, control: &Control) -> Result<Labyrinth, Error> {
        match (problem.source(), &problem.facts().visits) {
            (model::Source::Graph(graph), model::Visits::Every(weights))
                if problem.model() == crate::Model::Labyrinth =>
            {
                Ok(Labyrinth::new(graph.clone(), weights.clone())?)
            }
            (model::Source::Table(table, Assume::Paper), _) => {
                Ok(table.reduce(control)?.to_labyrinth()?)
            }
            _ => Err(Error::Inapplicable(format!(
                "D·p = b needs fixed weights under the paper's hypotheses, but the problem is {}",
                problem.model()
            ))),
        }
    }

    /// The labyrinth with every move written out.
    pub(super) fn labyrinth(&self) -> Result<Labyrinth, model::Error> {
        match (&self.labyrinth, &self.table) {
            (Some(labyrinth), _) => Ok(labyrinth.clone()),
            (None, table) => table.as_ref().expect("one is set").to_labyrinth(),
        }
    }

    /// The table, if it allows every hidden move.
    pub(super) fn open_table(&self) -> Option<&Reduction> {
        self.table.as_ref().filter(|_| self.labyrinth.is_none())
    }

    /// π_E, if it comes from (4).
    pub(super) fn derived_weights(&self) -> Option<Vec<f64>> {
        let table = self.table.as_ref()?;
        let (partial, law) = (table.partial(), table.stationary());
        let hidden = partial.hidden().iter();
        (!partial.visible().is_empty()).then(|| hidden.map(|&state| law[state as usize]).collect())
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
    pub(super) fn completed(
        &self,
        solution: Solution,
        why: Option<Stop>,
        tolerance: f64,
    ) -> Result<Answer, Error> {
        let found = solution.assessment;
        let chain = match (&self.table, &self.labyrinth) {
            (Some(table), _) => table.assemble(&solution.matrix)?,
            (None, Some(labyrinth)) if found.flaw.is_none() => {
                Chain::from_checked(labyrinth, solution.matrix)?
            }
            (None, _) => Chain::from_parts(self.problem.labels().clone(), solution.matrix, None)?,
        };
        let measured = Measured {
            h_z: found.entropy,
            residual: found.residual,
            gap: found.gap,
            forced_zeros: found.forced_zeros,
            is_connected: found.is_connected,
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
    pub(super) fn bernoulli(&self, table: &Reduction, tolerance: f64) -> Result<Answer, Error> {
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
            is_connected: false,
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
        let reducible = why.is_none().then(|| self.is_reducible(&chain, &measured));
        let mut answer = self.answer(Outcome::of(chain, multipliers, why));
        let report = &mut answer.report;
        [report.h_z, report.h_prime, report.entropy_rate] =
            [measured.h_z, h_prime, h_x].map(finite);
        [report.residual, report.gap] = [measured.residual, measured.gap].map(finite);
        (report.forced_zeros, report.rounded) = (Some(measured.forced_zeros), measured.rounded);
        report.reducible = reducible;
        answer
    }

    fn is_reducible(&self, chain: &Chain, measured: &Measured) -> bool {
        let matrix = chain.sparse_part();
        match (&self.table, &self.labyrinth) {
            (None, Some(labyrinth)) if labyrinth.weights().least_share() > 0.0 => {
                if measured.is_connected {
                    false
                } else if measured.forced_zeros == 0 {
                    !whole_chain::is_irreducible(matrix.pattern(), |_| true)
                } else {
                    let values = matrix.values();
                    !whole_chain::is_irreducible(matrix.pattern(), |entry| values[entry] > 0.0)
                }
            }
            _ => chain.is_reducible(),
        }
    }

    pub(super) fn every_move(&self) -> Answer {
        let mut answer = self.answer(Outcome::Feasible(Witness::EveryMove));
        answer.report.forced_zeros = Some(0);
        answer
    }

    pub(super) fn feasible(&self, labyrinth: Labyrinth, feasible: Feasible) -> Answer {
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

    pub(super) fn infeasible(&self, labyrinth: Labyrinth, obstruction: Obstruction) -> Answer {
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
        let for_vector = Arc::new((obstruction, labyrinth.transport()));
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
    /// Whether the labyrinth is known to be all one class.
    is_connected: bool,
    rounded: bool,
}
