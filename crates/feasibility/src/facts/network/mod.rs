//! The verdict by network flow, at any size.
//!
//! It is complete where only rows with a hard target have bounds, and there is at most one *side*:
//! a mean, or a total that the targets do not settle. Otherwise it decides relaxations, whose
//! conflicts and forced zeros hold for the whole.

mod anneal;
mod circulation;
mod cost_scaling;
mod cut;
mod cycles;
mod least_cost;
mod paths;
mod side;

use maxchain_model::Constraints;
use maxchain_numerics::components::strong_by;
use maxchain_numerics::{Control, NONE, Stop};

pub(crate) use circulation::Circulation;
pub(crate) use side::{EXACT_MOVES, Side};

use super::region::Region;
use super::rows::End;
use super::witness::Stream;
use super::{Attainable, Conflict, Hint, Proof, Witness, farkas};
use crate::push_relabel::Arc;

/// Relaxations with one side each are tried for as long as they come to at most this many moves.
const RELAXED_MOVES: usize = 3_000_000;

/// What the networks show.
pub(crate) enum Outcome {
    /// The region is now its face.
    Feasible(Witness),
    Infeasible(Conflict),
    /// The region misses by little more than rounding. These constraints lie near it, and come closer.
    Near(Constraints),
    /// The region has shrunk as far as the relaxations show.
    Open,
}

/// What one network and one side come to.
enum Finding {
    Flow(Stream),
    /// The side cannot hold in the region, even up to rounding.
    Conflict(Conflict),
    /// The side cannot hold exactly.
    Beyond {
        proof: Proof,
        attainable: Option<Attainable>,
        nearest: Stream,
    },
}

/// Whether the bounds are capacities.
pub(crate) fn has_capacities(region: &Region) -> bool {
    region
        .free_states()
        .all(|state| region.rows.is_plain(state))
}

/// The facts beside the network.
fn sides(region: &Region) -> Vec<Side> {
    let has_total = region.total.is_some() && region.is_anchored() && region.has_free_time();
    let means = region.active_means().map(Side::Mean);
    has_total
        .then_some(Side::Total)
        .into_iter()
        .chain(means)
        .collect()
}

/// Whether the region is a circulation and nothing more.
pub(crate) fn is_circulation(region: &Region) -> bool {
    region.is_anchored() && has_capacities(region) && sides(region).is_empty()
}

