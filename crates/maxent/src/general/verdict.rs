//! Whether any chain has the known weights, when only some are known.
//!
//! A stationary flow is a mix of *choices*: a state, with all its remaining mass on one unknown
//! entry. That makes feasibility a linear program, whose Farkas vector is a falling potential.

use dashu_ratio::RBig;
use maxchain_feasibility::ROUNDING_PARTS;
use maxchain_numerics::components::strong_of_arcs;
use maxchain_numerics::{Control, Stop};

use super::rules::Rules;
use super::simplex::{self, Column, Finding};
use super::{certificate, cones};
use crate::trace::Trace;

pub(super) enum Verdict {
    /// Exactly, or up to the rounding of the known weights.
    Feasible,
    /// This potential falls.
    Infeasible(Vec<f64>),
    /// Floating point found no such potential, and the problem is too large for rationals.
    Open,
}

pub(super) fn decide(rules: &Rules, trace: &mut Trace) -> Result<Verdict, Stop> {
    let proves = |found: &Vec<f64>| certificate::check(rules, found).is_some();
    let found = match Some(ranks(rules)).filter(proves) {
        None => cones::steepest_potential(rules, trace)?.filter(proves),
        found => found,
    };
    if let Some(potential) = found {
        return Ok(Verdict::Infeasible(potential));
    }
    let heights = match in_rationals(rules, trace.control())? {
        Finding::Solvable => return Ok(Verdict::Feasible),
        Finding::Unknown => return Ok(Verdict::Open),
        Finding::Refuted(prices) => prices.into_iter().take(rules.states()).collect::<Vec<_>>(),
    };
    // Rounding spares the heights near 0, so each is tried in that place.
    for zero in &heights {
        trace.control().check()?;
        let rounded = heights
            .iter()
            .map(|height| (height - zero).to_f64().value());
        if let Some(potential) = Some(rounded.collect()).filter(proves) {
            return Ok(Verdict::Infeasible(potential));
        }
    }
    Err(Stop::Stalled(
        "no chain has the known weights, but the proof needs more digits than an f64 has".into(),
    ))
}

/// The rows are each state's balance, the total weight, and two for each known weight w, which may
/// be off by rounding: π − t = w (1 − ε) and t + u = 2 ε w.
fn in_rationals(rules: &Rules, control: &Control) -> Result<Finding, Stop> {
    let n = rules.states();
    let mut sides = vec![RBig::ZERO; n];
    sides.push(RBig::ONE);
    let (mut slacks, mut weighed_in) = (Vec::new(), vec![None; n]);
    for (state, weight) in rules.weights.iter().enumerate() {
        let Some(weight) = weight.as_ref().filter(|weight| weight.sign().is_gt()) else {
            continue;
        };
        let (row, leeway) = (sides.len(), weight.to_ratio() / RBig::from(ROUNDING_PARTS));
        sides.extend([weight.to_ratio() - &leeway, &leeway + &leeway]);
        slacks.push(vec![(row, RBig::NEG_ONE), (row + 1, RBig::ONE)]);
        slacks.push(vec![(row + 1, RBig::ONE)]);
        weighed_in[state] = Some(row);
    }
    let may_weigh = |&state: &usize| rules.weights[state].is_none() || weighed_in[state].is_some();
    let best_choices = |heights: &[RBig]| {
        let choice = |from: usize| {
            let mut column: Column = rules.steepest_row(from, heights);
            let total = column
                .iter()
                .map(|entry| entry.1.clone())
                .reduce(|a, b| a + b)?;
            column.extend([(from, -total), (n, RBig::ONE)]);
            column.extend(weighed_in[from].map(|row| (row, RBig::ONE)));
            Some(column)
        };
        let choices = (0..n).filter(may_weigh).filter_map(choice);
        choices.chain(slacks.iter().cloned()).collect()
    };
    simplex::decide(sides, best_choices, control)
}

/// A potential that no move raises, and that falls when a move leaves a strongly connected part. It
/// shows a weight that must drain away, however slowly.
fn ranks(rules: &Rules) -> Vec<f64> {
    let may_weigh = |state: u32| rules.weight(state as usize) != Some(0.0);
    let moves = rules.known.pattern().pairs().chain(rules.free.pairs());
    let moves = moves.filter(|&(from, to)| may_weigh(from) && may_weigh(to));
    let parts = (0..).zip(strong_of_arcs(rules.states(), moves).of);
    parts
        .map(|(state, part)| if may_weigh(state) { part.into() } else { -1.0 })
        .collect()
}
