//! Polynomials in a block's step that pull the moduli of its eigenvalues apart.

use maxchain_numerics::{Control, Stop, Wide};
use nalgebra::{ComplexField, DMatrix, DVectorView};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::arnoldi::{Filter, leading};
use super::block::{Block, Side};
use super::enclosure::{Projection, has_norm_below};
use super::rates::{Bracket, Rates, pool};
use super::schur::Complex;
use super::vectors::{add, normalize, orthogonalize, project_out, random, scale};
use crate::analysis::ACCURACY;

/// The most copies of a repeated eigenvalue to look for, beyond those that are wanted.
const MOST_COPIES: usize = 24;
/// The random vectors that measure a norm. One alone is too often nearly orthogonal to a mode.
const PROBES: usize = 4;
/// The products in one panel of a dense multiplication, between looks at the time limit.
const PANEL: usize = 1 << 28;

/// A polynomial of some `degree` in A / `unit`.
pub(super) struct Polynomial<'a> {
    block: &'a Block<'a>,
    form: Form,
    degree: f64,
    unit: f64,
    noise: f64,
}

enum Form {
    /// The power, one step at a time.
    Power,
    /// Chebyshev's polynomial, for a real spectrum.
    Chebyshev,
    /// The power, written out.
    Dense(DMatrix<f64>),
}

/// What a search found.
pub(super) struct Search {
    pub rates: Option<Rates>,
    /// The moduli of the first run's Ritz values, falling.
    pub moduli: Vec<f64>,
}

impl<'a> Polynomial<'a> {
    /// An error made at one step is carried through all the others. Random vectors' images
    /// measure how much that can magnify it, which is vast near a defective eigenvalue.
    pub fn power(
        block: &'a Block<'a>,
        degree: usize,
        chance: &mut Xoshiro256PlusPlus,
    ) -> Result<Self, Stop> {
        let mut logs = vec![f64::NEG_INFINITY; degree + 1];
        for _ in 0..PROBES {
            let mut vector = random(block.support.len(), chance);
            let mut log = normalize(&mut vector).ln();
            logs[0] = logs[0].max(log);
            for longest in &mut logs[1..] {
                vector = block.step(&vector, Side::Right)?;
                log += normalize(&mut vector).max(f64::EPSILON).ln();
                *longest = longest.max(log);
            }
        }
        let log_unit = ((logs[degree] - logs[0]) / degree as f64).max(-7.0);
        let log_norm = |power: usize| (logs[power] + 2.0).min(0.0);
        let carried = (0..degree).map(|before| {
            (log_norm(before) + log_norm(degree - 1 - before) - degree as f64 * log_unit).exp()
        });
        Ok(Self {
            block,
            form: Form::Power,
            degree: degree as f64,
            unit: log_unit.exp(),
            noise: block.rounding() * carried.sum::<f64>(),
        })
    }

    /// It is at most 1 on the eigenvalues up to `unit` in modulus; none is above `greatest`.
    pub fn chebyshev(block: &'a Block<'a>, degree: usize, unit: f64, greatest: f64) -> Self {
        let degree = degree as f64;
        let growth = (degree * (greatest / unit).max(1.0).acosh()).cosh();
        Self {
            block,
            form: Form::Chebyshev,
            degree,
            unit,
            noise: block.rounding() / unit * degree * degree * growth,
        }
    }

    /// The rate of a mode whose image has this modulus, at most.
    pub fn rate(&self, modulus: f64) -> f64 {
        let log = match self.form {
            Form::Chebyshev => (modulus.max(1.0).acosh() / self.degree).cosh().ln(),
            _ => modulus.max(0.0).ln() / self.degree,
        };
        -log - self.unit.ln()
    }

    fn bracket(&self, modulus: f64, radius: f64) -> Bracket {
        let is_damped = matches!(self.form, Form::Chebyshev) && modulus - radius <= 1.0;
        let upper = match is_damped {
            true => f64::INFINITY,
            false => self.rate(modulus - radius),
        };
        Bracket::new(self.rate(modulus + radius), upper)
    }

    /// How far a modulus may move before its rate moves by [`ACCURACY`].
    fn leeway(&self, modulus: f64) -> f64 {
        let slope = (self.rate(modulus) - self.rate(modulus * 1.001)) / (0.001 * modulus);
        match slope > 0.0 {
            true => ACCURACY * self.rate(modulus).max(0.0) / slope,
            false => ACCURACY * modulus,
        }
    }