/// Decides `region`, which lies within rounding of `given`. Conflicts are checked against the latter.
/// Without `relaxes_sides`, an incomplete network is decided without its sides.
pub(crate) fn decide(
    given: &Region,
    region: &mut Region,
    hint: Hint,
    relaxes_sides: bool,
    control: &Control,
) -> Result<Outcome, Stop> {
    let mut sides = sides(region);
    if !region.is_anchored() && sides.is_empty() {
        return Ok(Outcome::Feasible(match region.total {
            Some(_) => Witness::EndComponent,
            None => Stream::zero(region).into_witness(),
        }));
    }
    let is_complete = has_capacities(region) && sides.len() <= 1;
    // A proof must hold in the region as it was given, so one relaxation may not lean on another.
    let untightened = (!is_complete && relaxes_sides).then(|| region.clone());
    let mut circulation = None;
    if region.is_anchored() {
        let circulation = circulation.insert(Circulation::new(region, hint)?);
        if let Some(outcome) = balance(given, region, circulation, control)? {
            return Ok(outcome);
        }
        if !region.has_free_time()
            && let Some(total) = region.total.clone()
        {
            if total != region.known_time() {
                let scaled = circulation.stream(region).with_total(region);
                return Ok(Outcome::Near(scaled.with_its_targets(region)));
            }
            region.total = None;
        }
        if sides.is_empty() || !is_complete {
            tighten(region, circulation, |_, _| true);
        }
        if sides.is_empty() && is_complete {
            return Ok(Outcome::Feasible(circulation.stream(region).into_witness()));
        }
    }
    if !is_complete {
        sides.truncate(
            usize::from(relaxes_sides) * RELAXED_MOVES.div_ceil(region.rows.moves.len().max(1)),
        );
    }
    for side in sides {
        let mut relaxed = untightened.clone();
        let target = relaxed.as_mut().unwrap_or(&mut *region);
        match side.decide(target, circulation.as_mut(), is_complete, control)? {
            Finding::Flow(stream) if is_complete => {
                return Ok(Outcome::Feasible(stream.with_total(region).into_witness()));
            }
            Finding::Flow(_) => relaxed.iter().for_each(|one| region.intersect(one)),
            Finding::Conflict(conflict) if std::ptr::eq(given.given, region.given) => {
                return Ok(Outcome::Infeasible(conflict));
            }
            Finding::Conflict(Conflict {
                proof, attainable, ..
            }) => {
                if let Ok(conflict) = farkas::check(given, &proof) {
                    return Ok(Outcome::Infeasible(Conflict {
                        attainable,
                        ..conflict
                    }));
                }
            }
            Finding::Beyond {
                proof,
                attainable,
                nearest,
            } => {
                if let Ok(mut conflict) = farkas::check(given, &proof) {
                    // A relaxation's extreme is only a bound on that of the whole.
                    let is_bound = !is_complete;
                    conflict.attainable = attainable.map(|extreme| Attainable {
                        is_bound,
                        ..extreme
                    });
                    return Ok(Outcome::Infeasible(conflict));
                }
                if is_complete {
                    let nearest = nearest.with_total(region);
                    return Ok(Outcome::Near(nearest.with_its_targets_and_means(region)));
                }
            }
        }
    }
    Ok(Outcome::Open)
}

/// Balances the circulation, or says why it cannot be.
fn balance(
    given: &Region,
    region: &Region,
    circulation: &mut Circulation,
    control: &Control,
) -> Result<Option<Outcome>, Stop> {
    for is_rounded in [false, true] {
        if is_rounded {
            circulation.allow_rounding(region);
        }
        let Some(sides) = circulation.balance(control)? else {
            let moved = || circulation.stream(region).with_its_targets(region);
            return Ok(is_rounded.then(|| Outcome::Near(moved())));
        };
        if let Some(conflict) = cut::conflict(given, circulation, &sides) {
            return Ok(Some(Outcome::Infeasible(conflict)));
        }
    }
    Ok(Some(Outcome::Open))
}

/// Pins every move that stands at a bound in all the flows that differ from the circulation's only
/// on arcs that `may_change`: those that lie on no cycle of open arcs.
fn tighten(
    region: &mut Region,
    circulation: &Circulation,
    may_change: impl Fn(usize, &Arc) -> bool,
) {
    let network = &circulation.network;
    let arcs =
        || (0..network.rows).flat_map(|row| network.arcs(row).iter().map(move |arc| (row, arc)));
    let changes: Vec<bool> = arcs().map(|(row, arc)| may_change(row, arc)).collect();
    let open = |node: usize| {
        let (adds, changes) = (node < network.rows, &changes);
        let arcs = network.arcs(node).iter();
        let open = arcs
            .filter(move |arc| changes[arc.entry as usize] && circulation.is_open(arc.entry, adds));
        open.map(|arc| arc.head)
    };
    let parts = strong_by(network.nodes(), open);
    let mut is_changed = false;
    for (row, arc) in arcs() {
        let entry = arc.entry as usize;
        let is_fixed = !changes[entry] || parts.of[row] != parts.of[arc.head as usize];
        if is_fixed && circulation.moves[entry] != NONE {
            let end = if circulation.amounts[entry].is_zero() {
                End::Least
            } else {
                End::Greatest
            };
            is_changed |= region.hold(
                circulation.states[row] as usize,
                circulation.moves[entry] as usize,
                end,
            );
        }
    }
    if is_changed {
        region.settle();
    }
}
