//! Rechecks a saved answer against its problem.

use std::mem::discriminant;
use std::time::Instant;

use maxchain_maxent::{ERROR_FACTOR, Settings};
use maxchain_model::Chain;
use serde::Serialize;
use serde_json::Value;

use crate::recheck::{are_close, recheck, refuse};
use crate::{
    Answer, Certificate, Error, Method, Multipliers, Options, Outcome, Problem, Report, Status,
    Witness, whole_chain,
};

/// How far a saved number may be from one that follows from the same evidence by rounding alone.
const ROUNDING: f64 = 1e-12;
/// Entries this small may have underflowed.
const LEAST_ENTRY: f64 = 1e-300;
/// Fields that measure an iterate rather than the optimum. They must meet the tolerance.
const MISSES: [&str; 3] = ["residual", "gap", "error"];
/// Fields that results did not have, or had by other rules, before they had `exact`.
const NEWER: [&str; 5] = ["exact", "objective", "error", "perron_root", "ties"];

/// Rechecks `saved` against `problem`, and returns the report as measured now.
///
/// The evidence goes through the checker, the whole answer is rebuilt from it, and the two must
/// agree: the matrix, the multipliers, the Farkas vector and every figure of the report. Only the
/// record of the run (method, iterations, seconds, history, cross-validation) and the prose are
/// taken as they are.
///
/// The tolerance is 1e-10, or 1e-6 for a result of [`Method::Conic`], unless `options` sets one. The
/// report says which was applied. A refusal is [`Error::NotVerified`].
pub fn verify(problem: &Problem, saved: &Answer, options: &Options) -> Result<Report, Error> {
    let (started, claimed) = (Instant::now(), &saved.report);
    if claimed.model != problem.model() {
        let (answered, asked) = (claimed.model, problem.model());
        return Err(refuse(format!(
            "it answers {answered}, but the problem is {asked}"
        )));
    }
    if saved.labels != *problem.labels() || saved.destinations != *problem.destinations() {
        return Err(refuse(
            "its states are not the problem's, in the same order",
        ));
    }
    if saved.status() == Status::Stopped {
        return Err(refuse("its run was stopped, so it proves nothing"));
    }
    let conic = Method::Conic.default_tolerance();
    let is_conic = claimed.method == Method::Conic.name()
        && claimed.tolerance.is_none_or(|stated| stated > 1e-10);
    let tolerance = options.tolerance.unwrap_or(if is_conic {
        conic
    } else {
        Method::Auto.default_tolerance()
    });
    let found = options.run_on(problem, |control| {
        let (tolerance, control) = (Some(tolerance), control.clone());
        recheck(
            problem,
            saved,
            &Settings {
                tolerance,
                control,
                ..Settings::default()
            },
        )
    })?;
    if let Outcome::Stopped { why, .. } = found.outcome {
        return Err(options
            .control
            .check()
            .map_or_else(Error::Stopped, |()| refuse(why)));
    }
    // A scaled matrix goes through the checker itself. Any other is rebuilt from its multipliers,
    // and the saved one may be as far from that as the two bounds on their errors allow.
    let (is_old, is_rebuilt) = (
        claimed.exact.is_none(),
        evidence(&saved.outcome)
            .is_some_and(|found| !matches!(found.1, Multipliers::Scaling { .. })),
    );
    let most_error = (ERROR_FACTOR * tolerance).min(0.01);
    let errors = claimed.error.unwrap_or(most_error).clamp(0.0, most_error)
        + found.report.error.unwrap_or(0.0);
    let slack = ROUNDING + if is_rebuilt { errors + tolerance } else { 0.0 };
    let is_mixture = is_old && found.report.ties.is_some();
    let is_refined = found
        .history
        .first()
        .is_some_and(|start| start.residual <= 100.0 * tolerance);
    let allowed = Allowance {
        slack,
        is_old,
        is_mixture,
        is_refined,
    };
    compare_outcomes(&saved.outcome, &found.outcome, allowed)?;
    if let Some((chain, _)) = evidence(&saved.outcome).filter(|_| is_rebuilt)
        && let Some(law) = chain.stationary()
    {
        let residual = whole_chain::residual(chain, law);
        // A state's miss is its own residual and that of the rows which lead to it.
        if residual > 4.0 * tolerance {
            return Err(refuse(format!(
                "its chain has a residual of {residual:.1e}, above the tolerance of {tolerance:.0e}"
            )));
        }
    }
    let [visits, true_visits] =
        [&saved.visits, &found.visits].map(|visits| visits.as_deref().unwrap_or_default());
    confirm(
        are_close(visits, true_visits, slack, LEAST_ENTRY),
        "its visits do not follow",
    )?;
    let has_weights = saved.derived_weights.is_some() == found.derived_weights.is_some();
    confirm(has_weights, "its derived weights do not follow")?;
    let mut report = Report {
        method: claimed.method.clone(),
        tolerance: claimed.tolerance,
        iterations: claimed.iterations,
        seconds: claimed.seconds,
        validation: claimed
            .validation
            .clone()
            .filter(|_| claimed.soft.is_some()),
        ..found.report
    };
    compare_reports(claimed, &report, allowed)?;
    report.tolerance = report.residual.map(|_| tolerance);
    report.seconds = started.elapsed().as_secs_f64();
    Ok(report)
}

