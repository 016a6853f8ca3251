//! Balance equations of a flow between nodes, solved so that even the least entry is accurate.
//!
//! Both solvers read only the rates off the diagonal, so a rate of 1e-17 is not lost beside 1. They
//! eliminate without a subtraction where the fill allows, and otherwise find a Perron vector.

use crate::m_matrix::{Pivots, Plan};
use crate::{Control, Sparse, Stop, Wide, compensated_sum, perron};

/// The relative error above which an iterated solution is refused.
const MOST_ERROR: f64 = 1e-6;

/// The weights, summing to 1, under which as much flows into each node as out of it. The stored
/// `rates` must be positive, and irreducible.
pub fn equilibrium(rates: &Sparse, control: &Control) -> Result<Vec<f64>, Stop> {
    if rates.rows() == 1 {
        return Ok(vec![1.0]);
    }
    let leaks = vec![0.0; rates.rows()];
    let Some(mut plan) = Plan::if_cheap(rates) else {
        let (jumps, outflows) = jumps(rates, &leaks);
        let visits = perron::vector(&jumps.transpose(), control)?.vector;
        let stays = visits
            .into_iter()
            .zip(outflows)
            .map(|(visits, out)| visits / out.into());
        return Ok(Wide::shares(&stays.collect::<Vec<_>>()));
    };
    let factors = plan.factor(rates, Pivots::Leaking(&leaks), control)?;
    Ok(Wide::shares(
        &factors.ok_or_else(singular)?.left_null_vector(),
    ))
}

/// The x with `leaks`ᵢ·xᵢ + Σⱼ `rates`ᵢⱼ (xᵢ − xⱼ) = `costs`ᵢ: the cost that is expected from each
/// node until the flow leaks away. Every node must lead to a leak, and to a positive cost.
pub fn cost_until_leak(
    rates: &Sparse,
    leaks: &[f64],
    costs: &[f64],
    control: &Control,
) -> Result<Vec<f64>, Stop> {
    let mut plan = match Plan::if_cheap(rates) {
        Some(plan) => plan,
        None => match iterate_costs(rates, leaks, costs, control) {
            Err(stop @ Stop::Stalled(_)) => Plan::if_possible(rates).ok_or(stop)?,
            result => return result,
        },
    };
    let factors = plan
        .factor(rates, Pivots::Leaking(leaks), control)?
        .ok_or_else(singular)?;
    let costs: Vec<Wide> = costs.iter().map(|&cost| cost.into()).collect();
    Ok(factors
        .solve(&costs)
        .into_iter()
        .map(Wide::to_f64)
        .collect())
}

/// The time that the flow from each node spends at that same node before it leaks away: the
/// diagonal of the inverse that [`cost_until_leak`] applies. It takes one solve for each node.
pub fn own_time_until_leak(
    rates: &Sparse,
    leaks: &[f64],
    control: &Control,
) -> Result<Vec<f64>, Stop> {
    let too_large = || Stop::TooLarge("the chain is too tangled to eliminate".into());
    let mut plan = Plan::if_possible(rates).ok_or_else(too_large)?;
    let factors = plan
        .factor(rates, Pivots::Leaking(leaks), control)?
        .ok_or_else(singular)?;
    let own_time = |node: usize| {
        control.check()?;
        let mut unit = vec![Wide::ZERO; leaks.len()];
        unit[node] = Wide::ONE;
        Ok(factors.solve(&unit)[node].to_f64())
    };
    (0..leaks.len()).map(own_time).collect()
}

fn iterate_costs(
    rates: &Sparse,
    leaks: &[f64],
    costs: &[f64],
    control: &Control,
) -> Result<Vec<f64>, Stop> {
    let (jumps, outflows) = jumps(rates, leaks);
    let sources: Vec<f64> = costs
        .iter()
        .zip(outflows)
        .map(|(cost, out)| cost / out)
        .collect();
    let x = perron::resolve(&jumps, 1.0, &sources, control)?;
    let x: Vec<f64> = x.into_iter().map(Wide::to_f64).collect();
    // The inverse is not negative, so misses within a share of the costs move x by at most that
    // share. A node without a cost is held to the least one.
    let least = costs
        .iter()
        .copied()
        .filter(|&cost| cost > 0.0)
        .fold(f64::MAX, f64::min);
    let is_accurate = |node: usize| {
        let flows = rates.row(node).map(|(to, rate)| rate * (x[node] - x[to]));
        let miss = compensated_sum(flows.chain([leaks[node] * x[node], -costs[node]]));
        miss.abs() <= MOST_ERROR * costs[node].max(least)
    };
    if (0..x.len()).all(is_accurate) {
        Ok(x)
    } else {
        Err(Stop::Stalled("the times are too long to find by iteration, and the chain is too tangled to eliminate".into()))
    }
}

/// Where the flow goes when it leaves a node, and the rate at which it leaves.
fn jumps(rates: &Sparse, leaks: &[f64]) -> (Sparse, Vec<f64>) {
    let away = |node: usize| rates.row(node).filter(move |entry| entry.0 != node);
    let outflow = |node: usize| leaks[node] + compensated_sum(away(node).map(|entry| entry.1));
    let outflows: Vec<f64> = (0..rates.rows()).map(outflow).collect();
    let rows = outflows.iter().enumerate();
    let rows = rows.map(|(node, &out)| away(node).map(move |(to, rate)| (to, rate / out)));
    (Sparse::from_sorted_rows(rates.cols(), rows), outflows)
}

fn singular() -> Stop {
    Stop::Stalled("the balance equations have no single solution".into())
}