    /// The `count` least rates, from all the eigenvalues of a small block.
    pub fn exhaust(&self, count: usize, chance: &mut Xoshiro256PlusPlus) -> Result<Rates, Stop> {
        let (len, mut basis) = (self.block.support.len(), self.block.stationary.clone());
        while basis.len() < len {
            let mut axis = random(len, chance);
            orthogonalize(&mut axis, &basis);
            normalize(&mut axis);
            basis.push(axis);
        }
        Ok(self.enclose(count, &self.project(&basis)?, None))
    }

    /// The `count` least rates. One Krylov space holds one copy of a repeated eigenvalue, so the
    /// search starts afresh for as long as the rest hides something as great as what it found.
    pub fn search(&self, count: usize, chance: &mut Xoshiro256PlusPlus) -> Result<Search, Stop> {
        let (block, len) = (self.block, self.block.support.len());
        let mut basis = block.stationary.clone();
        let (mut found, mut ceiling) = (Vec::<f64>::new(), 0.0);
        let mut search = Search {
            rates: None,
            moduli: Vec::new(),
        };
        while found.len() < count + MOST_COPIES {
            let missing = count.saturating_sub(found.len()).max(1);
            let ritz = leading(self, &basis, random(len, chance), (missing, 1.0 + ACCURACY))?;
            let (new, is_first) = (ritz.vectors.len(), search.moduli.is_empty());
            if is_first {
                search.moduli.clone_from(&ritz.moduli);
            } else if new == 0 || ritz.moduli[0] < ceiling {
                break;
            }
            basis.extend(ritz.vectors);
            if basis.len() == len {
                search.rates = Some(self.enclose(count, &self.project(&basis)?, None));
                break;
            }
            found.extend(&ritz.moduli[..new]);
            found.sort_by(|a, b| b.total_cmp(a));
            let next = ritz.moduli.get(new).copied().unwrap_or(0.0);
            let last = found[..count.min(found.len())].last();
            ceiling = match last {
                _ if found.len() < count && next <= 100.0 * self.noise => {
                    2.0 * next + 10.0 * self.noise
                }
                None => break,
                Some(&last) if block.is_symmetric => {
                    last + (0.2 * self.leeway(last)).max(10.0 * self.noise)
                }
                Some(&last) => last - 0.1 * (last - next).max(0.0),
            };
            let apply = |vector: &[f64], side| self.apply(vector, side);
            let probe = random(len, chance);
            if has_norm_below(apply, |vector| Ok(vector.to_vec()), &basis, ceiling, probe)? {
                let ceiling = Some(ceiling + self.noise);
                search.rates = Some(self.enclose(count, &self.project(&basis)?, ceiling));
                break;
            }
        }
        Ok(search)
    }

    fn project(&self, basis: &[Vec<f64>]) -> Result<Projection, Stop> {
        let (known, is_symmetric) = (self.block.stationary.len(), self.block.is_symmetric);
        let apply = |vector: &[f64], side| self.apply(vector, side);
        Projection::of(apply, basis, known, is_symmetric)
    }

    /// `ceiling` bounds the norm of the rest, if there is a rest.
    fn enclose(&self, count: usize, projection: &Projection, ceiling: Option<f64>) -> Rates {
        let noise = self.noise + projection.rounding;
        let residual = projection.residual + self.noise;
        let moduli = projection.eigenvalues.iter();
        let moduli = moduli.map(|(value, sensitivity)| (value.modulus(), sensitivity));
        let beyond = |modulus: f64| Bracket::new(self.rate(modulus), f64::INFINITY);
        if self.block.is_symmetric {
            // Weyl (1912): no eigenvalue moves further than the matrix does.
            let brackets = moduli.map(|(modulus, _)| self.bracket(modulus, residual + noise));
            let rest = ceiling.map_or(Bracket::INFINITE, |ceiling| beyond(ceiling + residual));
            return Rates::least(count, &brackets.collect::<Vec<_>>(), rest);
        }
        let Some(ceiling) = ceiling else {
            let brackets = moduli.map(|(modulus, times)| self.bracket(modulus, times * noise));
            let mut brackets: Vec<_> = brackets.collect();
            pool(&mut brackets);
            return Rates::least(count, &brackets, Bracket::INFINITE);
        };
        let above = moduli.clone().take(count).map(|pair| pair.0);
        let boundary = above
            .filter(|&modulus| modulus > ceiling)
            .fold(4.0 * ceiling, |least, modulus| {
                least.min(modulus.midpoint(ceiling))
            });
        let shift = |at: f64| noise + (projection.coupling + noise) * residual / (at - ceiling);
        let brackets = moduli.map(|(modulus, times)| {
            let least = boundary.max(modulus - times * shift(boundary));
            self.bracket(modulus, times * shift(least))
        });
        Rates::outside(count, brackets.collect(), self.rate(boundary))
    }
}

