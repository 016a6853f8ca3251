//! Whether an answer is the right one.

use dashu_ratio::RBig;
use maxchain::{Answer, Options, Problem, Status, feasibility, solve, verify};

use super::case::Case;
use super::draw::Family;
use super::program::Program;
use super::{barrier, perron};
use crate::ensure;

/// How far an entry or a weight may be off, beside its own size.
const ACCURACY: f64 = 1e-6;
/// The flow that the rounding of derived weights can move.
const DERIVED_ROUNDING: f64 = 1e-14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// Every entry and weight is right.
    Optimal,
    /// The same, but some flows are below what the reference resolves, and only known to be tiny.
    Faint,
    /// Every entry is right. Separate parts tie under a mean, so the weights are not unique.
    Tied,
    Infeasible,
    /// Infeasible by less than rounding, and solved as the report says.
    Rounded,
    /// The verdict is right, and the reference did not find the optimum.
    Unsettled,
    Stopped,
    Wrong,
}

/// The optimal flows, in the unit of the program.
struct Optimum {
    flows: Vec<f64>,
    /// Where the flow is only an upper bound.
    is_faint: Vec<bool>,
    is_tied: bool,
    unit: f64,
}

/// What the product made of a case, or why it stopped or is wrong.
pub fn judge(case: &Case, family: Family) -> Result<Finding, (Finding, String)> {
    let wrong = |fault: String| (Finding::Wrong, fault);
    let problem = case
        .problem()
        .map_err(|error| wrong(format!("refused: {error}")))?;
    let options = Options::default().with_seconds(5.0).unwrap();
    let answers = [
        ("solve", solve(&problem, &options)),
        ("feasibility", feasibility(&problem, &options)),
    ];
    let mut program = Program::new(case, &RBig::ZERO);
    let interior = match family {
        Family::NearTies => Some(Vec::new()),
        _ => program.interior(),
    };
    let mut judged = Vec::new();
    for (call, answer) in answers {
        let answer = answer.map_err(|error| wrong(format!("{call} failed: {error}")))?;
        let is_solved = answer.status() != Status::Infeasible;
        let finding = match (answer.status(), &interior) {
            (Status::Stopped, _) => {
                let why = answer.report().reason.as_deref().unwrap_or_default();
                judged.push(Err((Finding::Stopped, format!("{call}: {why}"))));
                continue;
            }
            _ if answer.report().rounded && has_rounded_row(case) => Ok(Finding::Rounded),
            (_, None) if is_solved => judge_rounded(case, &answer),
            (_, None) => Ok(Finding::Infeasible),
            (Status::Infeasible, Some(_)) => Err(format!(
                "called infeasible: {:?}",
                answer.report().certificate
            )),
            (Status::Optimal, Some(interior)) => match family {
                Family::NearTies => perron::optimum(case).map(Optimum::exact),
                _ => Optimum::by_barrier(&program, interior),
            }
            .map_or(Ok(Finding::Unsettled), |optimum| {
                optimum.judge(case, &answer)
            }),
            _ => Ok(Finding::Optimal),
        };
        let finding = finding.and_then(|finding| verifies(&problem, &answer).and(Ok(finding)));
        judged.push(Ok(
            finding.map_err(|fault| wrong(format!("{call}: {fault}")))?
        ));
    }
    Ok(judged.into_iter().collect::<Result<Vec<_>, _>>()?[0])
}

fn judge_rounded(case: &Case, answer: &Answer) -> Result<Finding, String> {
    let leeway = RBig::from_parts(1.into(), 100_000_000_000u64.into());
    let is_near = Program::new(case, &leeway).interior().is_some();
    ensure(is_near, "called feasible, and is not even up to rounding")?;
    ensure(
        answer.report().rounded,
        "feasible only up to rounding, and does not say so",
    )?;
    Ok(Finding::Rounded)
}

/// Whether the bounds of some moves out of one state miss a sum of 1 by no more than rounding. They
/// are then taken to meet it, as five floors of 0.2 are meant to.
fn has_rounded_row(case: &Case) -> bool {
    let rounding = RBig::from_parts(1.into(), 1_000_000_000_000u64.into());
    let is_rounding = |miss: RBig| miss > RBig::ZERO && miss <= rounding;
    (0..case.states).any(|state| {
        let (mut least, mut greatest) = (RBig::ZERO, vec![RBig::ZERO]);
        for step in case.moves.iter().filter(|step| step.from == state) {
            let [low, high] = step.bounds.clone().unwrap_or([RBig::ZERO, RBig::ONE]);
            let low = low.max(case.floor.clone().unwrap_or_default());
            let [low, high] = step.known.clone().map_or([low, high], |x| [x.clone(), x]);
            least += low;
            greatest.extend(Vec::from_iter(greatest.iter().map(|sum| sum + &high)));
        }
        is_rounding(least - RBig::ONE) || greatest.iter().any(|sum| is_rounding(RBig::ONE - sum))
    })
}

fn verifies(problem: &Problem, answer: &Answer) -> Result<(), String> {
    let saved = serde_json::to_string(answer).and_then(|text| serde_json::from_str(&text));
    let saved: Answer = saved.map_err(|error| format!("its JSON does not read back: {error}"))?;
    let report = verify(problem, &saved, &Options::default());
    report
        .map(drop)
        .map_err(|error| format!("verify refuses it: {error}"))
}

impl Optimum {
    fn exact(flows: Vec<f64>) -> Self {
        Self {
            is_faint: vec![false; flows.len()],
            is_tied: false,
            unit: 1.0,
            flows,
        }
    }

