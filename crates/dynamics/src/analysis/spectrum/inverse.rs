//! The eigenvalues nearest to 1, as the greatest of (I − A)⁻¹.
//!
//! The inverse comes from an elimination that never subtracts, so a rate keeps its relative
//! accuracy however small it is. But nearest to 1 is not greatest in modulus: a mode may swing
//! for long, as on a ring road. So the rest is bounded as a part of A, and not of the inverse.

use maxchain_numerics::{Stop, Wide, greatest_magnitude, parallel};
use nalgebra::ComplexField;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::arnoldi::{Filter, leading};
use super::block::{Block, Side};
use super::enclosure::{Projection, has_norm_below};
use super::rates::{Bracket, Rates};
use super::schur::Complex;
use super::vectors::{add, project_out, random, scale};
use crate::analysis::ACCURACY;
use crate::killed::Killed;

/// The tries at bounding the rest, each with more eigenvalues taken out and a higher power.
const ATTEMPTS: usize = 4;
/// The least rate that A's own rounding lets a bound on the rest show.
const LEAST_SHOWN: f64 = 1e-11;

/// (I − A)⁻¹, on what is orthogonal to the stationary vector.
pub(super) struct Inverse<'a> {
    block: &'a Block<'a>,
    solver: Solver<'a>,
    noise: f64,
}

/// The share of an [`Inverse`] that threads may hold together.
struct Solver<'a> {
    killed: &'a Killed,
    nodes: usize,
    support: &'a [u32],
    stationary: &'a [Vec<f64>],
    /// D, over the support.
    scales: Vec<f64>,
}

impl Solver<'_> {
    fn solve(&self, vector: &[f64], side: Side) -> Vec<f64> {
        let mut vector = vector.to_vec();
        project_out(&mut vector, self.stationary);
        let mut whole = vec![0.0; self.nodes];
        let places = || self.support.iter().zip(&self.scales);
        for ((&node, scale), entry) in places().zip(&vector) {
            whole[node as usize] = match side {
                Side::Right => entry / scale,
                Side::Left => entry * scale,
            };
        }
        self.killed.solve(&mut whole, side == Side::Left);
        for ((&node, scale), entry) in places().zip(&mut vector) {
            *entry = match side {
                Side::Right => whole[node as usize] * scale,
                Side::Left => whole[node as usize] / scale,
            };
        }
        project_out(&mut vector, self.stationary);
        vector
    }
}

impl<'a> Inverse<'a> {
    /// `killed` is the block's own walk, ended at a heavy state if nothing else ends it. `None`
    /// unless it was eliminated, and stays within the range of `f64`.
    pub fn new(block: &'a Block<'a>, killed: &'a Killed) -> Option<Self> {
        killed.work_of_solve()?;
        let (nodes, most) = (block.part.moves.rows(), Wide::greatest(&block.scales));
        let scales = maxchain_numerics::pick(&block.scales, &block.support);
        let scales: Vec<f64> = scales.map(|scale| (scale / most).to_f64()).collect();
        let solver = Solver {
            killed,
            nodes,
            support: &block.support,
            stationary: &block.stationary,
            scales,
        };
        // Schur's test, with D as its vector, bounds the norm of the inverse that is applied.
        let weights: Vec<f64> = solver.scales.iter().map(|scale| scale * scale).collect();
        let mut forward = block.spread(&vec![1.0; weights.len()]);
        let mut backward = block.spread(&weights);
        killed.solve(&mut forward, false);
        killed.solve(&mut backward, true);
        let backward =
            std::iter::zip(block.gather(&backward), &weights).map(|(sum, own)| sum / own);
        let norm = (greatest_magnitude(forward.into_iter()) * greatest_magnitude(backward)).sqrt();
        (norm < 1e140 && weights.iter().all(|&weight| weight > 1e-280)).then(|| Self {
            block,
            solver,
            noise: f64::EPSILON * (16.0 + (nodes as f64).sqrt()) * norm,
        })
    }

    /// The `count` least rates, if they belong to eigenvalues near 1.
    pub fn search(
        &self,
        count: usize,
        chance: &mut Xoshiro256PlusPlus,
    ) -> Result<Option<Rates>, Stop> {
        let (block, len) = (self.block, self.block.support.len());
        let (known, is_symmetric) = (block.stationary.len(), block.is_symmetric);
        let mut basis = block.stationary.clone();
        // Where A is not normal, its norm on the rest is above the rest's eigenvalues.
        let spread = if is_symmetric { 1.0 } else { 1.5 };
        for attempt in 0..ATTEMPTS {
            let missing = (count + known).saturating_sub(basis.len()).max(attempt);
            let ritz = leading(self, &basis, random(len, chance), (missing, spread))?;
            basis.extend(ritz.vectors);
            if basis.len() == known || basis.len() == len {
                break;
            }
            let apply = |vector: &[f64], side| self.apply(vector, side);
            let inverse = Projection::of(apply, &basis, known, is_symmetric)?;
            let rates = inverse.eigenvalues.iter().map(|pair| bracket(pair.0, 0.0));
            let rates = Rates::least(count, &rates.collect::<Vec<_>>(), Bracket::INFINITE);
            let mut found = rates.0.iter().map(|rate| rate.lower);
            let last = found.rfind(|rate| rate.is_finite()).unwrap_or(0.0);
            let floor = match is_symmetric {
                true => last * (1.0 - 0.2 * ACCURACY),
                false => last * 1.05,
            };
            let (floor, power) = (floor.max(LEAST_SHOWN), 4 << attempt);
            // Modes this fast are the business of powers.
            if floor * f64::from(power) > 4.0 {
                break;
            }
            if self.rest_decays(&basis, floor, power, chance)? {
                let step = |vector: &[f64], side| block.step(vector, side);
                let direct = Projection::of(step, &basis, known, is_symmetric)?;
                let floor = floor - block.rounding();
                return Ok(Some(self.enclose(count, [&inverse, &direct], floor, power)));
            }
        }
        Ok(None)
    }

