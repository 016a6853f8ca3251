//! From a solver's approximate answer to exact evidence.

use maxchain_model::{Transport, Weights};
use maxchain_numerics::exact::{IBig, Whole, bit_length};
use maxchain_numerics::{Control, Pattern, Stop};

use super::programs::{Answer, System};
use crate::{ROUNDING_PARTS, Side, Verdict, check_flow, check_obstruction, repair};

/// An interior-point solver leaves dust where there should be 0. Values below each of these are
/// cleared in turn, until the evidence holds.
const DUST: [f64; 4] = [0.0, 1e-12, 1e-9, 1e-6];

pub(super) fn verdict(
    transport: &Transport,
    system: &System,
    answer: &Answer,
    control: &Control,
) -> Result<Verdict, Stop> {
    for dust in DUST {
        control.check()?;
        let found =
            by_flow(transport, system, answer, dust).or_else(|| by_set(transport, answer, dust));
        if let Some(verdict) = found {
            return Ok(verdict);
        }
    }
    Err(Stop::Stalled(
        "the linear program's answer could not be made exact: the weights are too near the \
         boundary of feasibility, or too far apart, for floating point; the flow test is exact"
            .into(),
    ))
}

fn by_flow(transport: &Transport, system: &System, answer: &Answer, dust: f64) -> Option<Verdict> {
    let rows = system.shares(transport.moves().len(), &answer.x, dust);
    let feasible = check_flow(transport, repair(transport, &rows)?);
    feasible.ok().map(Verdict::Feasible)
}

/// By (17) every move leads to a column whose v is at least its row's −u/π̂. So if (15) holds, some
/// level set of either outweighs its neighbours.
fn by_set(transport: &Transport, answer: &Answer, dust: f64) -> Option<Verdict> {
    let (moves, supply, demand) = (transport.moves(), transport.supply(), transport.demand());
    let (of_rows, of_cols) = answer.y.split_at(moves.rows());
    let overloaded = worst_prefix(moves, supply, demand, by_level(of_rows, supply, dust));
    let (side, states) = overloaded.map(|set| (Side::Overloaded, set)).or_else(|| {
        let order = by_level(of_cols, demand, dust);
        worst_prefix(&moves.transpose(), demand, supply, order).map(|set| (Side::Starved, set))
    })?;
    let obstruction = check_obstruction(transport, side, states);
    obstruction.ok().map(Verdict::Infeasible)
}

/// The states of positive weight by ascending y / weight, a quotient that may not fit an `f64`.
fn by_level(y: &[f64], weights: &Weights, dust: f64) -> Vec<u32> {
    let level = |state: usize| {
        if y[state].abs() <= dust {
            return (0, 0.0);
        }
        let weight: IBig = weights.exact().get(state);
        let bits = bit_length(&weight) as i32;
        let log_size = (y[state].abs() / weight.to_scaled(-bits)).log2() - f64::from(bits);
        (y[state].signum() as i8, y[state].signum() * log_size)
    };
    let mut levels: Vec<_> = (0..y.len())
        .filter(|&state| weights.is_positive(state))
        .map(|state| (level(state), state as u32))
        .collect();
    levels.sort_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    levels.into_iter().map(|(_, state)| state).collect()
}

/// The shortest prefix of `order` that most outweighs its neighbours, if any does beyond rounding.
fn worst_prefix(
    links: &Pattern,
    own: &Weights,
    other: &Weights,
    mut order: Vec<u32>,
) -> Option<Vec<u32>> {
    let mut reached = vec![false; links.cols()];
    let (mut excess, mut most, mut length) = (IBig::ZERO, IBig::ZERO, 0);
    for (index, &state) in order.iter().enumerate() {
        excess += own.exact().get::<IBig>(state as usize) * ROUNDING_PARTS;
        for &neighbour in links.row(state as usize) {
            if !std::mem::replace(&mut reached[neighbour as usize], true) {
                excess -= other.exact().get::<IBig>(neighbour as usize) * (ROUNDING_PARTS + 1);
            }
        }
        if excess > most {
            (most, length) = (excess.clone(), index + 1);
        }
    }
    order.truncate(length);
    (length > 0).then_some(order)
}
