//! A bound on the error of a flow in product form, from its exact repair.
//!
//! Let adding f to the links of a forest make the sums exact, and move the sums that way by degrees.
//! Each log J then changes as the voltage across its move does, in the network with conductances J
//! and a current f fed in across each link. One such current puts at most |f| / J across any move,
//! so Σ |f| / J bounds the rate of change. The greatest term alone does not: a light move that
//! closes a long path of links takes up all their changes.

use maxchain_model::Transport;
use maxchain_numerics::components::Components;
use maxchain_numerics::forest::Forest;
use maxchain_numerics::routing::{Sums, corrections};
use maxchain_numerics::{RowFlow, greatest_magnitude};

use crate::settings::{ERROR_FACTOR, IMBALANCE_FACTOR};

pub(super) struct Repair {
    /// The greatest relative change to one link.
    pub imbalance: f64,
    /// A bound on the relative error of any entry.
    pub error: f64,
    /// The groups of rows and columns that the repaired flow joins, if it is an exact solution.
    pub joined: Option<Components>,
}

/// Repairs the flow in exact arithmetic. The `probabilities` must lie in [0, 1].
///
/// Any forest gives a true bound, and the heaviest gives the best. On a dense graph a sample of the
/// moves is tried first. It serves if it spans the whole graph, and so joins all that the flow does.
pub(super) fn repair(transport: &Transport, probabilities: &[f64], tolerance: f64) -> Repair {
    let sums = transport.sums();
    let flow = RowFlow {
        pattern: transport.moves(),
        weights: &sums.lifted_rows(),
        probabilities,
    };
    let most_error = ERROR_FACTOR * tolerance;
    let stride = probabilities.len() / (8 * flow.nodes());
    let sample = (stride >= 4)
        .then(|| Forest::sampled(flow, stride))
        .filter(|forest| forest.links.len() + 1 == flow.nodes());
    let settled = sample
        .map(|forest| along(&forest, flow, sums, most_error))
        .filter(|found| {
            found.imbalance <= IMBALANCE_FACTOR * tolerance && found.error <= most_error
        });
    settled.unwrap_or_else(|| along(&Forest::heaviest(flow), flow, sums, most_error))
}

fn along(forest: &Forest, flow: RowFlow, sums: Sums, most_error: f64) -> Repair {
    let found = corrections(flow, forest, sums);
    if !found.closed {
        return Repair {
            imbalance: f64::INFINITY,
            error: f64::INFINITY,
            joined: None,
        };
    }
    let changes = found.relative_sizes(flow, forest);
    let mut rate: f64 = changes.iter().sum();
    if rate > 0.1 * most_error {
        rate = rate.min(by_energy(forest, &changes, flow.nodes()));
    }
    let stays_positive = found
        .of_links
        .iter()
        .zip(&forest.flows)
        .all(|(correction, flow)| -correction < 0.5 * flow);
    Repair {
        imbalance: greatest_magnitude(changes.into_iter()),
        // A change of x in every log J raises the rate by at most eˣ, which integrates to this.
        error: if rate < 1.0 {
            rate / (1.0 - rate)
        } else {
            f64::INFINITY
        },
        joined: stays_positive.then(|| forest.trees()),
    }
}

/// Another bound on the rate, which is better where many links are alike. By Thomson's principle
/// the currents spend at most Σ f² / J, and no voltage is above the root of that times the greatest
/// resistance along the forest (Doyle and Snell 1984).
fn by_energy(forest: &Forest, changes: &[f64], nodes: usize) -> f64 {
    let (mut below, mut diameter, mut energy) = (vec![0.0; nodes], 0.0, 0.0);
    for ((link, flow), change) in forest.links.iter().zip(&forest.flows).zip(changes) {
        let through: f64 = below[link.node as usize] + flow.recip();
        let above = &mut below[link.parent as usize];
        (diameter, *above) = ((through + *above).max(diameter), through.max(*above));
        energy += change * flow * change;
    }
    (energy * diameter).sqrt()
}