/// How a saved answer may differ from the one that was rebuilt.
#[derive(Clone, Copy)]
struct Allowance {
    /// As a part of each number.
    slack: f64,
    /// It is from before results had `exact`.
    is_old: bool,
    /// Then, one of several parts that tie exactly could carry all the weight.
    is_mixture: bool,
    /// Its multipliers solve the equations, but the checker needed more digits to bound the error.
    /// They are seldom unique, so it may have ended on others.
    is_refined: bool,
}

fn evidence(outcome: &Outcome) -> Option<(&Chain, &Multipliers)> {
    match outcome {
        Outcome::Optimal { chain, multipliers }
        | Outcome::Feasible(Witness::Optimum { chain, multipliers }) => Some((chain, multipliers)),
        _ => None,
    }
}

fn confirm(holds: bool, what: &str) -> Result<(), Error> {
    let flaw = || refuse(format!("{what} from the problem and the evidence"));
    holds.then_some(()).ok_or_else(flaw)
}

fn compare_outcomes(saved: &Outcome, found: &Outcome, allowed: Allowance) -> Result<(), Error> {
    confirm(
        discriminant(saved) == discriminant(found),
        "its verdict does not follow",
    )?;
    if let Some(((chain, multipliers), (true_chain, true_multipliers))) =
        evidence(saved).zip(evidence(found))
    {
        confirm(
            are_same_chains(chain, true_chain, allowed),
            "its chain does not follow",
        )?;
        // A witness proves feasibility by its chain alone.
        let is_witness = matches!(saved, Outcome::Feasible(_));
        let is_checked = !(allowed.is_old || allowed.is_refined || is_witness)
            || matches!(multipliers, Multipliers::Scaling { .. });
        let agree = !is_checked
            || are_same_multipliers(multipliers, true_multipliers, chain, allowed.slack);
        return confirm(agree, "its multipliers do not follow");
    }
    match (saved, found) {
        (Outcome::Feasible(saved), Outcome::Feasible(found)) => confirm(
            json(saved) == json(found),
            "its witness or forced zeros do not follow",
        ),
        (Outcome::Infeasible(saved), Outcome::Infeasible(found)) => {
            let [claimed, derived] = [saved, found].map(|proof| {
                let farkas = proof.farkas.iter().flat_map(|y| [&y.u[..], &y.v, &y.w]);
                let potential = proof.potential.as_deref().filter(|_| !allowed.is_old);
                farkas.chain(potential).collect::<Vec<_>>()
            });
            let mut pairs = claimed.iter().zip(&derived);
            let agree = claimed.len() == derived.len()
                && pairs.all(|(a, b)| are_close(a, b, ROUNDING, LEAST_ENTRY));
            confirm(agree, "its Farkas vector does not follow")
        }
        _ => confirm(false, "its verdict does not follow"),
    }
}

fn are_same_chains(saved: &Chain, found: &Chain, allowed: Allowance) -> bool {
    fn vectors(chain: &Chain) -> [&[f64]; 4] {
        [
            chain.stationary().unwrap_or_default(),
            chain.sparse_part().values(),
            chain.rank_one().map_or(&[], |term| &term.left),
            chain.rank_one().map_or(&[], |term| &term.right),
        ]
    }
    let close = |a: &[f64], b: &[f64]| are_close(a, b, allowed.slack, LEAST_ENTRY);
    let has_same_entries = saved.sparse_part().pattern() == found.sparse_part().pattern();
    if saved.labels() != found.labels() || saved.hidden() != found.hidden() {
        return false;
    }
    if has_same_entries && std::iter::zip(vectors(saved), vectors(found)).all(|(a, b)| close(a, b))
    {
        return true;
    }
    // An old result may store a block in another form, and fill rows of weight 0 by another rule.
    let [law, true_law] = [saved, found].map(|chain| vectors(chain)[0]);
    let has_same_row = |from: usize| {
        let mut entries = saved.row(from).chain(found.row(from));
        true_law[from] > 0.0
            && entries.all(|(to, _)| close(&[saved.get(from, to)], &[found.get(from, to)]))
    };
    let is_law = || {
        law.len() == true_law.len()
            && close(
                &[maxchain_numerics::compensated_sum(law.iter().copied())],
                &[1.0],
            )
    };
    allowed.is_old
        && (close(law, true_law) || (allowed.is_mixture && is_law()))
        && (0..law.len())
            .filter(|&from| law[from] > 0.0)
            .all(has_same_row)
}

