//! The column scaling β, over any range, and the rows that it defines.

use maxchain_model::Transport;
use maxchain_numerics::parallel::{tabulate, zeros};
use maxchain_numerics::{Wide, pairwise_sum, pick};

/// Nearer to underflow, an entry or a share of the weight would start to lose its digits.
pub(crate) const LEAST_ENTRY: f64 = 1e-305;

/// One positive factor for each column. Logarithms would lose a digit each time they grew tenfold,
/// and on a long one-way ring log β reaches millions.
#[derive(Clone, Debug)]
pub(crate) struct Beta(pub Vec<Wide>);

impl Beta {
    /// From finite positive values.
    pub fn from_values(values: &[f64]) -> Self {
        Self(tabulate(values.len(), 2, |col| values[col].into()))
    }

    /// From finite logarithms.
    pub fn from_logs(logs: &[f64]) -> Self {
        Self(logs.iter().map(|&log| Wide::exp(log)).collect())
    }

    pub fn logs(&self) -> Vec<f64> {
        tabulate(self.0.len(), 2, |col| self.log(col))
    }

    pub fn log(&self, col: usize) -> f64 {
        self.0[col].ln()
    }

    /// The factors as plain numbers, if all are far from overflow and underflow.
    pub fn values(&self) -> Option<Vec<f64>> {
        let values = tabulate(self.0.len(), 2, |col| self.0[col].to_f64());
        let fits = |all: bool, value: &f64| all & (1e-150..1e150).contains(value);
        values.iter().fold(true, fits).then_some(values)
    }

    /// Multiplies each factor by exp(`length` · `step`).
    pub fn advance(&mut self, step: &[f64], length: f64) {
        self.0 = tabulate(step.len(), 2, |col| {
            self.0[col] * Wide::exp(length * step[col])
        });
    }

    /// One half of (8): multiplies each factor by what its column wants over what it gets.
    pub fn rescale(&mut self, demand: &[f64], inflow: &[f64]) {
        for ((factor, demand), inflow) in self.0.iter_mut().zip(demand).zip(inflow) {
            *factor = *factor * Wide::from((demand / inflow).clamp(1e-300, 1e300));
        }
    }

    /// The factors of some columns.
    pub fn select(&self, cols: &[u32]) -> Self {
        Self(pick(&self.0, cols).collect())
    }

    /// The reverse of [`select`](Self::select), with 1 for the other columns of `len`.
    pub fn scatter(&self, cols: &[u32], len: usize) -> Self {
        let mut all = vec![Wide::ONE; len];
        cols.iter()
            .zip(&self.0)
            .for_each(|(&col, &factor)| all[col as usize] = factor);
        Self(all)
    }

    /// Sets `probabilities` to P(d, e) = K(d, e) β(e) / Σ K(d, ·) β, by (9). What underflows is 0.
    pub fn fill_rows(&self, transport: &Transport, probabilities: &mut [f64]) {
        let moves = transport.moves();
        let plain = if transport.kernel().is_none() {
            self.values()
        } else {
            None
        };
        let term = |entry: usize| {
            let factor = self.0[moves.indices()[entry] as usize];
            transport
                .kernel()
                .map_or(factor, |kernel| factor * Wide::from(kernel[entry]))
        };
        let blocks = moves.blocks();
        blocks.run(
            blocks.split_at(probabilities, |row| moves.starts()[row] as usize),
            |rows, mut rest| {
                for row in rows {
                    let probabilities = rest
                        .split_off_mut(..moves.range(row).len())
                        .expect("the block holds its rows");
                    if let Some(beta) = &plain {
                        probabilities
                            .iter_mut()
                            .zip(moves.row(row))
                            .for_each(|(p, &col)| *p = beta[col as usize]);
                    } else {
                        let top = moves
                            .range(row)
                            .map(term)
                            .fold(Wide::ZERO, |top, term| if term > top { term } else { top });
                        probabilities
                            .iter_mut()
                            .zip(moves.range(row))
                            .for_each(|(p, entry)| {
                                *p = match (term(entry) / top).to_f64() {
                                    ratio if ratio < LEAST_ENTRY => 0.0,
                                    ratio => ratio,
                                }
                            });
                    }
                    normalise(probabilities);
                }
            },
        );
    }

    /// The rows that this β defines.
    pub fn rows(&self, transport: &Transport) -> Vec<f64> {
        let mut probabilities = zeros(transport.moves().len());
        self.fill_rows(transport, &mut probabilities);
        probabilities
    }
}

#[inline]
fn normalise(row: &mut [f64]) {
    let inverse = pairwise_sum(row, |p| p).recip();
    match row {
        // The product with the inverse can fall an ulp short of 1.
        [only] => *only = 1.0,
        _ => row.iter_mut().for_each(|p| *p *= inverse),
    }
}
