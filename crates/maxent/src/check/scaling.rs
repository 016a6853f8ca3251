//! The check of a scaling problem.
//!
//! A matrix is the optimum when
//! 1. it meets (6) and (7) at every state: the *residual*;
//! 2. it has the product form on every move that is not forced to zero, and the dual bound U(β) is
//!    then its entropy: the *gap*;
//! 3. a bound on the *error* of every entry is small beside that entry. Without this a light bridge
//!    between heavy states can be wrong at a residual of 10⁻¹³.

use std::borrow::Cow;

use maxchain_feasibility::{Flow, Verdict, check_flow, decide, forced_zeros};
use maxchain_model::Transport;
use maxchain_numerics::components::{Components, UnionFind};
use maxchain_numerics::{Control, Pattern, Sparse, Stop};

use super::repair::repair;
use super::{reversible, rows};
use crate::Assessment;
use crate::settings::{ERROR_FACTOR, IMBALANCE_FACTOR};

/// The logarithm of the least entry that must not be 0.
const LOG_UNDERFLOW: f64 = -700.0;

/// Judges `matrix` as the answer to `transport`, or to the sums of `raised_by` if the weights
/// balance only up to rounding. It fails only if `control` stops a max-flow.
pub fn assess(
    transport: &Transport,
    matrix: &Sparse,
    log_beta: &[f64],
    raised_by: Option<&Flow>,
    tolerance: f64,
    control: &Control,
) -> Result<Assessment, Stop> {
    let malformed = |flaw: &str| Ok(Assessment::malformed(flaw.into()));
    let Some(probabilities) = over_moves(transport.moves(), matrix) else {
        return malformed("the matrix has the wrong shape or uses a forbidden move");
    };
    let mut stopped = None;
    let mut verdict = || match decide(transport, None, control) {
        Verdict::Feasible(feasible) => Some(feasible),
        Verdict::Infeasible(_) => None,
        Verdict::Stopped(why) => stopped.replace(why).and(None),
    };
    let assessment = match raised_by.map(|flow| check_flow(transport, flow.clone())) {
        None => {
            let forced = || {
                verdict()
                    .filter(|found| !found.rounded)
                    .map(|found| found.forced_zeros)
            };
            assess_rows(transport, &probabilities, log_beta, forced, tolerance)
        }
        Some(Err(flaw)) => return malformed(&flaw.to_string()),
        Some(Ok(raised)) if verdict().is_some_and(|needed| needed.rounded) => {
            let (sums, forced) = (raised.raised(transport), || Some(raised.forced_zeros));
            Assessment {
                rounded: true,
                ..assess_rows(&sums, &probabilities, log_beta, forced, tolerance)
            }
        }
        Some(Ok(_)) => {
            Assessment::malformed("the weights were raised, but they balance as they are".into())
        }
    };
    stopped.map_or(Ok(assessment), Err)
}

