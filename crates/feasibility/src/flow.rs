//! The verdict by exact maximum flow.

use maxchain_model::Transport;
use maxchain_numerics::exact::{IBig, Whole, bit_length};
use maxchain_numerics::{Control, Stop, with_whole};

use crate::push_relabel::{Network, Preflow};
use crate::{Flaw, Flow, ROUNDING_PARTS, Side, Verdict, check_flow, check_obstruction};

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
    let (backward, origin) = transport.moves().transpose_with_origin();
    let network = Network {
        forward: transport.moves(),
        backward: &backward,
        origin: &origin,
    };
    let bits = bit_length(transport.sums().total) + 1;
    // Small counts are scaled up so that a hint's fractions survive rounding.
    let shift = if hint.is_some() {
        62usize.saturating_sub(bits).min(20)
    } else {
        0
    };
    let scale = IBig::ONE << shift;
    with_whole!(bits + shift, T => {
        let mut preflow = start::<T>(transport, hint, shift);
        network.drain(&mut preflow, control)?;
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

/// The hint rounded down, with all weights times 2^`shift`.
fn start<T: Whole>(transport: &Transport, hint: Option<&[f64]>, shift: usize) -> Preflow<T> {
    let (moves, sums) = (transport.moves(), transport.sums());
    let unit = T::from_small(1 << shift);
    let mut balance = sums.rows.times(&unit);
    balance.extend(sums.cols.times(&-unit));
    let mut amounts = vec![T::default(); moves.len()];
    if let Some(hint) = hint.filter(|hint| hint.len() == moves.len()) {
        let (unsent, received) = balance.split_at_mut(moves.rows());
        for (row, (unsent, weight)) in unsent.iter_mut().zip(sums.lifted_rows()).enumerate() {
            for entry in moves.range(row).filter(|&entry| hint[entry] > 0.0) {
                let amount =
                    T::from_scaled(weight * hint[entry].min(1.0), shift as i32 - sums.lift())
                        .min(unsent.clone());
                *unsent -= &amount;
                received[moves.indices()[entry] as usize] += &amount;
                amounts[entry] = amount;
            }
        }
    }
    Preflow { amounts, balance }
}

/// The same preflow in units so fine that the rounding allowance is whole.
fn refine<T: Whole, U: Whole>(preflow: Preflow<T>) -> Preflow<U> {
    let parts = U::from_small(ROUNDING_PARTS.into());
    let refine = |values: Vec<T>| T::store(values).times(&parts);
    Preflow {
        amounts: refine(preflow.amounts),
        balance: refine(preflow.balance),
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
    let (rows, sums, unit) = (network.forward.rows(), transport.sums(), T::from_big(scale));
    let col_allowance = sums.cols.times(&unit);
    preflow.balance[rows..]
        .iter_mut()
        .zip(&col_allowance)
        .for_each(|(balance, allowance)| *balance -= allowance);
    if let Some(overloaded) = network.drain(&mut preflow, control)? {
        return Ok(Claim::Set(Side::Overloaded, overloaded));
    }

    // In the mirror image a column's shortfall is excess, and what it was raised by is room.
    let shortfall = preflow
        .balance
        .split_off(rows)
        .into_iter()
        .zip(&col_allowance)
        .map(|(mut balance, allowance)| {
            balance += allowance;
            -balance
        });
    let balance = shortfall.chain(sums.rows.times(&-unit)).collect();
    let amounts = network
        .origin
        .iter()
        .map(|&entry| std::mem::take(&mut preflow.amounts[entry as usize]))
        .collect();
    let mut mirrored = Preflow { amounts, balance };
    let mut origin = vec![0; network.origin.len()];
    network
        .origin
        .iter()
        .zip(0..)
        .for_each(|(&entry, arc)| origin[entry as usize] = arc);
    let mirror = Network {
        forward: network.backward,
        backward: network.forward,
        origin: &origin,
    };
    if let Some(starved) = mirror.drain(&mut mirrored, control)? {
        return Ok(Claim::Set(Side::Starved, starved));
    }
    let amounts = origin
        .iter()
        .map(|&arc| std::mem::take(&mut mirrored.amounts[arc as usize]))
        .collect();
    Ok(claim_flow(amounts, scale * ROUNDING_PARTS))
}
