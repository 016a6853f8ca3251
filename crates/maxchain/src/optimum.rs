//! From a checked solution to the answer, with its figures.

use maxchain_maxent::Solution;
use maxchain_model::{Chain, Reduction};
use maxchain_numerics::{Stop, Wide, compensated_sum, pick};

use crate::prepared::Prepared;
use crate::report::finite;
use crate::{
    Answer, Error, Model, Multipliers, Outcome, Problem, States, Witness, figures, whole_chain,
};

impl Prepared<'_> {
    /// The answer of a solution, which is optimal unless there is a reason `why` it stopped.
    pub fn completed(
        &self,
        mut solution: Solution,
        mut why: Option<Stop>,
        tolerance: f64,
    ) -> Result<Answer, Error> {
        let (problem, presolved) = (self.problem, &self.presolved);
        let restored = presolved.restore(problem, &mut solution)?;
        let (chain, mut found) = (restored.chain, std::mem::take(&mut solution.assessment));
        let table = presolved.reduction().map(|reduction| reduction.0);
        let is_scaled = solution.law.is_empty();
        if problem.table().is_some() && (is_scaled || table.is_some()) {
            found.residual = check_whole(&chain, found.residual, found.gap, tolerance, &mut why);
        }
        let law: Vec<f64>;
        let law = match (chain.stationary(), &restored.visits) {
            (Some(stationary), _) => stationary,
            (None, visits) => {
                let visits = visits.iter().flatten();
                let total = compensated_sum(visits.clone().copied());
                law = visits.map(|visits| visits / total).collect();
                &law
            }
        };
        let mut answer = self.answer(Outcome::Feasible(Witness::Cycle));
        let report = &mut answer.report;
        report.set_entropies(table, restored.entropy);
        if table.is_none() && problem.table().is_some() {
            (report.h_z, report.h_prime) = (None, None);
            report.gamma = Some(compensated_sum(pick(law, chain.hidden())));
        }
        [report.residual, report.gap, report.error] =
            [found.residual, found.gap, found.error].map(finite);
        report.forced_zeros = Some(restored.forced_zeros);
        report.rounded = found.rounded || solution.raised_by.is_some();
        report.exact = Some(found.is_exact);
        report.ties = Some(found.ties).filter(|&ties| ties > 1);
        report.total = restored
            .visits
            .as_ref()
            .map(|visits| compensated_sum(visits.iter().copied()));
        if presolved.plain_transport().is_none() {
            let unvisited = match is_scaled {
                true => (0..law.len() as u32)
                    .filter(|&state| law[state as usize] == 0.0)
                    .collect(),
                false => presolved.states(&found.unvisited),
            };
            report.zero_weight = States::new(problem.labels(), unvisited);
        }
        if why.is_none() && chain.stationary().is_some() {
            let is_whole = problem.graph().is_some() && is_scaled && report.zero_weight.is_empty();
            let (matrix, has_zeros) = (chain.sparse_part(), restored.forced_zeros > 0);
            report.reducible = Some(match is_whole {
                true if found.is_connected => false,
                true if has_zeros => !whole_chain::is_irreducible(matrix.pattern(), |entry| {
                    matrix.values()[entry] > 0.0
                }),
                true => !whole_chain::is_irreducible(matrix.pattern(), |_| true),
                false => chain.is_reducible(),
            });
        }
        figures::measure(problem, &chain, law, &solution.mean_multipliers, report);
        let is_parry = report.model == Model::Parry && !problem.facts().constrains_moves();
        if let Some([lower, upper]) = found.gain.filter(|_| is_parry) {
            let margin = 2.0 * f64::EPSILON;
            report.perron_root = finite(upper.exp())
                .map(|upper| [lower.exp() * (1.0 - margin), upper * (1.0 + margin)]);
        }
        let multipliers = if is_scaled && presolved.plain_transport().is_some() {
            Multipliers::Scaling {
                log_alpha: found.log_alpha,
                log_beta: solution.log_beta,
                raised_by: solution.raised_by,
            }
        } else if is_parry {
            Multipliers::Perron(solution.log_beta.into_iter().map(Wide::exp).collect())
        } else {
            let (values, added) = presolved.spread(solution.log_beta);
            Multipliers::Values {
                values,
                raised_by: solution.raised_by,
                added,
                law: solution.law,
                means: solution
                    .mean_multipliers
                    .iter()
                    .map(|theta| theta.unwrap_or(0.0))
                    .collect(),
            }
        };
        answer.visits = restored.visits;
        Ok(answer.ending(Outcome::of(chain, multipliers, why)))
    }
}

impl Answer {
    /// Theorem 3.1, with no move written out. At β = π̂ the bound U(β) is the entropy of π̂.
    pub(crate) fn bernoulli(
        problem: &Problem,
        table: &Reduction,
        tolerance: f64,
    ) -> Result<Self, Error> {
        let (chain, h_z) = table.bernoulli()?;
        let shares = table.weights().shares();
        let log = |&share: &f64| if share > 0.0 { share.ln() } else { 0.0 };
        let multipliers = Multipliers::Scaling {
            log_alpha: vec![0.0; shares.len()],
            log_beta: shares.iter().map(log).collect(),
            raised_by: None,
        };
        let gap = (table.entropies(h_z).h_x - chain.entropy_rate(table.stationary())).abs();
        let mut why = None;
        let residual = check_whole(&chain, 0.0, gap, tolerance, &mut why);
        let reducible = why.is_none().then(|| chain.is_reducible());
        let mut answer = Self::new(problem, Outcome::of(chain, multipliers, why)).under(table);
        let report = &mut answer.report;
        report.set_entropies(Some(table), h_z);
        report.objective = report.entropy_rate.map(|entropy| 0.0 - entropy);
        [report.residual, report.gap, report.error] =
            [residual, gap, residual.max(4.0 * f64::EPSILON)].map(finite);
        (report.forced_zeros, report.reducible) = (Some(0), reducible);
        Ok(answer.by("bernoulli"))
    }
}

/// The residual of the whole chain as well, so that a fault in π_I or in assembly cannot pass.
fn check_whole(
    chain: &Chain,
    residual: f64,
    gap: f64,
    tolerance: f64,
    why: &mut Option<Stop>,
) -> f64 {
    let whole = whole_chain::residual(chain, chain.stationary().unwrap_or_default());
    let residual = std::cmp::max_by(residual, whole, f64::total_cmp);
    let worst = std::cmp::max_by(residual, gap, f64::total_cmp);
    if worst.total_cmp(&tolerance).is_gt() {
        why.get_or_insert(Stop::Stalled(format!(
            "the whole chain is off by {worst:.1e}, above the tolerance of {tolerance:.0e}"
        )));
    }
    residual
}
