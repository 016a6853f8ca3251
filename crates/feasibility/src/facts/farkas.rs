//! The exact check of a [`Proof`].
//!
//! A state's *rise* is the most that the potential, less the charges for costs, can be expected to
//! go up in one step from it. Every solution has Σ π·rise ≥ 0. So there is none if that sum is
//! negative for every π that the targets and the total allow, rounding included.

use dashu_int::ops::Abs;
use maxchain_model::{Constraints, Relation};
use maxchain_numerics::components::strong;
use maxchain_numerics::exact::{IBig, Integers, Whole, ratio};

use super::region::Region;
use super::rows::{End, Row};
use super::whole::ceiling;
use super::{Clash, Conflict, Proof};
use crate::{Flaw, ROUNDING_PARTS};

/// A target is named if it pulls with at least one part in this many of the strongest pull.
const NAMED_PARTS: i64 = 1_000_000;
/// Rises are rounded up to this many bits below the finest bound.
const SPARE_BITS: usize = 128;

/// Confirms in exact arithmetic that no flow meets `constraints`, even if each hard target and each
/// mean's limit moves by one part in 10¹².
pub fn check_conflict(constraints: &Constraints, proof: &Proof) -> Result<Conflict, Flaw> {
    check(&Region::new(constraints)?, proof)
}

/// `region` must be as it was made.
pub(crate) fn check(region: &Region, proof: &Proof) -> Result<Conflict, Flaw> {
    let slope = Slope::new(region, proof)?;
    if let Some(conflict) = without_potential(region) {
        return Ok(Conflict {
            proof: proof.clone(),
            ..conflict
        });
    }
    let rises = slope.rises();
    let level = level(region, &rises)?;
    let pull = |state: usize| match region.is_timed(state) {
        true => &rises[state] - &level,
        false => rises[state].clone(),
    };
    // The Lagrangian bound on Σ π·rise, with the level as the total's multiplier.
    let (mut sum, mut margin, mut strongest) = (IBig::ZERO, IBig::ZERO, IBig::ZERO);
    for (state, weight) in region.positive_weights() {
        let pull = pull(state);
        let term = weight * &pull;
        sum += &term;
        margin += term.abs();
        strongest = strongest.max(pull.abs());
    }
    sum += region.total.as_ref().map_or(IBig::ZERO, |all| all * &level);
    if &sum * ROUNDING_PARTS + margin >= IBig::ZERO {
        return Err(Flaw::NotViolated);
    }

    let mut conflict = bare(proof.clone());
    let least_named = strongest / NAMED_PARTS;
    for (state, _) in region.positive_weights() {
        let pull = pull(state);
        if pull > least_named {
            conflict.too_light.push(state as u32);
        } else if -pull > least_named {
            conflict.too_heavy.push(state as u32);
        }
    }
    name_zero_targets(region, &mut conflict);
    conflict.bounds = slope.binding_bounds(&level);
    let used = |&mean: &usize| !slope.multipliers[mean].is_zero();
    let means = region.active_means().filter(used);
    conflict.means = means.map(|mean| mean as u32).collect();
    let unit = slope.range() * &slope.fineness * ROUNDING_PARTS * &region.weight_unit;
    conflict.fall = ratio(&-sum, &unit);
    Ok(conflict)
}

/// A proof, in the units of a region.
struct Slope<'a> {
    region: &'a Region<'a>,
    heights: Vec<IBig>,
    multipliers: Vec<IBig>,
    /// For each move, or empty.
    charges: Vec<IBig>,
    /// What a step of time may cost, with the means' limits eased by rounding; times `ROUNDING_PARTS`.
    allowance: IBig,
    /// The parts of one unit of height in which a rise is counted, beside `ROUNDING_PARTS`.
    fineness: IBig,
}

impl<'a> Slope<'a> {
    fn new(region: &'a Region, proof: &Proof) -> Result<Self, Flaw> {
        let (given, means) = (proof.potential.len(), proof.mean_multipliers.len());
        if !(region.given.timed..=region.states()).contains(&given)
            || ![0, region.means.len()].contains(&means)
        {
            return Err(Flaw::Malformed(
                "a proof needs one number for each state and each mean",
            ));
        }
        let mut multipliers = proof.mean_multipliers.times(&IBig::ONE);
        multipliers.resize(region.means.len(), IBig::ZERO);
        let mut allowance = IBig::ZERO;
        for (mean, multiplier) in region.means.iter().zip(&multipliers) {
            let is_allowed = match mean.relation {
                Some(Relation::AtMost) => *multiplier >= IBig::ZERO,
                Some(Relation::AtLeast) => *multiplier <= IBig::ZERO,
                Some(Relation::Equal) | None => true,
            };
            if !is_allowed {
                return Err(Flaw::Malformed("a mean's multiplier has the wrong sign"));
            }
            let limit = multiplier * &mean.value;
            allowance += &limit * ROUNDING_PARTS + limit.abs();
        }
        let charges = region.charges(&multipliers);
        let unit = match charges.is_empty() {
            true => &IBig::ONE,
            false => &region.cost_unit,
        };
        let finest = region.rows.units.iter().max().filter(|unit| !unit.is_one());
        let mut slope = Self {
            region,
            heights: proof.potential.times(unit),
            multipliers,
            charges,
            allowance,
            fineness: finest.map_or(IBig::ONE, |unit| unit << SPARE_BITS),
        };
        slope.fill_in_heights();
        Ok(slope)
    }

