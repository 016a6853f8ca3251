//! Whether A·x = b has a solution x ≥ 0, by the first phase of the simplex method in rationals.

use std::cmp::Ordering;

use dashu_int::ops::BitTest;
use dashu_ratio::RBig;
use maxchain_numerics::{Control, Stop};

/// The inverse of the basis is dense, so it has the square of this many entries.
const MOST_ROWS: usize = 1_000;
/// The most arithmetic that is spent, in products of machine words: about a second's worth.
const MOST_WORK: usize = 80_000_000;

/// The (row, value) of one column of A. A row may come twice.
pub(super) type Column = Vec<(usize, RBig)>;

pub(super) enum Finding {
    Solvable,
    /// A y with y·A ≤ 0 and y·b > 0.
    Refuted(Vec<RBig>),
    /// The numbers or the system are too large.
    Unknown,
}

/// `sides` is b ≥ 0. Given y, `candidates` must list columns that include one of greatest y·A.
pub(super) fn decide(
    sides: Vec<RBig>,
    candidates: impl Fn(&[RBig]) -> Vec<Column>,
    control: &Control,
) -> Result<Finding, Stop> {
    let size = sides.len();
    if size > MOST_ROWS {
        return Ok(Finding::Unknown);
    }
    // A line is one basic variable's value and then its row of the inverse. `prices` is the sum of
    // the lines of the artificial variables, which are the first basis.
    let mut prices = vec![RBig::ONE; size + 1];
    prices[0] = sides.iter().fold(RBig::ZERO, |sum, side| sum + side);
    let unit_line = |(row, side)| {
        let mut line = vec![RBig::ZERO; size + 1];
        (line[0], line[row + 1]) = (side, RBig::ONE);
        line
    };
    let mut lines: Vec<Vec<RBig>> = sides.into_iter().enumerate().map(unit_line).collect();
    let mut work = Work(0);
    while !prices[0].is_zero() {
        control.check()?;
        let priced = candidates(&prices[1..]).into_iter();
        let priced = priced.map(|column| (work.dot(&prices, &column), column));
        let best = priced.max_by(|a, b| a.0.cmp(&b.0));
        let Some((gain, column)) = best.filter(|best| best.0 > RBig::ZERO) else {
            return Ok(Finding::Refuted(prices.split_off(1)));
        };
        let mut rates: Vec<RBig> = lines.iter().map(|line| work.dot(line, &column)).collect();
        let leaving = (0..size)
            .filter(|&row| rates[row] > RBig::ZERO)
            .min_by(|&a, &b| by_ratio((&lines[a], &rates[a]), (&lines[b], &rates[b])))
            .expect("a positive gain is a sum of rates");
        let rate = std::mem::take(&mut rates[leaving]);
        let entries = lines[leaving].iter_mut().enumerate();
        let scale = |(at, entry): (usize, &mut RBig)| {
            *entry /= &rate;
            (at, entry.clone())
        };
        let pivot: Column = entries.filter(|at| !at.1.is_zero()).map(scale).collect();
        let changed = lines.iter_mut().zip(&rates).chain([(&mut prices, &gain)]);
        for (line, rate) in changed.filter(|pair| !pair.1.is_zero()) {
            for (at, entry) in &pivot {
                line[*at] -= work.product(rate, entry);
            }
            if work.0 > MOST_WORK {
                return Ok(Finding::Unknown);
            }
        }
    }
    Ok(Finding::Solvable)
}

/// The lexicographic order of lines over their rates. It has no ties, so the method cannot cycle.
fn by_ratio((a, a_rate): (&[RBig], &RBig), (b, b_rate): (&[RBig], &RBig)) -> Ordering {
    let pairs = a
        .iter()
        .zip(b)
        .filter(|(a, b)| !a.is_zero() || !b.is_zero());
    let mut orders = pairs.map(|(a, b)| (a * b_rate).cmp(&(b * a_rate)));
    orders
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}

/// Counts arithmetic, not time, so that the finding is the same on every machine.
struct Work(usize);

impl Work {
    fn product(&mut self, a: &RBig, b: &RBig) -> RBig {
        let words = |x: &RBig| 4 + (x.numerator().bit_len() + x.denominator().bit_len()) / 64;
        self.0 += words(a) * words(b);
        a * b
    }

    fn dot(&mut self, line: &[RBig], column: &Column) -> RBig {
        self.0 += column.len();
        let terms = column.iter().filter(|(row, _)| !line[row + 1].is_zero());
        terms.fold(RBig::ZERO, |sum, (row, value)| {
            sum + self.product(&line[row + 1], value)
        })
    }
}
