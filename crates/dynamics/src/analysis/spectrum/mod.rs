//! The spectral gap and the leading time scales, each between two bounds.
//!
//! The spectrum of a chain is that of its classes. For each class, the stages in [`rates_of`] bound
//! the least decay rates −ln |λ| until those are settled. A stage that fails only leaves the bounds
//! as they were, so a figure is right or is left out.

mod arnoldi;
mod block;
mod enclosure;
mod inverse;
mod powers;
mod rates;
mod schur;
mod vectors;

use maxchain_model::words::rounded;
use maxchain_numerics::{Control, Stop, Wide, perron};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Effort, unless_stalled};
use crate::classes::{Part, Structure};
use crate::killed::Killed;
use arnoldi::Filter;
use block::Block;
use inverse::Inverse;
use powers::{Polynomial, Squares};
use rates::{Bracket, FASTEST_LISTED, Rates};

/// The most modes for which all eigenvalues are found at once.
const FEW: usize = 48;
/// The squarings between two searches. One search settles rates within 10⁵ of each other.
const SQUARINGS: i32 = 8;
/// The steps or solves that one stage may take, however large the class.
const STEPS: f64 = 1e3;
/// The same for the powers of a class within the dense limit.
const DENSE_STEPS: f64 = 3e4;

/// Bounds on the least rates of the modes that die out.
pub(super) struct Spectrum(Rates);

impl Spectrum {
    pub fn of(
        structure: &Structure,
        count: usize,
        effort: Effort,
        control: &Control,
    ) -> Result<Self, Stop> {
        let mut brackets = Vec::new();
        for part in &structure.parts {
            let Some(period) = part.period else { continue };
            let rates = rates_of(part, count.div_ceil(period), effort, control)?;
            let of_one_move = |rate: Bracket| rate.map(|rate| rate / period as f64);
            let copies = |rate| std::iter::repeat_n(of_one_move(rate), period.min(count));
            brackets.extend(rates.0.into_iter().flat_map(copies));
        }
        Ok(Self(Rates::least(count, &brackets, Bracket::INFINITE)))
    }

    /// The spectral gap of a chain that has one eigenvalue of modulus 1.
    pub fn gap(&self) -> Result<f64, Stop> {
        let gap = self.0.0[0].gap();
        gap.value().ok_or_else(|| unsettled(gap))
    }

    /// The first `count` time scales, and why the list ends early if it does.
    pub fn time_scales(&self, count: usize) -> (Vec<f64>, Option<Stop>) {
        let mut scales = Vec::new();
        let rates = self.0.0.iter().take(count);
        for rate in rates.take_while(|rate| rate.lower < FASTEST_LISTED) {
            let scale = Bracket::new(1.0 / rate.upper, 1.0 / rate.lower);
            match scale.value() {
                Some(scale) => scales.push(scale),
                None => return (scales, Some(unsettled(scale))),
            }
        }
        (scales, None)
    }
}

fn unsettled(figure: Bracket) -> Stop {
    // Rounding outwards keeps the printed bounds true.
    let [lower, upper] = [figure.lower * 0.995, figure.upper * 1.005].map(|end| rounded(end, 3));
    let known = match figure.lower > 0.0 && figure.upper.is_finite() {
        true => format!("; it is between {lower} and {upper}"),
        false => String::new(),
    };
    Stop::Stalled(format!(
        "its eigenvalue is too sensitive to rounding, or too crowded, to be bounded to six digits{known}"
    ))
}

/// The bounds so far on the least rates of one block's step.
struct Progress<'a> {
    block: &'a Block<'a>,
    rates: Rates,
    chance: Xoshiro256PlusPlus,
}

/// The `count` least rates of one class, over as many moves as its period.
fn rates_of(part: &Part, count: usize, effort: Effort, control: &Control) -> Result<Rates, Stop> {
    let only = |rates: &[Bracket]| Ok(Rates::least(count, rates, Bracket::INFINITE));
    match (part.moves.rows(), part.is_recurrent) {
        (1, true) => return only(&[]),
        (1, false) => {
            let (stay, leak) = (part.moves.get(0, 0), part.leaks[0]);
            let rate = (leak / stay).ln_1p();
            return only(&[Bracket::new(rate, rate)]);
        }
        _ => {}
    }
    let mut rates = Rates(vec![Bracket::UNKNOWN; count]);
    let weights = match part.is_recurrent {
        true => part.law(control)?.to_vec(),
        false => transient_weights(part, &mut rates.0[0], control)?,
    };
    let block = Block::new(part, &weights, control);
    if block.modes() == 0 {
        return only(&[]);
    }
    rates.0[block.modes().min(count)..].fill(Bracket::INFINITE);
    let mut progress = Progress {
        block: &block,
        rates,
        chance: Xoshiro256PlusPlus::seed_from_u64(0),
    };
    let is_small = part.states.len() <= effort.dense_limit;
    let is_tiny = is_small && block.modes() <= FEW;
    let steps = if is_small { DENSE_STEPS } else { STEPS };
    if is_tiny {
        progress.run(f64::INFINITY, Progress::exhaust)?;
    } else {
        progress.run(0.0, |progress| progress.invert(effort))?;
    }
    if is_small {
        progress.run(f64::INFINITY, Progress::square)?;
    }
    progress.run(effort.work(steps * block.work_of_step()), Progress::raise)?;
    Ok(progress.rates)
}

