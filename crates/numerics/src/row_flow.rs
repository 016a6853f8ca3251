//! A flow as row weights times row-stochastic probabilities.

use crate::parallel::tabulate;
use crate::{CompensatedSum, Pattern};

/// A flow given row by row: J(d, e) = `weights[d]` · `probabilities[entry]`.
#[derive(Clone, Copy, Debug)]
pub struct RowFlow<'a> {
    /// The moves.
    pub pattern: &'a Pattern,
    /// The scale of each row.
    pub weights: &'a [f64],
    /// Each move's probability in its row.
    pub probabilities: &'a [f64],
}

impl RowFlow<'_> {
    /// The number of rows and columns together.
    pub fn nodes(&self) -> usize {
        self.pattern.rows() + self.pattern.cols()
    }

    /// The (column, flow) of one row's moves.
    #[inline(always)]
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone {
        let (weight, probabilities) = (
            self.weights[row],
            &self.probabilities[self.pattern.range(row)],
        );
        self.pattern
            .row(row)
            .iter()
            .zip(probabilities)
            .map(move |(&col, p)| (col as usize, weight * p))
    }

    /// Every (row, column, flow), in entry order.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        (0..self.pattern.rows())
            .flat_map(|row| self.row(row).map(move |(col, amount)| (row, col, amount)))
    }

    /// The mean of `values`, one for each column, under one row's probabilities.
    #[inline(always)]
    pub fn mean(&self, row: usize, values: &[f64]) -> f64 {
        self.pattern
            .row(row)
            .iter()
            .zip(&self.probabilities[self.pattern.range(row)])
            .map(|(&col, p)| p * values[col as usize])
            .sum()
    }

    /// The flow into each column, with no more rounding in a long column than in a short one.
    pub fn column_sums(&self) -> Vec<f64> {
        let blocks = self.pattern.scatter_blocks().map(|rows| {
            let mut sums = vec![CompensatedSum::default(); self.pattern.cols()];
            rows.for_each(|row| {
                self.row(row)
                    .for_each(|(col, amount)| sums[col].add(amount))
            });
            sums
        });
        let of_column = |col: usize| blocks.iter().map(|sums| sums[col].value()).sum();
        tabulate(self.pattern.cols(), 2, of_column)
    }
}