    fn by_barrier(program: &Program, interior: &[RBig]) -> Option<Self> {
        let [earlier, mut flows] = barrier::optimum(program, interior)?;
        let differs = |(a, b): (&f64, &f64)| (a - b).abs() > 1e-8 * b;
        let is_faint: Vec<bool> = earlier.iter().zip(&flows).map(differs).collect();
        let is_clear = |at: usize| flows[at] > 0.0 && !is_faint[at];
        let is_tiny = |at: usize| !is_faint[at] || flows[at] < 1e-20;
        let parts = program.parts(is_clear);
        // Across a faint bridge it is the barrier, not the objective, that shares out the weight.
        let possible = program.parts(|at| flows[at] > 0.0);
        let used = possible
            .iter()
            .filter(|part| part.iter().any(|&at| is_clear(at)));
        (used.count() == parts.len() && (0..flows.len()).all(is_tiny)).then_some(())?;
        // Parts that are free to keep weight tie exactly, and share it equally.
        let (tied, has_means) = (
            program.without_target(parts),
            !program.case.means.is_empty(),
        );
        let weights: Vec<f64> = tied
            .iter()
            .map(|part| part.iter().map(|&at| flows[at]).sum())
            .collect();
        let share = weights.iter().sum::<f64>() / tied.len() as f64;
        for (part, weight) in tied.iter().zip(weights).filter(|_| !has_means) {
            part.iter().for_each(|&at| flows[at] *= share / weight);
        }
        Some(Self {
            flows,
            is_faint,
            is_tied: has_means && tied.len() > 1,
            unit: program.unit.to_f64().value(),
        })
    }

    fn judge(&self, case: &Case, answer: &Answer) -> Result<Finding, String> {
        let (chain, visits) = answer
            .chain()
            .zip(answer.visits())
            .ok_or("it has no chain")?;
        let slack = if case.derived.is_empty() {
            0.0
        } else {
            DERIVED_ROUNDING
        };
        let total: f64 = visits.iter().sum();
        let mut finding = Finding::Optimal;
        for (state, &found) in visits.iter().enumerate() {
            let (row, weight) = (case.leaving(state), found / self.unit);
            let is_kept =
                |law: &[f64]| (law[state] - found / total).abs() <= 1e-9 * law[state] + 1e-300;
            ensure(
                chain.stationary().is_none_or(is_kept),
                "its law is not its visits",
            )?;
            let is_allowed =
                |(to, entry)| entry == 0.0 || row.iter().any(|&at| case.moves[at].to == to);
            ensure(
                chain.row(state).all(is_allowed),
                "it makes a move that is not allowed",
            )?;
            let right: f64 = row.iter().map(|&at| self.flows[at]).sum();
            let is_visited = row
                .iter()
                .any(|&at| self.flows[at] > 0.0 && !self.is_faint[at]);
            if is_visited && (weight - right).abs() > ACCURACY * right + slack {
                ensure(
                    self.is_tied,
                    &format!("state {state} has {weight:e}, not {right:e}"),
                )?;
                finding = Finding::Tied;
            }
            for &at in &row {
                let (to, flow) = (case.moves[at].to, self.flows[at]);
                let entry = chain.get(state, to);
                if self.is_faint[at] || !is_visited {
                    let found = weight * entry;
                    let fault = format!("{state}>{to} carries {found:e}, not at most {flow:e}");
                    ensure(found <= 1e3 * flow + slack, &fault)?;
                    if found > 0.0 {
                        finding = finding.max(Finding::Faint);
                    }
                } else if weight > 0.0 {
                    let fault = format!("{state}>{to} is {entry:e}, not {:e}", flow / right);
                    ensure(
                        (entry * right - flow).abs() <= ACCURACY * flow + slack,
                        &fault,
                    )?;
                }
            }
        }
        if finding == Finding::Tied {
            self.judge_tie(case, answer)?;
        }
        Ok(finding)
    }

    /// Any weights will do that meet the means and cost no more.
    fn judge_tie(&self, case: &Case, answer: &Answer) -> Result<(), String> {
        let matrix = answer.flows().unwrap().map_err(|error| error.to_string())?;
        let found = Vec::from_iter(case.moves.iter().map(|step| matrix.get(step.from, step.to)));
        let kernel = Program::new(case, &RBig::ZERO).kernel();
        let objective = |flows: &[f64]| -> f64 {
            let term = |at: usize| {
                let visits: f64 = case
                    .leaving(case.moves[at].from)
                    .iter()
                    .map(|&at| flows[at])
                    .sum();
                flows[at] * (flows[at] / visits / kernel[at].to_f64().value()).ln()
            };
            (0..flows.len())
                .filter(|&at| flows[at] > 0.0)
                .map(term)
                .sum()
        };
        let (reached, least) = (objective(&found), objective(&self.flows));
        ensure(
            (reached - least).abs() < 1e-9,
            &format!("its objective is {reached}, not {least}"),
        )?;
        for mean in &case.means {
            let excess = |(cost, flow): (&RBig, &f64)| (cost - &mean.value).to_f64().value() * flow;
            let excess: f64 = mean.costs.iter().zip(&found).map(excess).sum();
            let miss = match mean.relation {
                maxchain::Relation::AtMost => excess,
                maxchain::Relation::AtLeast => -excess,
                maxchain::Relation::Equal => excess.abs(),
            };
            ensure(miss < 1e-7, &format!("it misses a mean by {miss:e}"))?;
        }
        Ok(())
    }
}