/// As [`assess`], for one probability on each allowed move.
///
/// Where the matrix does not itself prove the problem feasible, `forced_by_flow` is asked for the
/// forced zeros that a checked flow shows, if there is one.
pub(crate) fn assess_rows(
    transport: &Transport,
    probabilities: &[f64],
    log_beta: &[f64],
    forced_by_flow: impl FnOnce() -> Option<Vec<u32>>,
    tolerance: f64,
) -> Assessment {
    if log_beta.len() != transport.demand().len() || !log_beta.iter().all(|log| log.is_finite()) {
        return Assessment::malformed("log β needs one finite number for each state".into());
    }
    let rows = rows::measure(transport, probabilities, log_beta, tolerance);
    if !rows.are_probabilities {
        return Assessment::malformed("an entry is not a probability".into());
    }
    let (most_error, most_imbalance) = (ERROR_FACTOR * tolerance, IMBALANCE_FACTOR * tolerance);
    let is_full = rows.zeros.is_empty() && transport.supply().least_share() > 0.0;
    let by_symmetry = (rows.beta.as_deref())
        .filter(|_| is_full && transport.is_symmetric())
        .and_then(|beta| reversible::error(transport, beta, 0.1 * most_error));
    let (imbalance, error, forced, is_connected) = if let Some(error) = by_symmetry {
        // The entries are those of β, but for their form and their rows' sums.
        let error = error + 2.0 * (rows.misfit + rows.rounding) + rows.residual;
        (0.0, error, Some(Vec::new()), false)
    } else {
        let repair = repair(transport, probabilities, tolerance);
        let joined = repair.joined.as_ref();
        let proven = joined.map(|joined| match rows.zeros.is_empty() {
            true => Vec::new(),
            false => forced_zeros(transport, joined),
        });
        // A misfit is a change to the kernel, and those along one path add up.
        let nodes = transport.supply().len() + transport.demand().len();
        (
            repair.imbalance,
            repair.error + nodes as f64 * (rows.misfit + f64::EPSILON),
            proven.or_else(forced_by_flow),
            joined.is_some_and(|joined| joins_all_states(transport, joined)),
        )
    };
    let above = |what: &str, value: f64| {
        format!("the {what} is {value:.1e}, above the tolerance of {tolerance:.0e}")
    };
    let flaw = if rows.residual > tolerance {
        Some(above("residual", rows.residual))
    } else if rows.misfit > tolerance {
        Some("the entries are not α(d) β(e), or a row of weight 0 is not uniform".into())
    } else if rows.gap > tolerance {
        Some(above("duality gap", rows.gap))
    } else if imbalance > most_imbalance {
        Some(format!(
            "the flow across a light bridge is out of balance by {imbalance:.1e} of itself"
        ))
    } else if error > most_error {
        Some(format!("an entry may be wrong by {error:.1e} of itself"))
    } else {
        match &forced {
            Some(forced) => misplaced_zero(transport, &rows, log_beta, forced).map(str::to_owned),
            None => Some("the weights are not shown to be feasible".into()),
        }
    };
    Assessment {
        residual: rows.residual,
        gap: rows.gap,
        error,
        entropy: rows.entropy,
        objective: rows.objective,
        log_alpha: rows.log_alpha,
        is_exact: forced.is_some(),
        forced_zeros: forced.map_or(0, |forced| forced.len()),
        is_connected,
        flaw,
        ..Assessment::default()
    }
}

/// Whether the `joined` rows and columns are one group, once each state's row and column are one.
fn joins_all_states(transport: &Transport, joined: &Components) -> bool {
    let (of_rows, of_cols) = joined.of.split_at(transport.moves().rows());
    let mut groups = UnionFind::new(joined.count);
    let joins = of_rows
        .iter()
        .zip(of_cols)
        .filter(|&(&row, &col)| row != col && groups.join(row, col));
    transport.is_stationary() && joins.count() + 1 == joined.count
}

/// The zeros must be the forced moves, and those whose α(d) β(e) underflows.
fn misplaced_zero(
    transport: &Transport,
    rows: &rows::Rows,
    log_beta: &[f64],
    forced: &[u32],
) -> Option<&'static str> {
    let mut forced = forced.iter().peekable();
    for &(row, entry) in &rows.zeros {
        let log_prior = transport
            .kernel()
            .map_or(0.0, |kernel| kernel[entry as usize].ln());
        let log_entry = rows.log_alpha[row as usize]
            + log_prior
            + log_beta[transport.moves().indices()[entry as usize] as usize];
        if forced.next_if_eq(&&entry).is_none() && log_entry > LOG_UNDERFLOW {
            return Some("a move that a feasible chain could use is left at zero");
        }
    }
    forced
        .next()
        .map(|_| "a move that is forced to zero is used")
}

/// The matrix's value on each allowed move, if it has no other.
fn over_moves<'a>(moves: &Pattern, matrix: &'a Sparse) -> Option<Cow<'a, [f64]>> {
    if **matrix.pattern() == *moves {
        return Some(matrix.values().into());
    }
    let mut probabilities = ((matrix.rows(), matrix.cols()) == (moves.rows(), moves.cols()))
        .then(|| vec![0.0; moves.len()])?;
    for (row, col, value) in matrix.triplets().filter(|&(.., value)| value != 0.0) {
        probabilities[moves.find(row as usize, col as usize)?] = value;
    }
    Some(probabilities.into())
}
