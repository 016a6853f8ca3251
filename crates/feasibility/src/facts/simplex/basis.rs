//! The revised simplex method in whole numbers, for A·x = b, x ≥ 0 with columns made on demand.

use dashu_int::ops::Abs;
use maxchain_numerics::exact::{IBig, bit_length};
use maxchain_numerics::{Control, Stop};

use crate::facts::whole::{gcd, include};

/// A line starts with its variable's value, and the value's change under a perturbation of b.
const VALUE: usize = 0;
const PERTURBATION: usize = 1;
const INVERSE: usize = 2;

/// One column of A.
#[derive(Clone, Debug)]
pub(super) struct Column<V> {
    pub variable: V,
    /// Its (row, value). A row may come twice.
    pub entries: Vec<(usize, IBig)>,
}

/// Fractions over one positive denominator.
#[derive(Clone, Debug)]
pub(super) struct Line {
    numerators: Vec<IBig>,
    pub denominator: IBig,
}

impl Line {
    /// Of a basic variable, or of the objective, times the denominator.
    pub fn value(&self) -> &IBig {
        &self.numerators[VALUE]
    }

    /// The row of the inverse, or the prices y, times the denominator.
    pub fn by_row(&self) -> &[IBig] {
        &self.numerators[INVERSE..]
    }

    pub fn dot(&self, entries: &[(usize, IBig)]) -> IBig {
        let terms = entries.iter().map(|(row, x)| (&self.by_row()[*row], x));
        terms.filter(|at| !at.0.is_zero()).map(|(y, x)| y * x).sum()
    }

    pub fn negate(&mut self) {
        let negate = |x: &mut IBig| *x = -std::mem::take(x);
        self.numerators.iter_mut().for_each(negate);
    }

    /// Subtracts the multiple of `pivot`, whose rate is `unit`, that takes this line's `rate` to 0.
    fn eliminate(&mut self, rate: &IBig, pivot: &[(usize, IBig)], unit: &IBig) -> usize {
        let common = gcd(rate, unit);
        let (rate, unit) = (rate / &common, unit / common);
        if !unit.is_one() {
            let used = self.numerators.iter_mut().filter(|x| !x.is_zero());
            used.for_each(|x| *x *= &unit);
            self.denominator *= unit;
        }
        for (at, entry) in pivot {
            self.numerators[*at] -= &rate * entry;
        }
        self.reduce()
    }

    /// Cancels the common factor. Returns the work that this and a step before it take.
    fn reduce(&mut self) -> usize {
        let (mut common, mut work) = (self.denominator.clone(), self.numerators.len() / 8);
        for numerator in self.numerators.iter().filter(|x| !x.is_zero()) {
            work += (3 + bit_length(numerator) / 64).pow(2);
            if !common.is_one() && !(numerator % &common).is_zero() {
                common = gcd(numerator, &common);
            }
        }
        if !common.is_one() {
            let used = self.numerators.iter_mut().filter(|x| !x.is_zero());
            used.for_each(|x| *x /= &common);
            self.denominator /= common;
        }
        work
    }
}

/// A feasible basis, with its inverse.
#[derive(Clone, Debug)]
pub(super) struct Basis<V> {
    pub lines: Vec<Line>,
    /// `None` for an artificial variable, which never returns once it has left.
    pub columns: Vec<Option<Column<V>>>,
    sides: Vec<IBig>,
    pivots: usize,
}

impl<V> Basis<V> {
    /// Of artificial variables. `sides` is b ≥ 0.
    pub fn new(sides: Vec<IBig>) -> Self {
        let line = |(row, side): (usize, &IBig)| {
            let mut numerators = vec![IBig::ZERO; INVERSE + sides.len()];
            (numerators[VALUE], numerators[INVERSE + row]) = (side.clone(), IBig::ONE);
            Line {
                numerators,
                denominator: IBig::ONE,
            }
        };
        let mut basis = Self {
            lines: sides.iter().enumerate().map(line).collect(),
            columns: sides.iter().map(|_| None).collect(),
            sides,
            pivots: 0,
        };
        basis.perturb();
        basis
    }

    /// Gives every basic variable a scattered positive perturbation. Ties in the ratio test, which
    /// could make the method cycle, are broken by it (Charnes 1952).
    fn perturb(&mut self) {
        let mut state = self.pivots as u64;
        for line in &mut self.lines {
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            line.numerators[PERTURBATION] = &line.denominator * ((state >> 44) + (1 << 20));
        }
    }

    /// The prices y and the objective, given each basic variable's cost.
    pub fn prices(&self, cost: impl Fn(Option<&V>) -> IBig) -> Line {
        let costs = self
            .columns
            .iter()
            .map(|column| cost(column.as_ref().map(|c| &c.variable)));
        let terms: Vec<_> = costs
            .zip(&self.lines)
            .filter(|at| !at.0.is_zero())
            .collect();
        let mut prices = Line {
            numerators: vec![IBig::ZERO; INVERSE + self.lines.len()],
            denominator: IBig::ONE,
        };
        for (_, line) in &terms {
            include(&mut prices.denominator, &line.denominator);
        }
        for (cost, line) in terms {
            let factor = cost * (&prices.denominator / &line.denominator);
            let pairs = prices.numerators.iter_mut().zip(&line.numerators);
            pairs
                .filter(|at| !at.1.is_zero())
                .for_each(|(sum, x)| *sum += x * &factor);
        }
        prices.reduce();
        prices
    }