fn are_same_multipliers(
    saved: &Multipliers,
    found: &Multipliers,
    chain: &Chain,
    slack: f64,
) -> bool {
    fn parts(multipliers: &Multipliers) -> ([&[f64]; 2], &[f64], Option<&crate::Flow>) {
        match multipliers {
            Multipliers::Scaling {
                log_alpha,
                raised_by,
                ..
            } => ([log_alpha, &[]], &[], raised_by.as_ref()),
            Multipliers::Values {
                raised_by,
                law,
                means,
                ..
            } => ([&[], means], law, raised_by.as_ref()),
            Multipliers::Perron(_) => ([&[], &[]], &[], None),
        }
    }
    let ((logs, law, flow), (true_logs, true_law, true_flow)) = (parts(saved), parts(found));
    let close = |a: &[f64], b: &[f64]| are_close(a, b, slack, slack);
    discriminant(saved) == discriminant(found)
        && are_same_potentials(&saved.log_beta(), &found.log_beta(), chain, slack)
        && std::iter::zip(logs, true_logs).all(|(a, b)| close(a, b))
        && are_close(law, true_law, slack, LEAST_ENTRY)
        && flow == true_flow
}

/// Each closed class has a free constant, which the checker may choose anew if it needs more digits.
fn are_same_potentials(saved: &[f64], found: &[f64], chain: &Chain, slack: f64) -> bool {
    let (close, law) = (
        |a: &[f64], b: &[f64]| are_close(a, b, slack, slack),
        chain.stationary().unwrap_or_default(),
    );
    if saved.len() != found.len() || saved.len() != law.len() || chain.rank_one().is_some() {
        return close(saved, found);
    }
    let mut used = chain
        .sparse_part()
        .triplets()
        .filter(|&(from, _, value)| value > 0.0 && law[from as usize] > 0.0);
    let rise = |logs: &[f64], from: u32, to: u32| [logs[to as usize] - logs[from as usize]];
    close(saved, found)
        || used.all(|(from, to, _)| close(&rise(saved, from, to), &rise(found, from, to)))
}

/// Compares every field, so that one added later is checked too.
fn compare_reports(claimed: &Report, found: &Report, allowed: Allowance) -> Result<(), Error> {
    // Huge multipliers magnify the gap's own rounding, so it may also be as large as it is found now.
    let rounding = ERROR_FACTOR * found.gap.unwrap_or(0.0);
    let gap = claimed.gap.filter(|gap| !(0.0..=rounding).contains(gap));
    let misses = [
        claimed.residual,
        gap.map(|gap| gap / ERROR_FACTOR),
        claimed.error.map(|error| error / ERROR_FACTOR),
    ];
    if let Some(tolerance) = claimed.tolerance
        && !misses
            .into_iter()
            .flatten()
            .all(|miss| (0.0..=tolerance).contains(&miss))
    {
        return Err(refuse("it does not meet the tolerance that it states"));
    }
    let is_exempt = |name: &str| match (name, &claimed.certificate) {
        ("certificate", Some(Certificate::Drift { .. })) => allowed.is_old,
        ("zero_weight" | "reducible" | "gamma" | "forced_zeros", _) => allowed.is_mixture,
        // A solve may have needed an exact verdict that the check does without.
        ("exact", _) if found.exact == Some(false) => true,
        _ => allowed.is_old && NEWER.contains(&name),
    };
    let (claimed, mut found) = (json(claimed), json(found));
    // So does the search for the nearest that a mean can come.
    if let Some(attainable @ Value::Null) = found.pointer_mut("/certificate/attainable") {
        *attainable = claimed["certificate"]["attainable"].clone();
    }
    let agrees = |name: &str, value: &Value| match MISSES.contains(&name) {
        true => claimed[name].is_null() == value.is_null(),
        false => are_same_figures(&claimed[name], value, allowed.slack),
    };
    let mut fields = found.as_object().into_iter().flatten();
    match fields.find(|(name, value)| !is_exempt(name) && !agrees(name, value)) {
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
fn are_same_figures(a: &Value, b: &Value, slack: f64) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| are_same_figures(a, b, slack))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys())
                && a.iter()
                    .all(|(name, a)| are_same_figures(a, &b[name], slack))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() => {
            are_close(a.as_f64().as_slice(), b.as_f64().as_slice(), slack, slack)
        }
        _ => a == b,
    }
}
