//! Nearly optimal prices for a large minimum-cost flow, long before the flow itself.
//!
//! With ε times its entropy taken off the cost, the flow is a matrix scaling, and over-relaxed
//! Sinkhorn sweeps find its prices while ε is lowered (Schmitzer 2019). Any prices bound the cost
//! from below, so that is enough to refute a limit that is not very near the least cost.

use maxchain_numerics::exact::{IBig, ratio};
use maxchain_numerics::{Control, NONE, Stop};

use super::circulation::Circulation;

/// The sweeps of each round, and its first and last ε as multiples of the spread of the costs.
const ROUNDS: [(usize, f64, f64); 2] = [(80, 0.5, 0.008), (320, 0.04, 0.0005)];
/// The sweeps between two looks at the bound.
const STRIDE: usize = 20;
/// The bound rises by less than this many ε from any point on.
const REACH: f64 = 10.0;
/// The share of a step that is taken again.
const OVERSHOOT: f64 = 0.85;
/// A term this far below the greatest, in logs, is left out of a sum.
const NEGLIGIBLE: f64 = 14.0;

/// Heights of the states that prove the least mean cost to be positive, if some are found.
///
/// No state may be free. `costs` are those of the moves, and `least_mean` is the bound that some
/// heights give, in the same unit.
pub(super) fn refuting_heights(
    circulation: &Circulation,
    costs: &[f64],
    states: usize,
    least_mean: impl Fn(&[f64]) -> f64,
    control: &Control,
) -> Result<Option<Vec<f64>>, Stop> {
    let mut sweeps = Sweeps::new(circulation, costs);
    for (count, first, last) in ROUNDS {
        let mut found = None;
        for sweep in 1..=count {
            control.step("bounding the mean", sweep, None)?;
            let epsilon = sweeps.spread * first * (last / first).powf(sweep as f64 / count as f64);
            sweeps.sweep(epsilon);
            if sweep % STRIDE == 0 {
                let mut heights = vec![0.0; states];
                let of_columns = &sweeps.prices[circulation.network.rows..];
                for (&state, &price) in circulation.states.iter().zip(of_columns) {
                    heights[state as usize] = price;
                }
                match least_mean(&heights) {
                    bound if bound > 0.0 => found = Some(heights),
                    bound if bound > -REACH * epsilon => {}
                    _ => return Ok(found),
                }
            }
        }
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// An arc carries exp((its ends' prices − its cost) / ε) of all the flow, up to its capacity.
struct Sweeps {
    starts: Vec<usize>,
    /// The (head, log of the capacity, cost) of the arcs that can carry anything.
    arcs: Vec<(u32, f32, f64)>,
    /// The log of what each node must pass beyond its arcs' least flows.
    log_sums: Vec<f64>,
    prices: Vec<f64>,
    /// The mean distance of a cost from the mean, under the circulation.
    spread: f64,
}

impl Sweeps {
    fn new(circulation: &Circulation, costs: &[f64]) -> Self {
        let (network, total) = (
            &circulation.network,
            circulation.supplies.iter().sum::<IBig>(),
        );
        let share = |amount: &IBig| {
            if amount.is_zero() {
                0.0
            } else {
                ratio(amount, &total)
            }
        };
        let flows: Vec<f64> = circulation.amounts.iter().map(share).collect();
        let cost = |&step: &u32| {
            if step == NONE {
                0.0
            } else {
                costs[step as usize]
            }
        };
        let costs: Vec<f64> = circulation.moves.iter().map(cost).collect();
        let log_capacity = |most: &Option<IBig>| {
            most.as_ref()
                .map_or(f32::INFINITY, |most| share(most).ln() as f32)
        };
        let log_capacities: Vec<f32> = circulation.capacities.iter().map(log_capacity).collect();
        let weighted = |of: &dyn Fn(f64) -> f64| {
            let sum: f64 = flows
                .iter()
                .zip(&costs)
                .map(|(flow, &cost)| flow * of(cost))
                .sum();
            sum / flows.iter().sum::<f64>()
        };
        let mean = weighted(&|cost| cost);
        let mut sweeps = Self {
            starts: vec![0],
            arcs: Vec::with_capacity(2 * costs.len()),
            log_sums: Vec::new(),
            prices: vec![0.0; network.nodes()],
            spread: weighted(&|cost| (cost - mean).abs()).max(1e-3 * mean.abs()),
        };
        for node in 0..network.nodes() {
            let entries = network
                .arcs(node)
                .iter()
                .map(|arc| (arc.head, arc.entry as usize));
            sweeps
                .log_sums
                .push(entries.clone().map(|(_, at)| flows[at]).sum::<f64>().ln());
            let open = entries.filter(|&(_, at)| log_capacities[at] > f32::NEG_INFINITY);
            sweeps
                .arcs
                .extend(open.map(|(head, at)| (head, log_capacities[at], costs[at])));
            sweeps.starts.push(sweeps.arcs.len());
        }
        sweeps
    }

    fn sweep(&mut self, epsilon: f64) {
        let (mut logs, sharpness) = (Vec::new(), epsilon.recip());
        for (node, &log_sum) in self
            .log_sums
            .iter()
            .enumerate()
            .filter(|at| at.1.is_finite())
        {
            let (own, mut top) = (self.prices[node], f64::NEG_INFINITY);
            logs.clear();
            logs.extend(
                self.arcs[self.starts[node]..self.starts[node + 1]]
                    .iter()
                    .map(|&(head, most, cost)| {
                        let log = ((own + self.prices[head as usize] - cost) * sharpness)
                            .min(most.into());
                        top = top.max(log);
                        log
                    }),
            );
            let terms = logs.iter().filter(|&&log| log > top - NEGLIGIBLE);
            let sum: f32 = terms.map(|log| ((log - top) as f32).exp()).sum();
            let step = log_sum - top - f64::from(sum.ln());
            self.prices[node] += epsilon * (step + (OVERSHOOT * step).clamp(-3.0, 1.0));
        }
    }
}