impl Filter for Polynomial<'_> {
    fn block(&self) -> &Block<'_> {
        self.block
    }

    fn apply(&self, vector: &[f64], side: Side) -> Result<Vec<f64>, Stop> {
        if let Form::Dense(matrix) = &self.form {
            self.block.spend(matrix.len() as f64)?;
            let vector = DVectorView::from(vector);
            let image = match side {
                Side::Right => matrix * vector,
                Side::Left => matrix.tr_mul(&vector),
            };
            let mut image: Vec<f64> = image.data.into();
            project_out(&mut image, &self.block.stationary);
            return Ok(image);
        }
        let (mut before, mut now) = (Vec::new(), vector.to_vec());
        for taken in 0..self.degree as usize {
            let mut next = self.block.step(&now, side)?;
            if matches!(self.form, Form::Chebyshev) && taken > 0 {
                scale(&mut next, 2.0 / self.unit);
                add(&mut next, -1.0, &before);
            } else {
                scale(&mut next, 1.0 / self.unit);
            }
            (before, now) = (now, next);
        }
        Ok(now)
    }

    fn noise(&self) -> f64 {
        self.noise
    }

    fn tolerance(&self, value: Complex) -> f64 {
        let share = if self.block.is_symmetric { 1e-2 } else { 1e-6 };
        share * self.leeway(value.modulus())
    }
}

/// Ever higher powers of a small block, by squaring. Nothing is subtracted and the rows are kept
/// stochastic, so a chance of 1e-100 a step keeps its digits until it has grown to be seen.
pub(super) struct Squares<'a> {
    block: &'a Block<'a>,
    /// The power on the first cyclic class, and on a last state that absorbs the leaks.
    chain: DMatrix<f64>,
    squarings: i32,
}

impl<'a> Squares<'a> {
    pub fn new(block: &'a Block<'a>) -> Result<Self, Stop> {
        let (step, period) = (block.dense_chain(), block.period());
        let mut chain = step.clone();
        for bit in (0..period.ilog2()).rev() {
            chain = stochastic_product(&chain, &chain, block.control)?;
            if period >> bit & 1 == 1 {
                chain = stochastic_product(&chain, &step, block.control)?;
            }
        }
        let kept = block.support.iter().map(|&state| state as usize);
        let kept: Vec<usize> = kept.chain([step.nrows() - 1]).collect();
        Ok(Self {
            block,
            chain: chain.select_rows(&kept).select_columns(&kept),
            squarings: 0,
        })
    }

    /// Squares the power some more `times`, and returns it. `None` past the range of `f64`.
    pub fn raise(&mut self, times: i32) -> Result<Option<Polynomial<'a>>, Stop> {
        let block = self.block;
        self.squarings += times;
        if self.squarings > 960 {
            return Ok(None);
        }
        for _ in 0..times {
            self.chain = stochastic_product(&self.chain, &self.chain, block.control)?;
        }
        let scale = |place: usize| block.scales[block.support[place] as usize];
        let len = block.support.len();
        let scaled = DMatrix::from_fn(len, len, |from, to| {
            (Wide::from(self.chain[(from, to)]) * scale(from) / scale(to)).to_f64()
        });
        let products = f64::from(self.squarings) + block.period() as f64;
        Ok(Some(Polynomial {
            block,
            form: Form::Dense(scaled),
            degree: 2f64.powi(self.squarings),
            unit: 1.0,
            noise: f64::EPSILON * (4.0 + (len as f64).sqrt()) * products,
        }))
    }
}

fn stochastic_product(
    left: &DMatrix<f64>,
    right: &DMatrix<f64>,
    control: &Control,
) -> Result<DMatrix<f64>, Stop> {
    let n = left.nrows();
    let (mut product, width) = (DMatrix::zeros(n, n), (PANEL / (n * n)).max(16));
    for first in (0..n).step_by(width) {
        control.check()?;
        let width = width.min(n - first);
        left.mul_to(
            &right.columns(first, width),
            &mut product.columns_mut(first, width),
        );
    }
    let sums = product.column_sum();
    for mut column in product.column_iter_mut() {
        column.component_div_assign(&sums);
    }
    Ok(product)
}
