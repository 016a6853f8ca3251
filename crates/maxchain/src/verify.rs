//! Rechecks a saved answer against its problem.

use std::fmt::Display;
use std::mem::discriminant;
use std::time::Instant;

use maxchain_model::Chain;
use maxchain_numerics::{Pattern, Sparse};
use serde::Serialize;
use serde_json::Value;

use crate::kinds::prepare;
use crate::{
    Answer, Error, Method, Multipliers, Options, Outcome, Problem, Report, Status, Witness,
};

/// How far a saved figure may be from the one measured now, as a part of it or outright.
const FIGURE_SLACK: f64 = 1e-12;
/// The same for an entry that is derived from the evidence, which differs by rounding alone.
const ENTRY_SLACK: f64 = 1e-12;
/// Entries this small may have underflowed.
const LEAST_ENTRY: f64 = 1e-300;

/// Rechecks `saved` against `problem`, and returns the report as measured now.
///
/// The evidence goes through the checker, the whole answer is rebuilt from it, and the two must
/// agree: the matrix, the multipliers, the Farkas vector and every figure of the report. Only the
/// record of the run (method, iterations, seconds, history) and the prose are taken as they are.
///
/// The tolerance is the default of the method that made the answer, unless `options` sets one.
/// A refusal is [`Error::NotVerified`].
pub fn verify(problem: &Problem, saved: &Answer, options: &Options) -> Result<Report, Error> {
    let (started, claimed) = (Instant::now(), &saved.report);
    if claimed.model != problem.model() {
        let (answered, asked) = (claimed.model, problem.model());
        return Err(refuse(format!(
            "it answers {answered}, but the problem is {asked}"
        )));
    }
    if saved.labels != *problem.labels() {
        return Err(refuse(
            "its states are not the problem's, in the same order",
        ));
    }
    if saved.status() == Status::Stopped {
        return Err(refuse("its run was stopped, so it proves nothing"));
    }
    let method: Method = claimed.method.parse().unwrap_or_default();
    let tolerance = options.tolerance.unwrap_or(method.default_tolerance());
    let found = options.run_on(problem, |control| {
        prepare(problem, control)?.recheck(saved, tolerance)
    })?;
    compare_outcomes(&saved.outcome, &found.outcome)?;
    if saved.derived_weights.is_some() != found.derived_weights.is_some() {
        return Err(refuse("it has derived weights that the problem does not"));
    }
    let mut report = Report {
        method: claimed.method.clone(),
        tolerance: claimed.tolerance,
        iterations: claimed.iterations,
        seconds: claimed.seconds,
        ..found.report
    };
    compare_reports(claimed, &report)?;
    report.tolerance = report.residual.map(|_| tolerance);
    report.seconds = started.elapsed().as_secs_f64();
    Ok(report)
}

pub(crate) fn refuse(flaw: impl Display) -> Error {
    Error::NotVerified(flaw.to_string())
}

/// A stored 0 claims that its move is allowed, so the entries must be the allowed moves exactly.
pub(crate) fn require_moves(matrix: &Sparse, moves: &Pattern) -> Result<(), Error> {
    let flaw = || refuse("its entries are not the problem's allowed moves");
    (**matrix.pattern() == *moves)
        .then_some(())
        .ok_or_else(flaw)
}

/// Whether each pair differs by at most the `part` of the greater, plus `floor`.
pub(crate) fn are_close(a: &[f64], b: &[f64], part: f64, floor: f64) -> bool {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= part * a.abs().max(b.abs()) + floor;
    a.len() == b.len() && a.iter().zip(b).all(is_close)
}

fn are_same_entries(a: &[f64], b: &[f64]) -> bool {
    are_close(a, b, ENTRY_SLACK, LEAST_ENTRY)
}

fn confirm(holds: bool, what: &str) -> Result<(), Error> {
    let flaw = || refuse(format!("{what} from the problem and the evidence"));
    holds.then_some(()).ok_or_else(flaw)
}

