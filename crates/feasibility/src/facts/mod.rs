//! Decides whether any flow meets a set of [`Constraints`].
//!
//! Networks come first, since they serve at any size, and the exact simplex method takes what they
//! leave. Whatever finds the evidence, the checker confirms it against the constraints as given.

mod evidence;
mod farkas;
pub(crate) mod network;
mod refute;
pub(crate) mod region;
pub(crate) mod rows;
pub(crate) mod simplex;
mod whole;
mod witness;

use maxchain_model::Constraints;
use maxchain_numerics::{Control, Stop};

pub use evidence::{Attainable, Clash, Conflict, Decision, Face, Hint, Proof, Witness};
pub use farkas::check_conflict;
use network::{EXACT_MOVES, Outcome, Side};
pub use refute::{Refuter, refute};
use region::Region;
use witness::Fit;
pub use witness::check_witness;

use crate::Flaw;

/// Rounding may be made up for in the targets, in their total, and in a side.
const ROUNDINGS: usize = 3;

/// Decides `constraints` exactly, where that is affordable.
///
/// That is so at any size where only rows with a hard target have bounds and there is at most one
/// mean, or a total with free weights; and where there is no mean and no positive hard target. For
/// other facts it is so up to about 50 states with bounds of 17 digits, and a few hundred with short ones.
pub fn decide_constraints(
    constraints: &Constraints,
    hint: Option<Hint>,
    control: &Control,
) -> Decision {
    let decided = (control.check())
        .and_then(|()| Region::new(constraints))
        .and_then(|given| decide(&given, hint.unwrap_or_default(), control));
    match decided {
        Ok(decision) => decision,
        Err(Stop::TooLarge(_)) => Decision::Open(constraints.clone()),
        Err(stop) => Decision::Stopped(stop),
    }
}

/// A conflict that says better what would do for its one mean, where that is quickly found; or else
/// the same. A solver's multipliers prove little more than that the limit is out of reach.
pub fn sharpen(constraints: &Constraints, conflict: Conflict, control: &Control) -> Conflict {
    let [mean] = conflict.means[..] else {
        return conflict;
    };
    let sharper = || {
        let region = Region::new(constraints).ok()?;
        if constraints.moves.len() > EXACT_MOVES && region.is_anchored() {
            let is_cap = conflict.proof.mean_multipliers.is_positive(mean as usize);
            let sign = if is_cap { 1 } else { -1 };
            return Side::Mean(mean as usize)
                .roughly(&region, sign, control)
                .ok()?;
        }
        match decide(&region, Hint::default(), control).ok()? {
            Decision::Infeasible(sharper) => Some(sharper),
            _ => None,
        }
    };
    sharper().unwrap_or(conflict)
}

pub(crate) fn decide(given: &Region, hint: Hint, control: &Control) -> Result<Decision, Stop> {
    if let Some(conflict) = farkas::without_potential(given) {
        return Ok(Decision::Infeasible(conflict));
    }
    let is_small = simplex::is_affordable(given);
    let (mut decision, is_final) =
        by_networks(given, given.clone(), hint, !is_small, ROUNDINGS, control)?;
    if is_final {
        return Ok(decision);
    }
    if is_small {
        match simplex::decide(given, control) {
            Err(Stop::TooLarge(_)) => {}
            decided => return decided,
        }
        (decision, _) = by_networks(given, given.clone(), hint, true, ROUNDINGS, control)?;
    }
    if matches!(decision, Decision::Open(_)) && !hint.log_beta.is_empty() {
        let refuter = Refuter::of_region(given.clone());
        let conflict = refuter.refute(hint.log_beta, hint.mean_multipliers);
        return Ok(conflict.map_or(decision, Decision::Infeasible));
    }
    Ok(decision)
}

/// The networks' decision on `region`, which lies near `given`, and whether no method can better it.
fn by_networks(
    given: &Region,
    mut region: Region,
    hint: Hint,
    relaxes_sides: bool,
    roundings: usize,
    control: &Control,
) -> Result<(Decision, bool), Stop> {
    let open = || Ok((Decision::Open(given.to_constraints()), false));
    match network::decide(given, &mut region, hint, relaxes_sides, control)? {
        Outcome::Infeasible(conflict) => Ok((Decision::Infeasible(conflict), true)),
        Outcome::Feasible(witness) => match checked_face(given, &region, witness) {
            Ok((face, fit)) => Ok((Decision::Feasible(face), fit != Fit::Loose)),
            Err(flaw) if roundings == ROUNDINGS => Err(refused(flaw)),
            Err(_) => open(),
        },
        Outcome::Near(_) if roundings == 0 => open(),
        Outcome::Near(moved) => {
            let moved = Region::new(&moved)?;
            match farkas::without_potential(&moved) {
                None => by_networks(given, moved, hint, relaxes_sides, roundings - 1, control),
                Some(_) => open(),
            }
        }
        // Relaxations that leave a target no place prove too little to say more.
        Outcome::Open if farkas::without_potential(&region).is_some() => open(),
        Outcome::Open => Ok((Decision::Open(region.to_constraints()), false)),
    }
}

/// The face that `region` has become, once the checker has confirmed `witness` against `given`.
fn checked_face(given: &Region, region: &Region, witness: Witness) -> Result<(Face, Fit), Flaw> {
    let fit = witness::check(given, &witness)?;
    let face = Face {
        constraints: region.to_constraints(),
        rounded: fit != Fit::Exact || !std::ptr::eq(given.given, region.given),
        witness,
    };
    Ok((face, fit))
}

fn refused(flaw: Flaw) -> Stop {
    Stop::Stalled(format!("the checker refused the verdict: {flaw}"))
}
