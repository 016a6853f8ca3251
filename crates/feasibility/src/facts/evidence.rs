//! Decisions on [`Constraints`], and what proves them.

use maxchain_model::Constraints;
use maxchain_numerics::Stop;
use maxchain_numerics::exact::{IBig, Integers, Whole, decode};
use serde::{Deserialize, Serialize};

use crate::Flow;

/// Whether some flow meets every hard fact.
#[derive(Clone, Debug)]
pub enum Decision {
    /// One does.
    Feasible(Face),
    /// None does.
    Infeasible(Conflict),
    /// No exact method is affordable. These constraints have the same solutions, and are tightened
    /// as a [`Face`] is, as far as part of the facts shows.
    Open(Constraints),
    /// The work was cut short.
    Stopped(Stop),
}

/// A solver's iterate. It only saves time, and any part may be empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hint<'a> {
    /// P on each move.
    pub shares: &'a [f64],
    /// π of each state, in the unit of the targets.
    pub law: &'a [f64],
    /// log β of each state.
    pub log_beta: &'a [f64],
    /// θ of each mean: K is multiplied by exp(−θ·cost).
    pub mean_multipliers: &'a [f64],
}

/// The smallest face of the constraints that holds all their solutions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Face {
    /// The same states, moves and means, exactly feasible, and with a solution that meets every
    /// inequality strictly.
    ///
    /// A move forced to zero has a greatest value of 0, and one that is always at a bound has its
    /// two bounds equal. A state that is never visited has a hard target of 0, and keeps the bounds
    /// of its row. A mean that always holds with equality is void if the rest imply it, and
    /// otherwise an equality. A total that the rest imply is left out.
    pub constraints: Constraints,
    /// Whether numbers had to be moved to make up for rounding.
    pub rounded: bool,
    /// The proof.
    pub witness: Witness,
}

/// Evidence that the constraints have a solution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Witness {
    /// A solution: J is each amount over the scale.
    Flow(Flow),
    /// There is no mean and no positive hard target, and the bounds let a chain stay in some set of
    /// states for ever. Its stationary law is a solution.
    EndComponent,
}

/// A Farkas vector, in whole numbers of any one unit.
///
/// In a stationary chain a function of the state neither rises nor falls on average. This one
/// falls, once each move is charged for what it costs beyond the means' limits, however the rows
/// are filled in and wherever the unknown weight is put. Moves that lie in no end component carry
/// no stationary flow, and are left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    /// The function: the multiplier of each state's balance.
    pub potential: Integers,
    /// The charge for each unit of each mean's cost: not negative for a cap, not positive for a floor.
    pub mean_multipliers: Integers,
}

impl Proof {
    /// The same binary numbers, exactly. `None` if one is not finite.
    ///
    /// A `potential` may stop short of the states that take no time, and `mean_multipliers` may be
    /// empty: the checker fills them in.
    pub fn from_f64(potential: &[f64], mean_multipliers: &[f64]) -> Option<Self> {
        let all = || potential.iter().chain(mean_multipliers);
        if !all().all(|value| value.is_finite()) {
            return None;
        }
        let last_bit = |&value: &f64| {
            let (mantissa, exponent) = decode(value);
            (mantissa != 0).then(|| exponent + mantissa.trailing_zeros() as i32)
        };
        let unit = all().filter_map(last_bit).min().unwrap_or(0);
        let whole = |values: &[f64]| {
            let whole = |value: &f64| IBig::from_scaled(value.abs(), -unit) * value.signum() as i8;
            IBig::store(values.iter().map(whole).collect())
        };
        Some(Self {
            potential: whole(potential),
            mean_multipliers: whole(mean_multipliers),
        })
    }
}

/// A checked proof that the facts conflict, and the facts that it uses.
///
/// If it names none, then the states that may be visited form no cycle.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Conflict {
    /// All that must be saved.
    pub proof: Proof,
    /// The states whose targets would have to be lower, ascending.
    pub too_heavy: Vec<u32>,
    /// The states whose targets would have to be higher, ascending.
    pub too_light: Vec<u32>,
    /// The bounds that would have to be looser, as ascending places in their list.
    pub bounds: Vec<u32>,
    /// The means that would have to be looser, likewise.
    pub means: Vec<u32>,
    /// The least that the potential falls, summed over the flow, with its range scaled to 1. Where
    /// the facts leave no flow to sum over, it is the weight that has no place.
    pub fall: f64,
    /// What would do for one of the means, where that is known.
    pub attainable: Option<Attainable>,
    /// Further sets of targets that clash by themselves, smallest first.
    pub others: Vec<Clash>,
}

/// The nearest that a mean can come to its limit while every other fact holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attainable {
    /// The mean's place in its list.
    pub mean: u32,
    /// The extreme, rounded.
    pub value: f64,
    /// Whether it is the least possible mean, or else the greatest.
    pub is_least: bool,
    /// Whether the value is only a bound: no mean passes it, but none need reach it.
    #[serde(default)]
    pub is_bound: bool,
}

/// Hard targets that no flow meets together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clash {
    /// The states whose targets would have to be lower, ascending.
    pub too_heavy: Vec<u32>,
    /// The states whose targets would have to be higher, ascending.
    pub too_light: Vec<u32>,
}