fn compare_outcomes(saved: &Outcome, found: &Outcome) -> Result<(), Error> {
    match (saved, found) {
        (
            Outcome::Optimal { chain, multipliers },
            Outcome::Optimal {
                chain: true_chain,
                multipliers: true_multipliers,
            },
        ) => {
            confirm(
                are_same_chains(chain, true_chain),
                "its chain does not follow",
            )?;
            let agree = are_same_multipliers(multipliers, true_multipliers);
            confirm(agree, "its multipliers do not follow")
        }
        (Outcome::Feasible(saved), Outcome::Feasible(found)) => {
            let agree = match (saved, found) {
                (
                    Witness::Flow {
                        forced_zeros: a, ..
                    },
                    Witness::Flow {
                        forced_zeros: b, ..
                    },
                ) => **a == **b,
                _ => discriminant(saved) == discriminant(found),
            };
            confirm(agree, "its witness or forced zeros do not follow")
        }
        (Outcome::Infeasible(saved), Outcome::Infeasible(found)) => {
            let agree = match (saved.farkas.as_deref(), found.farkas.as_deref()) {
                (Some(a), Some(b)) => [(&a.u, &b.u), (&a.v, &b.v), (&a.w, &b.w)]
                    .iter()
                    .all(|(a, b)| are_same_entries(a, b)),
                (a, b) => a == b,
            };
            let agree = agree && saved.potential == found.potential;
            confirm(agree, "its Farkas vector does not follow")
        }
        (_, Outcome::Stopped { why, .. }) => Err(refuse(why)),
        _ => confirm(false, "its verdict does not follow"),
    }
}

fn are_same_chains(a: &Chain, b: &Chain) -> bool {
    fn vectors(chain: &Chain) -> [&[f64]; 4] {
        [
            chain.sparse_part().values(),
            chain.stationary().unwrap_or_default(),
            chain.rank_one().map_or(&[], |term| &term.left),
            chain.rank_one().map_or(&[], |term| &term.right),
        ]
    }
    a.labels() == b.labels()
        && a.hidden() == b.hidden()
        && a.sparse_part().pattern() == b.sparse_part().pattern()
        && std::iter::zip(vectors(a), vectors(b)).all(|(a, b)| are_same_entries(a, b))
}

fn are_same_multipliers(a: &Multipliers, b: &Multipliers) -> bool {
    match (a, b) {
        (
            Multipliers::Scaling {
                log_alpha,
                log_beta,
                raised_by,
            },
            Multipliers::Scaling {
                log_alpha: true_alpha,
                log_beta: true_beta,
                raised_by: true_flow,
            },
        ) => {
            let are_same_logs = |a, b| are_close(a, b, ENTRY_SLACK, ENTRY_SLACK);
            are_same_logs(log_alpha, true_alpha)
                && are_same_logs(log_beta, true_beta)
                && raised_by == true_flow
        }
        _ => a == b,
    }
}

/// Compares every field, so that one added later is checked too.
fn compare_reports(claimed: &Report, found: &Report) -> Result<(), Error> {
    let misses = [claimed.residual, claimed.gap].into_iter().flatten();
    if let Some(tolerance) = claimed.tolerance
        && misses.fold(0.0, f64::max) > tolerance
    {
        return Err(refuse("it does not meet the tolerance that it states"));
    }
    let (claimed, found) = (json(claimed), json(found));
    let mut fields = found.as_object().into_iter().flatten();
    match fields.find(|(name, value)| !are_same_figures(&claimed[name], value)) {
        None => Ok(()),
        Some((name, Value::Array(_) | Value::Object(_))) => {
            confirm(false, &format!("its field {name:?} does not follow"))
        }
        Some((name, value)) => Err(refuse(format!(
            "it gives {name} as {}, but that is {value}",
            claimed[name]
        ))),
    }
}

fn json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("an answer has only string keys")
}

/// The depth is that of a [`Report`], whatever the input.
fn are_same_figures(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| are_same_figures(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.iter().all(|(name, a)| are_same_figures(a, &b[name]))
        }
        _ => match (a.as_f64(), b.as_f64()) {
            (Some(a), Some(b)) => are_close(&[a], &[b], FIGURE_SLACK, FIGURE_SLACK),
            _ => a == b,
        },
    }
}