/// The left Perron vector over the right one. Their bounds on the root narrow the `least` rate.
fn transient_weights(
    part: &Part,
    least: &mut Bracket,
    control: &Control,
) -> Result<Vec<Wide>, Stop> {
    let right = perron::vector(&part.moves, control)?;
    let left = perron::vector_below(&part.moves.transpose(), right.upper, control)?;
    if part.moves.rows() == part.states.len() {
        let (period, slack) = (part.period.unwrap_or(1) as f64, 4.0 * f64::EPSILON);
        let rate = Bracket::new(-right.upper.ln() - slack, -right.lower.ln() + slack);
        *least = rate.map(|rate| rate * period);
    }
    let ratios = std::iter::zip(left.vector, right.vector);
    Ok(ratios.map(|(left, right)| left / right).collect())
}

impl Progress<'_> {
    /// The rates that are neither settled nor too fast to list.
    fn open(&self) -> impl Iterator<Item = &Bracket> {
        let period = self.block.period() as f64;
        let is_open = move |(index, rate): &(usize, &Bracket)| {
            let rate = rate.map(|rate| rate / period);
            let is_fast = rate.lower >= FASTEST_LISTED;
            let needs_no_more = is_fast && (*index > 0 || rate.gap().value().is_some());
            rate.value().is_none() && !needs_no_more
        };
        let rates = self.rates.0.iter().enumerate();
        rates.filter(is_open).map(|pair| pair.1)
    }

    fn is_done(&self) -> bool {
        self.open().next().is_none()
    }

    fn count(&self) -> usize {
        self.rates.0.len()
    }

    /// Runs a stage that may take this much `work`, if anything is left to settle.
    fn run(
        &mut self,
        work: f64,
        stage: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if !self.is_done() {
            self.block.allow(work);
            unless_stalled(stage(self))?.ok();
        }
        Ok(())
    }

    /// Narrows the rates by one search, and returns the moduli of its Ritz values.
    fn search(&mut self, polynomial: &Polynomial) -> Result<Vec<f64>, Stop> {
        let search = polynomial.search(self.count(), &mut self.chance)?;
        search.rates.inspect(|rates| self.rates.narrow(rates));
        Ok(search.moduli)
    }

    /// Every eigenvalue of a tiny class.
    fn exhaust(&mut self) -> Result<(), Stop> {
        let step = Polynomial::power(self.block, 1, &mut self.chance)?;
        let rates = step.exhaust(self.count(), &mut self.chance)?;
        self.rates.narrow(&rates);
        Ok(())
    }

    /// Slow modes near 1, where the class can be eliminated: maps, paths and light bridges.
    fn invert(&mut self, effort: Effort) -> Result<(), Stop> {
        let (block, part) = (self.block, self.block.part);
        let own;
        let killed = if part.is_recurrent && part.has_heavy_ground(block.control)? {
            part.grounded(block.control)?
        } else {
            let ground = part.is_recurrent.then(|| part.heaviest(block.control));
            let ground = ground.transpose()?;
            let is_open = |node| Some(node) != ground;
            own = Killed::leaking(&part.moves, &part.leaks, is_open, block.control)?;
            &own
        };
        if let Some(inverse) = Inverse::new(block, killed) {
            block.allow(effort.work(STEPS * (inverse.work() + block.work_of_step())));
            let rates = inverse.search(self.count(), &mut self.chance)?;
            rates.inspect(|rates| self.rates.narrow(rates));
        }
        Ok(())
    }

    /// Slow modes anywhere near the unit circle, at any scales, in a small class.
    fn square(&mut self) -> Result<(), Stop> {
        // Faster modes are better left to `raise`, which scales them up as it goes.
        const SLOW: f64 = 1e-3;
        if self.open().all(|rate| rate.lower > SLOW) {
            return Ok(());
        }
        let mut squares = Squares::new(self.block)?;
        while let Some(power) = squares.raise(SQUARINGS)? {
            let moduli = self.search(&power)?;
            if self.is_done() || moduli[0] < 0.5 {
                break;
            }
        }
        Ok(())
    }

    /// Modes of any kind, by polynomials of rising degree.
    fn raise(&mut self) -> Result<(), Stop> {
        let (block, mut degree) = (self.block, 1);
        // The modulus of a mode that is faster than all those wanted, and of the slowest.
        let mut range: Option<[f64; 2]> = None;
        loop {
            let polynomial = match range {
                Some([unit, most]) => Polynomial::chebyshev(block, degree, unit, most),
                None => Polynomial::power(block, degree, &mut self.chance)?,
            };
            let moduli = self.search(&polynomial)?;
            // A higher degree would only sink the open modes further into the rounding errors.
            let settled = self
                .rates
                .0
                .iter()
                .take_while(|rate| rate.value().is_some());
            let first_open = moduli.get(settled.count()).unwrap_or(&0.0);
            let is_sunk = degree >= 4 && *first_open < 1e4 * polynomial.noise();
            if self.is_done() || is_sunk || degree > 8 * block.modes() {
                return Ok(());
            }
            // Ritz values of a symmetric operator are below its eigenvalues, one for one.
            let modulus = |index| Some((-polynomial.rate(*moduli.get(index)?)).exp());
            if let (true, Some(unit), Some(most)) =
                (block.is_symmetric, modulus(self.count() + 1), modulus(0))
            {
                range = (unit > 0.5).then_some([unit, most]);
            }
            degree *= if degree < 4 { 2 } else { 4 };
        }
    }
}
