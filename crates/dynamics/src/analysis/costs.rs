//! What a step costs, in a unit such as minutes.

use std::collections::BTreeMap;

use maxchain_model::{Chain, Cost};

/// Whether a cost is for states that the chain has.
pub(super) fn fits(cost: &Cost, chain: &Chain) -> bool {
    let has = |state: u32| (state as usize) < chain.states();
    match cost {
        Cost::ByState(costs) => costs.iter().all(|entry| has(entry.0)),
        Cost::ByMove(costs) => costs.iter().all(|((from, to), _)| has(*from) && has(*to)),
    }
}

/// The mean cost of the step from each state. `None` if a step can have a negative cost, since
/// sums could then cancel.
pub(super) fn of_steps(cost: &Cost, chain: &Chain) -> Option<Vec<f64>> {
    let mut means = vec![0.0; chain.states()];
    let mut pay = |from: u32, amount: f64| {
        means[from as usize] += amount;
        (0.0..f64::INFINITY).contains(&amount)
    };
    let is_sound = match cost {
        Cost::ByState(costs) => costs.iter().all(|(from, cost)| pay(*from, cost.to_f64())),
        Cost::ByMove(costs) => costs.iter().all(|((from, to), cost)| {
            pay(
                *from,
                cost.to_f64() * chain.get(*from as usize, *to as usize),
            )
        }),
    };
    is_sound.then_some(means)
}

/// The cost of a visit to each true state: first in steps, and then in each named cost. A visit to
/// the hub is free.
pub(super) struct Clocks {
    pub names: Vec<String>,
    pub costs: Vec<Vec<f64>>,
}

/// A mean from each state, where `None` is infinite or beyond `f64`.
pub(super) type Means = Vec<Option<f64>>;

impl Clocks {
    pub fn of_visit(&self, clock: usize) -> impl Fn(usize) -> f64 {
        move |node| self.costs[clock].get(node).copied().unwrap_or(0.0)
    }

    /// Parts the figures on each clock into those in steps, and the others by name.
    pub fn label(&self, mut figures: Vec<Means>) -> (Means, BTreeMap<String, Means>) {
        let steps = figures.remove(0);
        (steps, self.names.iter().cloned().zip(figures).collect())
    }
}

pub(super) fn finite(mean: f64) -> Option<f64> {
    mean.is_finite().then_some(mean)
}