    /// Gives each state that was left out the least height from which it does not rise. They take
    /// no time, so they form no cycle.
    fn fill_in_heights(&mut self) {
        let (rows, given) = (&self.region.rows, self.heights.len());
        self.heights.resize(self.region.states(), IBig::ZERO);
        let mut row = Row::default();
        for _ in given..self.heights.len() {
            let mut is_changed = false;
            for state in (given..self.heights.len()).filter(|&state| rows.live[state]) {
                rows.steepest(state, |entry, to| self.gain(entry, to), &mut row);
                let height = ceiling(row.gain(), &rows.units[state]);
                is_changed |= height != self.heights[state];
                self.heights[state] = height;
            }
            if !is_changed {
                return;
            }
        }
    }

    fn gain(&self, entry: usize, to: usize) -> IBig {
        match self.charges.get(entry) {
            Some(charge) => &self.heights[to] - charge,
            None => self.heights[to].clone(),
        }
    }

    /// The rise of a state whose row has a mean gain of `gain` / `unit`, rounded up.
    fn rise(&self, state: usize, gain: IBig, unit: &IBig) -> IBig {
        let mut rise = (gain - &self.heights[state] * unit) * ROUNDING_PARTS;
        if self.region.is_timed(state) {
            rise += &self.allowance * unit;
        }
        ceiling(rise * &self.fineness, unit)
    }

    /// 0 for a state that is never visited.
    fn rises(&self) -> Vec<IBig> {
        let rows = &self.region.rows;
        let mut rises = vec![IBig::ZERO; self.heights.len()];
        let mut row = Row::default();
        for state in rows.live_states() {
            rows.steepest(state, |entry, to| self.gain(entry, to), &mut row);
            rises[state] = self.rise(state, row.gain(), &rows.units[state]);
        }
        rises
    }

    /// The bounds that keep a rise down where that matters.
    fn binding_bounds(&self, level: &IBig) -> Vec<u32> {
        let (region, rows) = (self.region, &self.region.rows);
        let (mut binding, mut row) = (Vec::new(), Row::default());
        for state in rows.live_states() {
            let successors = rows.moves.row(state).iter().map(|&to| to as usize);
            let moves = rows.moves.range(state).zip(successors);
            if moves.clone().all(|(at, _)| rows.bound_on(at).is_none()) {
                continue;
            }
            let moves = moves.filter(|&(_, to)| rows.live[to]);
            if region.weights[state].is_none() {
                let best = moves.clone().map(|(entry, to)| self.gain(entry, to)).max();
                let unbounded = self.rise(state, best.unwrap_or_default(), &IBig::ONE);
                if unbounded <= level * u8::from(region.is_timed(state)) {
                    continue;
                }
            }
            rows.steepest(state, |entry, to| self.gain(entry, to), &mut row);
            let held = row.choices.iter().filter(|one| match row.end_of(one) {
                Some(End::Least) => !one.share.is_zero(),
                end => end.is_some(),
            });
            let barred = moves.filter(|&(entry, to)| {
                !rows.open[entry] && self.gain(entry, to) > *row.threshold()
            });
            let entries = held.map(|one| one.entry).chain(barred.map(|one| one.0));
            binding.extend(entries.filter_map(|entry| rows.bound_on(entry)));
        }
        binding.sort_unstable();
        binding
    }

    /// The range of the heights, or the greatest charge if that is more.
    fn range(&self) -> IBig {
        let heights = || self.region.rows.live_states().map(|at| &self.heights[at]);
        let ends = heights().max().zip(heights().min());
        let range = ends.map_or(IBig::ZERO, |(top, bottom)| top - bottom);
        let charges = self.charges.iter().map(|charge| charge.abs());
        charges.fold(range, Ord::max).max(IBig::ONE)
    }
}

/// The multiplier of the total that gives the best bound: at least the rise of any free state that
/// takes time. A flaw if weight without limit could sit where the potential rises.
fn level(region: &Region, rises: &[IBig]) -> Result<IBig, Flaw> {
    let is_limited = |state: usize| region.total.is_some() && region.is_timed(state);
    let free = region.free_states();
    if (free.clone()).any(|state| !is_limited(state) && rises[state] > IBig::ZERO) {
        return Err(Flaw::NotViolated);
    }
    let Some(total) = &region.total else {
        return Ok(IBig::ZERO);
    };
    let floor = free.filter(|&at| is_limited(at)).map(|at| &rises[at]).max();
    // The bound is convex in the level, and this is its slope below every rise.
    let known = region.known_time();
    let mut slope = (total - &known) * ROUNDING_PARTS - known;
    let mut level = floor;
    if floor.is_none() || slope < IBig::ZERO {
        let timed = region.positive_weights().filter(|at| is_limited(at.0));
        let mut hard: Vec<_> = timed.map(|(at, weight)| (&rises[at], weight)).collect();
        hard.sort_unstable();
        for (rise, weight) in hard {
            level = level.max(Some(rise));
            slope += weight * 2;
            if slope >= IBig::ZERO {
                break;
            }
        }
    }
    Ok(level.cloned().unwrap_or_default())
}