    /// Brings in a column whose y·A exceeds its cost by `gain`, over the denominator of `prices`.
    /// Returns false if it can grow without limit. With `is_feasible`, artificial variables stay 0.
    pub fn enter(
        &mut self,
        (column, gain): (Column<V>, IBig),
        prices: &mut Line,
        is_feasible: bool,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let rates: Vec<IBig> = self.lines.iter().map(|x| x.dot(&column.entries)).collect();
        let places = 0..rates.len();
        let is_stuck =
            |&at: &usize| is_feasible && self.columns[at].is_none() && !rates[at].is_zero();
        let stuck = places.clone().find(is_stuck);
        let by_ratio = |&a: &usize, &b: &usize| {
            let compare = |at: usize| {
                let [x, y] = [a, b].map(|line| &self.lines[line].numerators[at]);
                (x * &rates[b]).cmp(&(y * &rates[a]))
            };
            compare(VALUE).then_with(|| compare(PERTURBATION))
        };
        let blocking = places.filter(|&at| rates[at] > IBig::ZERO);
        let Some(leaving) = stuck.or_else(|| blocking.min_by(by_ratio)) else {
            return Ok(false);
        };

        let line = &mut self.lines[leaving];
        if rates[leaving] < IBig::ZERO {
            line.negate();
        }
        line.denominator = (&rates[leaving]).abs();
        line.reduce();
        let unit = line.denominator.clone();
        let used = line
            .numerators
            .iter()
            .enumerate()
            .filter(|at| !at.1.is_zero());
        let pivot: Vec<_> = used.map(|(at, x)| (at, x.clone())).collect();
        for (at, (line, rate)) in self.lines.iter_mut().zip(&rates).enumerate() {
            if at != leaving && !rate.is_zero() {
                budget.spend(line.eliminate(rate, &pivot, &unit))?;
            }
        }
        budget.spend(prices.eliminate(&gain, &pivot, &unit))?;
        self.columns[leaving] = Some(column);
        self.pivots += 1;
        if stuck.is_some() {
            self.perturb();
        }
        Ok(true)
    }

    /// The variables that are not 0, each times the denominator that is returned with them.
    pub fn solution(&self) -> (Vec<(&Column<V>, IBig)>, IBig) {
        let basics = self.columns.iter().zip(&self.lines);
        let used = basics.filter(|at| !at.1.value().is_zero());
        let used = used.filter_map(|(column, line)| Some((column.as_ref()?, line)));
        let mut unit = IBig::ONE;
        for (_, line) in used.clone() {
            include(&mut unit, &line.denominator);
        }
        let value = |line: &Line| line.value() * (&unit / &line.denominator);
        (
            used.map(|(column, line)| (column, value(line))).collect(),
            unit,
        )
    }

    /// Whether the solution has A·x = b and x ≥ 0, and its cost is both y·b and the objective of
    /// `prices`. This uses the columns themselves, and not the inverse.
    pub fn confirms(&self, prices: &Line, cost: impl Fn(&V) -> IBig) -> bool {
        let (solution, unit) = self.solution();
        let mut left: Vec<IBig> = self.sides.iter().map(|side| side * &unit).collect();
        let mut paid = IBig::ZERO;
        for (column, value) in &solution {
            paid += cost(&column.variable) * value;
            for (row, entry) in &column.entries {
                left[*row] -= entry * value;
            }
        }
        let bound: IBig = prices
            .by_row()
            .iter()
            .zip(&self.sides)
            .map(|(y, b)| y * b)
            .sum();
        solution.iter().all(|at| at.1 > IBig::ZERO)
            && left.iter().all(IBig::is_zero)
            && bound == *prices.value()
            && paid * &prices.denominator == bound * unit
    }
}

/// Counts arithmetic, not time, so that the outcome is the same on every machine.
pub(crate) struct Budget<'a> {
    /// In products of machine words.
    left: usize,
    steps: usize,
    control: &'a Control,
}

impl<'a> Budget<'a> {
    pub fn new(work: usize, control: &'a Control) -> Self {
        Self {
            left: work,
            steps: 0,
            control,
        }
    }

    pub(super) fn spend(&mut self, work: usize) -> Result<(), Stop> {
        self.steps += 1;
        if self.steps.is_multiple_of(64) {
            self.control.check()?;
        }
        self.left = self.left.checked_sub(work).ok_or_else(too_large)?;
        Ok(())
    }
}

pub(super) fn too_large() -> Stop {
    Stop::TooLarge("the problem is too large for the simplex method in exact arithmetic".into())
}
