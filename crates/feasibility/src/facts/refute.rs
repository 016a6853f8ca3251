//! A diverging solver's multipliers, read as a Farkas vector.
//!
//! Where no flow meets the facts, the dual is unbounded and log β runs off along a ray. That ray is
//! a potential that falls.

use std::cell::OnceCell;
use std::collections::BinaryHeap;

use maxchain_model::{Constraints, Mean, Relation};
use maxchain_numerics::exact::ratio;
use maxchain_numerics::{Pattern, greatest_magnitude};

use super::region::{Limit, Region};
use super::rows::{Choice, Row};
use super::whole::approximate;
use super::{Attainable, Conflict, Proof, farkas};

/// Heights are rounded to this many bits, so that sums and differences of them are exact.
const GRID_BITS: i32 = 36;
/// The times that each free state may be lifted, on average.
const LIFTS: usize = 30;

/// The conflict that a diverging solver's multipliers prove, if they prove one. To try many, keep a
/// [`Refuter`].
pub fn refute(
    constraints: &Constraints,
    log_beta: &[f64],
    mean_multipliers: &[f64],
) -> Option<Conflict> {
    Refuter::new(constraints)?.refute(log_beta, mean_multipliers)
}

/// Tries multipliers as proofs of a conflict. One that fails costs a pass over the moves in `f64`.
pub struct Refuter<'a> {
    region: Region<'a>,
    /// The least and greatest P of each bound.
    limits: Vec<[f64; 2]>,
    weights: Vec<Option<f64>>,
    /// The weight that the free states share, if there is a total.
    rest: Option<f64>,
    /// The costs and the limit of each mean.
    means: Vec<(Vec<f64>, f64)>,
    backward: OnceCell<Pattern>,
}

/// Multipliers in floating point.
struct Ray {
    heights: Vec<f64>,
    charges: Vec<f64>,
    /// What a step of time may cost.
    allowance: f64,
}

impl<'a> Refuter<'a> {
    /// `None` if the numbers are too long for exact arithmetic.
    pub fn new(constraints: &'a Constraints) -> Option<Self> {
        Region::new(constraints).ok().map(Self::of_region)
    }

    pub(crate) fn of_region(region: Region<'a>) -> Self {
        let given = region.given;
        let share = |weight: &_| ratio(weight, &region.weight_unit);
        let ends = given.bounds.iter().map(|one| [&one.least, &one.greatest]);
        let mean = |mean: &Mean| {
            let costs = mean.costs.iter().map(|(_, cost)| approximate(cost));
            (costs.collect(), approximate(&mean.value))
        };
        Self {
            limits: ends.map(|ends| ends.map(approximate)).collect(),
            weights: region
                .weights
                .iter()
                .map(|one| one.as_ref().map(share))
                .collect(),
            rest: region
                .total
                .as_ref()
                .map(|total| share(&(total - region.known_time()))),
            means: given.means.iter().map(mean).collect(),
            backward: OnceCell::new(),
            region,
        }
    }

    /// The conflict that these multipliers prove, if they prove one. P is proportional to
    /// K·β·exp(−Σ θ·cost).
    pub fn refute(&self, log_beta: &[f64], mean_multipliers: &[f64]) -> Option<Conflict> {
        let (region, rows) = (&self.region, &self.region.rows);
        if log_beta.len() != region.states() || mean_multipliers.len() != region.means.len() {
            return None;
        }
        let allowed = |(&theta, mean): (&f64, &Limit)| match mean.relation {
            Some(Relation::AtMost) => theta.max(0.0),
            Some(Relation::AtLeast) => theta.min(0.0),
            Some(Relation::Equal) => theta,
            None => 0.0,
        };
        let multipliers: Vec<f64> = mean_multipliers
            .iter()
            .zip(&region.means)
            .map(allowed)
            .collect();
        let live = |(&height, &is_live): (&f64, &bool)| if is_live { height } else { 0.0 };
        let mut ray = self.ray(
            log_beta.iter().zip(&rows.live).map(live).collect(),
            &multipliers,
        );
        if !(ray.heights.iter().chain(&ray.charges)).all(|x| x.is_finite())
            || self.fall_of(&ray) <= 0.0
        {
            return None;
        }
        let size = greatest_magnitude(ray.heights.iter().chain(&ray.charges).copied());
        let step = 2f64.powi(size.max(1e-200).log2().ceil() as i32 - GRID_BITS);
        ray.heights
            .iter_mut()
            .for_each(|height| *height = (*height / step).round() * step);
        self.lift(&mut ray, step)?;
        let fall = Some(self.fall_of(&ray)).filter(|&fall| fall > 0.0)?;
        let proof = Proof::from_f64(&ray.heights, &multipliers)?;
        let mut conflict = farkas::check(region, &proof).ok()?;
        if let [mean] = conflict.means[..] {
            conflict.attainable = self.bound(mean, fall / multipliers[mean as usize]);
        }
        Some(conflict)
    }