fn bare(proof: Proof) -> Conflict {
    Conflict {
        proof,
        too_heavy: Vec::new(),
        too_light: Vec::new(),
        bounds: Vec::new(),
        means: Vec::new(),
        fall: 0.0,
        attainable: None,
        others: Vec::new(),
    }
}

/// The conflict that any potential shows: weight where no chain can stay, or a total out of reach.
pub(crate) fn without_potential(region: &Region) -> Option<Conflict> {
    let level = || {
        bare(Proof {
            potential: Integers::Small(vec![0; region.states()]),
            mean_multipliers: Integers::Small(Vec::new()),
        })
    };
    let mut stranded = (region.positive_weights()).filter(|at| !region.rows.live[at.0]);
    if let Some((state, weight)) = stranded.next() {
        let alone = |(state, _)| Clash {
            too_heavy: vec![state as u32],
            too_light: Vec::new(),
        };
        let mut conflict = level();
        conflict.too_heavy.push(state as u32);
        conflict.others = stranded.map(alone).collect();
        conflict.fall = ratio(weight, &region.weight_unit);
        name_what_strands(region, Some(state), &mut conflict);
        return Some(conflict);
    }
    let (total, known) = (region.total.as_ref()?, region.known_time());
    let excess = &known - total;
    let is_short = excess < IBig::ZERO;
    if (&excess).abs() * ROUNDING_PARTS <= known || (is_short && region.has_free_time()) {
        return None;
    }
    let mut conflict = level();
    let timed = region.positive_weights().filter(|at| region.is_timed(at.0));
    let states = timed.map(|(state, _)| state as u32).collect();
    conflict.fall = ratio(&excess.abs(), &region.weight_unit);
    if is_short {
        conflict.too_light = states;
        name_what_strands(region, None, &mut conflict);
    } else {
        conflict.too_heavy = states;
    }
    Some(conflict)
}

/// Names the bounds and the targets of 0 that break the cycles through one state, or through any.
fn name_what_strands(region: &Region, through: Option<usize>, conflict: &mut Conflict) {
    let (rows, parts) = (&region.rows, strong(&region.rows.moves));
    let is_lost = |state: usize| {
        let part = parts.of[state];
        let mut successors = rows.moves.row(state).iter();
        !rows.live[state]
            && through.is_none_or(|through| parts.of[through] == part)
            && successors.any(|&to| parts.of[to as usize] == part)
    };
    let lost: Vec<bool> = (0..region.states()).map(is_lost).collect();
    let impossible = rows.impossible.iter().map(|&state| state as usize);
    let entries = impossible
        .filter(|&at| lost[at])
        .flat_map(|at| rows.moves.range(at));
    conflict.bounds = entries.filter_map(|entry| rows.bound_on(entry)).collect();
    if conflict.bounds.is_empty() {
        let moves = rows.moves.pairs().enumerate();
        let touching = moves.filter(|&(entry, (from, to))| {
            lost[from as usize] || (lost[to as usize] && !rows.open[entry])
        });
        conflict.bounds = touching.filter_map(|(at, _)| rows.bound_on(at)).collect();
    }
    let zeros = (0..region.states()).filter(|&state| lost[state] && is_zero(region, state));
    conflict.too_light.extend(zeros.map(|state| state as u32));
    conflict.too_light.sort_unstable();
}

/// Names each target of 0 that a heavy state leads to, or that leads to a light one.
fn name_zero_targets(region: &Region, conflict: &mut Conflict) {
    let moves = &region.rows.moves;
    let after_heavy = conflict
        .too_heavy
        .iter()
        .flat_map(|&at| moves.row(at as usize));
    let is_light = |state: &u32| conflict.too_light.binary_search(state).is_ok();
    let before_light = (0..region.states() as u32)
        .filter(|&at| is_zero(region, at as usize) && moves.row(at as usize).iter().any(is_light));
    let zeros = after_heavy
        .copied()
        .filter(|&at| is_zero(region, at as usize));
    let zeros: Vec<u32> = zeros.chain(before_light).collect();
    conflict.too_light.extend(zeros);
    conflict.too_light.sort_unstable();
    conflict.too_light.dedup();
}

fn is_zero(region: &Region, state: usize) -> bool {
    let value = region.given.targets[state].value();
    !region.rows.live[state] && value.is_some_and(|value| value.sign().is_eq())
}

/// A proof from heights and multipliers in the units of `region`.
pub(crate) fn proof(region: &Region, heights: Vec<IBig>, multipliers: &[IBig]) -> Proof {
    let multipliers = multipliers.iter().map(|one| one * &region.cost_unit);
    Proof {
        potential: IBig::store(heights),
        mean_multipliers: IBig::store(multipliers.collect()),
    }
}
