//! The one check that sets a status. It calls no solver and believes nothing that one says.
//!
//! A matrix is the optimum when
//! 1. it meets (6) and (7) at every state: the *residual*;
//! 2. it has the product form on every move that is not forced to zero, and the dual bound U(β) is
//!    then its entropy: the *gap*;
//! 3. the flow across every cut balances to within a small part of *that* flow: the *imbalance*.
//!    Without this a light bridge between heavy states can be wrong at a residual of 10⁻¹³.

mod balance;
mod rows;

use std::borrow::Cow;

use maxchain_feasibility::{Flow, Verdict, check_flow, decide, forced_zeros};
use maxchain_model::Transport;
use maxchain_numerics::components::{Components, UnionFind};
use maxchain_numerics::{Control, Pattern, Sparse};

use crate::Assessment;

pub(crate) use balance::relative_changes;

/// An imbalance may be this many tolerances. It sums the misses of many states against one move.
pub(crate) const IMBALANCE_FACTOR: f64 = 100.0;
/// The logarithm of the least entry that must not be 0.
const LOG_UNDERFLOW: f64 = -700.0;

/// Judges `matrix` as the answer to `transport`, or to the sums of `raised_by` if the weights
/// balance only up to rounding.
pub fn assess(
    transport: &Transport,
    matrix: &Sparse,
    log_beta: &[f64],
    raised_by: Option<&Flow>,
    tolerance: f64,
) -> Assessment {
    let Some(shares) = over_moves(transport.moves(), matrix) else {
        return Assessment::malformed(
            "the matrix has the wrong shape or uses a forbidden move".into(),
        );
    };
    let Some(flow) = raised_by else {
        return assess_rows(transport, &shares, log_beta, Zeros::Unknown, tolerance);
    };
    match (
        check_flow(transport, flow.clone()),
        decide(transport, None, &Control::default()),
    ) {
        (Err(flaw), _) => Assessment::malformed(flaw.to_string()),
        (Ok(raised), Verdict::Feasible(needed)) if needed.rounded => assess_rows(
            &raised.raised(transport),
            &shares,
            log_beta,
            Zeros::Known(&raised.forced_zeros),
            tolerance,
        ),
        _ => Assessment::malformed("the weights were raised, but they balance as they are".into()),
    }
}

/// What is known about the moves forced to zero.
#[derive(Clone, Copy)]
pub(crate) enum Zeros<'a> {
    /// A checked flow has shown that these are they.
    Known(&'a [u32]),
    /// The matrix must itself prove the problem feasible.
    ToProve,
    /// As `ToProve`, but a max-flow may settle what the matrix leaves open.
    Unknown,
    /// The moves are symmetric and every state may stay put.
    NoneBySymmetry,
}

/// As [`assess`], for one share on each allowed move.
pub(crate) fn assess_rows(
    transport: &Transport,
    shares: &[f64],
    log_beta: &[f64],
    zeros: Zeros,
    tolerance: f64,
) -> Assessment {
    if log_beta.len() != transport.demand().len() || !log_beta.iter().all(|log| log.is_finite()) {
        return Assessment::malformed("log β needs one finite number for each state".into());
    }
    let rows = rows::measure(transport, shares, log_beta, tolerance);
    if !rows.are_probabilities {
        return Assessment::malformed("an entry is not a probability".into());
    }
    let most_imbalance = IMBALANCE_FACTOR * tolerance;
    let mut is_connected = false;
    let reversible = rows.zeros.is_empty() && matches!(zeros, Zeros::NoneBySymmetry);
    let (imbalance, forced) = match reversible
        .then(|| balance::reversible(transport, &rows))
        .filter(|&change| change <= most_imbalance)
    {
        Some(imbalance) => (imbalance, Some(Cow::Owned(Vec::new()))),
        None => {
            let repair = balance::exact(transport, shares, most_imbalance);
            is_connected = repair
                .joined
                .as_ref()
                .is_some_and(|joined| joins_all_states(transport, joined));
            let proven = || {
                repair.joined.as_ref().map(|joined| {
                    if rows.zeros.is_empty() {
                        Vec::new()
                    } else {
                        forced_zeros(transport, joined)
                    }
                })
            };
            let forced = match zeros {
                Zeros::Known(forced) => Some(Cow::Borrowed(forced)),
                Zeros::NoneBySymmetry => Some(Cow::Owned(Vec::new())),
                Zeros::ToProve => proven().map(Cow::Owned),
                Zeros::Unknown => proven().or_else(|| by_max_flow(transport)).map(Cow::Owned),
            };
            (repair.imbalance, forced)
        }
    };
    let flaw = if rows.residual > tolerance {
        Some(format!(
            "the residual is {:.1e}, above the tolerance of {tolerance:.0e}",
            rows.residual
        ))
    } else if !rows.have_product_form {
        Some("the entries are not α(d) β(e), or a row of weight 0 is not uniform".into())
    } else if rows.gap > tolerance {
        Some(format!(
            "the duality gap is {:.1e}, above the tolerance of {tolerance:.0e}",
            rows.gap
        ))
    } else if imbalance > most_imbalance {
        Some(format!(
            "the flow across a light bridge is out of balance by {imbalance:.1e} of itself"
        ))
    } else {
        match &forced {
            Some(forced) => misplaced_zero(transport, &rows, log_beta, forced).map(str::to_owned),
            None => Some("the weights are not shown to be feasible".into()),
        }
    };
    let rows::Rows {
        residual,
        gap,
        entropy,
        log_alpha,
        ..
    } = rows;
    Assessment {
        residual,
        gap,
        error: imbalance,
        entropy,
        log_alpha,
        forced_zeros: forced.map_or(0, |forced| forced.len()),
        is_connected,
        is_exact: true,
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

fn by_max_flow(transport: &Transport) -> Option<Vec<u32>> {
    match decide(transport, None, &Control::default()) {
        Verdict::Feasible(feasible) if !feasible.rounded => Some(feasible.forced_zeros),
        _ => None,
    }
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
        let log_share = rows.log_alpha[row as usize]
            + log_prior
            + log_beta[transport.moves().indices()[entry as usize] as usize];
        if forced.next_if_eq(&&entry).is_none() && log_share > LOG_UNDERFLOW {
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
    let mut shares = ((matrix.rows(), matrix.cols()) == (moves.rows(), moves.cols()))
        .then(|| vec![0.0; moves.len()])?;
    for (row, col, value) in matrix.triplets().filter(|&(.., value)| value != 0.0) {
        shares[moves.find(row as usize, col as usize)?] = value;
    }
    Some(shares.into())
}