    /// The limit up to which the same proof holds, given by how much the cost must exceed this one.
    fn bound(&self, mean: u32, excess: f64) -> Option<Attainable> {
        let region = &self.region;
        let known = || (!region.has_free_time()).then(|| region.known_time());
        let time = ratio(&region.total.clone().or_else(known)?, &region.weight_unit);
        Some(Attainable {
            mean,
            value: self.means[mean as usize].1 + excess / time,
            is_least: excess > 0.0,
            is_bound: true,
        })
    }

    fn ray(&self, heights: Vec<f64>, multipliers: &[f64]) -> Ray {
        let (mut charges, mut allowance) = (Vec::new(), 0.0);
        let means = self.means.iter().zip(&self.region.means);
        for (((costs, limit), exact), &theta) in means.zip(multipliers).filter(|at| *at.1 != 0.0) {
            charges.resize(self.region.rows.moves.len(), 0.0);
            for (cost, (entry, _)) in costs.iter().zip(exact.costs.iter()) {
                charges[*entry as usize] += theta * cost;
            }
            allowance += theta * limit;
        }
        Ray {
            heights,
            charges,
            allowance,
        }
    }

    fn rise(&self, ray: &Ray, state: usize, row: &mut Row<f64>) -> f64 {
        let rows = &self.region.rows;
        let choice = |(entry, to): (usize, usize)| {
            let [share, greatest] = rows
                .bound_on(entry)
                .map_or([0.0, 1.0], |at| self.limits[at as usize]);
            Choice {
                entry,
                gain: ray.heights[to] - ray.heights[state] - ray.charges.get(entry).unwrap_or(&0.0),
                share,
                greatest,
            }
        };
        row.fill(rows.open_moves(state).map(choice), &1.0);
        let gain: f64 = row.choices.iter().map(|one| one.share * one.gain).sum();
        gain + if self.region.is_timed(state) {
            ray.allowance
        } else {
            0.0
        }
    }

    /// Whether nothing limits the weight of a state, so that the potential may not rise from it.
    fn is_unlimited(&self, state: usize) -> bool {
        self.weights[state].is_none() && !(self.rest.is_some() && self.region.is_timed(state))
    }

    /// About how far a potential falls, summed over the flow.
    pub(crate) fn fall(&self, heights: &[f64], multipliers: &[f64]) -> f64 {
        if !heights.iter().all(|height| height.is_finite()) {
            return f64::NEG_INFINITY;
        }
        self.fall_of(&self.ray(heights.to_vec(), multipliers))
    }

    /// It leaves aside the states of unlimited weight.
    fn fall_of(&self, ray: &Ray) -> f64 {
        let (mut sum, mut level, mut row) = (0.0, None, Row::default());
        for state in self
            .region
            .rows
            .live_states()
            .filter(|&at| !self.is_unlimited(at))
        {
            let rise = self.rise(ray, state, &mut row);
            match self.weights[state] {
                Some(weight) => sum += weight * rise,
                None => level = Some(rise.max(level.unwrap_or(rise))),
            }
        }
        -sum - self.rest.unwrap_or(0.0).max(0.0) * level.unwrap_or(0.0)
    }

    /// Raises the states of unlimited weight, by whole steps, until the potential rises from none.
    fn lift(&self, ray: &mut Ray, step: f64) -> Option<()> {
        let rows = &self.region.rows;
        let key = |ray: &Ray, state: usize| ((ray.heights[state] / step) as i64, state);
        let mut lifts = LIFTS * (rows.moves.len() + 1000);
        if !rows.live_states().any(|state| self.is_unlimited(state)) {
            return Some(());
        }
        // The highest first, since most states end level with their highest successor.
        let mut highest: BinaryHeap<_> = rows.live_states().map(|at| key(ray, at)).collect();
        let (backward, mut row) = (
            self.backward.get_or_init(|| rows.moves.transpose()),
            Row::default(),
        );
        // Charges are rounded, so a rise must be clearly negative.
        let margin = if ray.charges.is_empty() {
            0.0
        } else {
            step / 2.0
        };
        while let Some(top @ (_, state)) = highest.pop() {
            let sources = backward.row(state).iter().map(|&from| from as usize);
            let is_current = top == key(ray, state);
            for from in
                sources.filter(|&from| is_current && rows.live[from] && self.is_unlimited(from))
            {
                lifts = lifts.checked_sub(rows.moves.range(from).len())?;
                let rise = self.rise(ray, from, &mut row) + margin;
                if rise > 0.0 {
                    ray.heights[from] += (rise / step).ceil() * step;
                    highest.push(key(ray, from));
                }
            }
        }
        Some(())
    }
}
