//! The verdict by exact maximum flow.

use maxchain_model::Transport;
use maxchain_numerics::exact::{IBig, Whole, bit_length};
use maxchain_numerics::{Control, Stop, with_whole};

use crate::push_relabel::{Network, Preflow};
use crate::start::start;
use crate::{Flaw, Flow, ROUNDING_PARTS, Side, Verdict, check_flow, check_obstruction};

/// Rounds in which excess and room take turns to travel. After them only one does, which is sure to end.
pub(crate) const ALTERNATIONS: usize = 200;

/// Evidence that has not been checked yet.
enum Claim {
    Flow(Flow),
    Set(Side, Vec<u32>),
}

/// Decides `transport` exactly. `hint`, an approximate P(d, e) for each move, only saves time.
///
/// An overloaded set is the smallest S that maximises π̂(S) − (1 + 10⁻¹²) π̂(N(S)).
pub fn decide(transport: &Transport, hint: Option<&[f64]>, control: &Control) -> Verdict {
    let claim = match staying_put(transport) {
        Some(flow) => Ok(Claim::Flow(flow)),
        None => maximum_flow(transport, hint, control),
    };
    let checked: Result<Verdict, Flaw> = match claim {
        Ok(Claim::Flow(flow)) => check_flow(transport, flow).map(Verdict::Feasible),
        Ok(Claim::Set(side, states)) => {
            check_obstruction(transport, side, states).map(Verdict::Infeasible)
        }
        Err(stop) => Ok(Verdict::Stopped(stop)),
    };
    checked.unwrap_or_else(|flaw| {
        Verdict::Stopped(Stop::Stalled(format!(
            "the checker refused the maximum flow: {flaw}"
        )))
    })
}

/// Proposition 3.6: if every state may stay put, the identity is a solution.
fn staying_put(transport: &Transport) -> Option<Flow> {
    if !transport.is_stationary() {
        return None;
    }
    let weights = transport.supply();
    let states: Vec<u32> = (0..weights.len() as u32)
        .filter(|&state| weights.is_positive(state as usize))
        .collect();
    let stay = |&state: &u32| {
        transport
            .moves()
            .find(state as usize, state as usize)
            .map(|entry| entry as u32)
    };
    let moves = states.iter().map(stay).collect::<Option<_>>()?;
    Some(Flow {
        scale: IBig::ONE,
        moves,
        amounts: weights.exact().select(&states),
    })
}

fn maximum_flow(
    transport: &Transport,
    hint: Option<&[f64]>,
    control: &Control,
) -> Result<Claim, Stop> {
    let network = Network::new(transport.moves());
    let hint = hint.filter(|hint| hint.len() == transport.moves().len());
    let bits = bit_length(transport.sums().total) + 1;
    // Small counts are scaled up so that a hint's fractions survive rounding.
    let shift = if hint.is_some() {
        62usize.saturating_sub(bits).min(20)
    } else {
        0
    };
    let scale = IBig::ONE << shift;
    with_whole!(bits + shift, T => {
        let mut preflow = start::<T>(transport, &network, hint, shift);
        network.drain(&mut preflow, ALTERNATIONS, control)?;
        if preflow.balance.iter().all(|balance| *balance == T::default()) {
            return Ok(claim_flow(preflow.amounts, scale));
        }
        let allowance_bits = 1 + ROUNDING_PARTS.ilog2() as usize;
        with_whole!(bits + shift + allowance_bits, U => allow_rounding::<U>(transport, &network, refine(preflow), &scale, control))
    })
}

fn claim_flow<T: Whole>(amounts: Vec<T>, scale: IBig) -> Claim {
    Claim::Flow(Flow::from_amounts(amounts, scale).expect("no push takes more than a move carries"))
}

/// The same preflow in units so fine that the rounding allowance is whole.
fn refine<T: Whole, U: Whole>(preflow: Preflow<T>) -> Preflow<U> {
    let parts = U::from_small(ROUNDING_PARTS.into());
    let refine = |values: Vec<T>| T::store(values).times(&parts);
    Preflow {
        amounts: refine(preflow.amounts),
        capacities: Vec::new(),
        balance: refine(preflow.balance),
        mirrored: preflow.mirrored,
    }
}

/// Continues with sums that may be raised: first the columns', until every row is spent, then the
/// rows', until every column is full. Neither stage undoes the other (Mendelsohn and Dulmage).
fn allow_rounding<T: Whole>(
    transport: &Transport,
    network: &Network,
    mut preflow: Preflow<T>,
    scale: &IBig,
    control: &Control,
) -> Result<Claim, Stop> {
    let (rows, nodes, sums, unit) = (
        network.rows,
        preflow.balance.len(),
        transport.sums(),
        T::from_big(scale),
    );
    let (row_allowance, col_allowance) = (sums.rows.times(&unit), sums.cols.times(&unit));
    let widen = |balances: &mut [T], allowances: &[T]| {
        balances
            .iter_mut()
            .zip(allowances)
            .for_each(|(balance, allowance)| *balance -= allowance)
    };
    let mut excess = T::default();
    preflow
        .balance
        .iter()
        .filter(|balance| balance.is_positive())
        .for_each(|balance| excess += balance);
    widen(&mut preflow.balance[rows..], &col_allowance);
    if excess.to_big() > sums.total * scale {
        // The excess is more than all the allowance, so the problem is infeasible, and only the
        // cut is wanted. Many small rooms reach the excess far sooner than it finds them.
        preflow.mirror();
        network.drain(&mut preflow, 0, control)?;
        preflow.mirror();
    } else {
        network.drain(&mut preflow, 0, control)?;
    }
    if let Some(overloaded) = network.reached_by_excess(&preflow, 0..rows) {
        return Ok(Claim::Set(Side::Overloaded, overloaded));
    }

    // In the mirror image a column's shortfall is excess, and what it was raised by is room.
    preflow.mirror();
    widen(&mut preflow.balance[rows..], &col_allowance);
    widen(&mut preflow.balance[..rows], &row_allowance);
    network.drain(&mut preflow, 0, control)?;
    Ok(match network.reached_by_excess(&preflow, rows..nodes) {
        Some(starved) => Claim::Set(Side::Starved, starved),
        None => claim_flow(preflow.amounts, scale * ROUNDING_PARTS),
    })
}