    /// Whether ‖Dᵏ‖ < e^(−k·`rate`), for k = `power`. Since 1 / (1 − e^(−2kx)) is near
    /// 1/2 + 1/(2kx), the inverse's symmetric part is a close preconditioner.
    fn rest_decays(
        &self,
        basis: &[Vec<f64>],
        rate: f64,
        power: u32,
        chance: &mut Xoshiro256PlusPlus,
    ) -> Result<bool, Stop> {
        let (block, solver) = (self.block, &self.solver);
        let raised = |vector: &[f64], side| {
            (1..power).try_fold(block.step(vector, side)?, |image, _| {
                block.step(&image, side)
            })
        };
        let precondition = |vector: &[f64]| {
            if self.noise > 0.1 {
                return Ok(vector.to_vec());
            }
            block.spend(2.0 * self.work())?;
            let solve = |side| solver.solve(vector, side);
            let (mut sum, other) = match block.is_symmetric {
                true => (solve(Side::Right), None),
                false => parallel::join(
                    self.work() as usize,
                    || solve(Side::Right),
                    || Some(solve(Side::Left)),
                ),
            };
            match other {
                Some(other) => add(&mut sum, 1.0, &other),
                None => scale(&mut sum, 2.0),
            }
            add(&mut sum, 2.0 * f64::from(power), vector);
            Ok(sum)
        };
        let ceiling = (-rate * f64::from(power)).exp();
        let probe = random(block.support.len(), chance);
        has_norm_below(raised, precondition, basis, ceiling, probe)
    }

    /// The rates, given that the rest decays at `floor` or faster over `power` steps.
    fn enclose(
        &self,
        count: usize,
        [inverse, direct]: [&Projection; 2],
        floor: f64,
        power: u32,
    ) -> Rates {
        let noise = self.noise + inverse.rounding;
        let residual = inverse.residual + self.noise;
        let stray = direct.residual + self.block.rounding();
        let values = inverse.eigenvalues.iter();
        if self.block.is_symmetric {
            let brackets = values.map(|pair| bracket(pair.0, residual + noise));
            let floor = 1.0 / (1.0 / floor + residual) - 2.0 * stray * stray;
            let rest = Bracket::new(floor, f64::INFINITY);
            return Rates::least(count, &brackets.collect::<Vec<_>>(), rest);
        }
        let boundary = floor / 1.025;
        // This bounds ‖(z − D)⁻¹‖ for every z whose rate is below the boundary.
        let power = f64::from(power);
        let resolvent = power * (power * floor).exp() / (power * (floor - boundary)).exp_m1();
        let reach = (direct.coupling + self.block.rounding()) * stray * resolvent;
        let most = direct.eigenvalues.iter().map(|pair| pair.1);
        let reach = reach * most.fold(1.0, f64::max);
        let brackets = values.map(|&(value, times)| {
            // A's own projection puts the eigenvalue within this distance of 1.
            let distance = 2.0 / value.modulus() + reach;
            let resolvent = distance * (1.0 + distance * resolvent);
            let shift = noise + (inverse.coupling + noise) * residual * resolvent;
            bracket(value, times * shift)
        });
        Rates::outside(count, brackets.collect(), boundary)
    }

    pub fn work(&self) -> f64 {
        self.solver.killed.work_of_solve().unwrap_or(0) as f64
    }
}

impl Filter for Inverse<'_> {
    fn block(&self) -> &Block<'_> {
        self.block
    }

    fn apply(&self, vector: &[f64], side: Side) -> Result<Vec<f64>, Stop> {
        self.block.spend(self.work())?;
        Ok(self.solver.solve(vector, side))
    }

    fn noise(&self) -> f64 {
        self.noise
    }

    fn tolerance(&self, value: Complex) -> f64 {
        let rate = bracket(value, 0.0).lower.min(1.0);
        2e-3 * ACCURACY * rate * value.norm_sqr()
    }
}

/// The rate of λ = 1 − 1/θ, for a θ within `radius` of `value`.
fn bracket(value: Complex, radius: f64) -> Bracket {
    let modulus = value.modulus();
    if radius >= modulus {
        return Bracket::UNKNOWN;
    }
    let distance = value.conj() / modulus / modulus;
    let gap = (2.0 * distance.re - distance.norm_sqr()) / (1.0 + (1.0 - distance).modulus());
    let radius = radius / modulus / (modulus - radius);
    Bracket::new(gap - radius, gap + radius).map(|gap| -(-gap.min(1.0)).ln_1p())
}
