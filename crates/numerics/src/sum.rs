//! Sums and maxima of many numbers.

use std::ops::{Add, Range};

/// A running sum that is as accurate as one in twice the precision (Knuth's two-sum).
#[derive(Clone, Copy, Debug, Default)]
pub struct CompensatedSum {
    sum: f64,
    lost: f64,
}

impl CompensatedSum {
    /// Adds one term.
    #[inline]
    pub fn add(&mut self, term: f64) {
        let sum = self.sum + term;
        let absorbed = sum - self.sum;
        self.lost += (self.sum - (sum - absorbed)) + (term - absorbed);
        self.sum = sum;
    }

    /// The sum so far.
    #[inline]
    pub fn value(self) -> f64 {
        self.sum + self.lost
    }
}

/// The sum of `terms`, by [`CompensatedSum`].
pub fn compensated_sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    let mut sum = CompensatedSum::default();
    terms.into_iter().for_each(|term| sum.add(term));
    sum.value()
}

/// The sum of `term` over `items`, by halves (Higham 1993). It is as fast as a plain sum, whose
/// rounding grows with the number of terms and at a hub would pass any tolerance.
#[inline(always)]
pub fn pairwise_sum<T: Copy>(items: &[T], term: impl Fn(T) -> f64 + Copy) -> f64 {
    #[inline(never)]
    fn by_halves<T: Copy>(items: &[T], term: impl Fn(T) -> f64 + Copy) -> f64 {
        let (first, second) = items.split_at(items.len() / 16 * 8);
        pairwise_sum(first, term) + pairwise_sum(second, term)
    }
    if items.len() > 512 {
        return by_halves(items, term);
    }
    let (eights, rest) = items.as_chunks::<8>();
    let sum = eights.iter().fold(0.0, |sum, items| {
        let [a, b, c, d, e, f, g, h] = items.map(term);
        sum + (((a + b) + c + d) + ((e + f) + g + h))
    });
    rest.iter().fold(sum, |sum, &item| sum + term(item))
}

/// The sum of `term` over a `range`, halved until the pieces are short, so that rounding grows only
/// with the logarithm of its length.
#[inline]
pub fn sum_over<T: Default + Add<Output = T>>(
    range: Range<usize>,
    term: &impl Fn(usize) -> T,
) -> T {
    if range.len() <= 16 {
        return range.map(term).reduce(T::add).unwrap_or_default();
    }
    let middle = range.start.midpoint(range.end);
    sum_over(range.start..middle, term) + sum_over(middle..range.end, term)
}

/// The sum of the products, in four lanes that need not wait for each other.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let lanes = a.iter().zip(b).fold([0.0; 4], |sums: [f64; 4], (a, b)| {
        std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane])
    });
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    rest + ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3]))
}

/// The greatest magnitude among `values`; infinite if one is NaN.
#[inline]
pub fn greatest_magnitude(values: impl Iterator<Item = f64>) -> f64 {
    // Magnitudes order as their bits do, with NaN above all.
    let bits = values.map(|value| value.abs().to_bits()).max();
    f64::from_bits(bits.unwrap_or(0).min(f64::INFINITY.to_bits()))
}

#[test]
fn a_small_term_survives_cancellation() {
    assert_eq!(compensated_sum([1.0, 1e-30, -1.0]), 1e-30);
}

#[test]
fn a_million_equal_terms_lose_no_digits() {
    let sum = pairwise_sum(&vec![0.1; 1_000_000], |term| term);
    assert!((sum / 1e5 - 1.0).abs() < 2e-15, "{sum}");
}
