//! Sums that keep their rounding errors.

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

#[test]
fn a_small_term_survives_cancellation() {
    assert_eq!(compensated_sum([1.0, 1e-30, -1.0]), 1e-30);
}
