//! The column scaling β, over any range, and the rows that it defines.

use std::f64::consts::LN_2;

use maxchain_model::Transport;
use maxchain_numerics::exact::scale_by_two;
use maxchain_numerics::parallel::tabulate;

/// A positive number as `mantissa` · 2^`exponent`. Its logarithm would lose a digit each time it
/// grew tenfold, and on a long one-way ring log β reaches millions.
#[derive(Clone, Copy, Debug, Default)]
struct Wide {
    /// In [1, 2).
    mantissa: f64,
    exponent: i64,
}

impl Wide {
    #[inline]
    fn new(value: f64, exponent: i64) -> Self {
        let (value, exponent) = if value < f64::MIN_POSITIVE {
            (scale_by_two(value, 64), exponent - 64)
        } else {
            (value, exponent)
        };
        let bits = value.to_bits();
        Self {
            mantissa: f64::from_bits(bits & ((1 << 52) - 1) | 1023 << 52),
            exponent: exponent + (bits >> 52) as i64 - 1023,
        }
    }

    #[inline]
    fn times_exp(self, log: f64) -> Self {
        let twos = if log.abs() < 600.0 {
            0.0
        } else {
            (log / LN_2).round().clamp(-1e15, 1e15)
        };
        Self::new(
            self.mantissa * (log - twos * LN_2).clamp(-600.0, 600.0).exp(),
            self.exponent + twos as i64,
        )
    }

    /// This number over 2^`reference`; 0 where that underflows.
    #[inline]
    fn below(self, reference: i64) -> f64 {
        self.mantissa * f64::from_bits(((self.exponent - reference + 1023).max(0) as u64) << 52)
    }
}

/// One positive factor for each column.
#[derive(Clone, Debug)]
pub(crate) struct Beta(Vec<Wide>);

impl Beta {
    /// From finite positive values.
    pub fn from_values(values: &[f64]) -> Self {
        Self(values.iter().map(|&value| Wide::new(value, 0)).collect())
    }

    /// From finite logarithms.
    pub fn from_logs(logs: &[f64]) -> Self {
        Self(
            logs.iter()
                .map(|&log| Wide::new(1.0, 0).times_exp(log))
                .collect(),
        )
    }

    pub fn logs(&self) -> Vec<f64> {
        tabulate(self.0.len(), 2, |col| self.log(col))
    }

    pub fn log(&self, col: usize) -> f64 {
        self.0[col].mantissa.ln() + self.0[col].exponent as f64 * LN_2
    }

    /// The factors as plain numbers, if all are far from overflow and underflow.
    pub fn values(&self) -> Option<Vec<f64>> {
        let fits = self.0.iter().all(|factor| factor.exponent.abs() < 500);
        fits.then(|| self.0.iter().map(|factor| factor.below(0)).collect())
    }

    /// Multiplies each factor by exp(`length` · `step`).
    pub fn advance(&mut self, step: &[f64], length: f64) {
        self.0 = tabulate(step.len(), 2, |col| {
            self.0[col].times_exp(length * step[col])
        });
    }

    /// One half of (8): multiplies each factor by what its column wants over what it gets.
    pub fn rescale(&mut self, wanted: &[f64], inflow: &[f64]) {
        for ((factor, wanted), inflow) in self.0.iter_mut().zip(wanted).zip(inflow) {
            *factor = Wide::new(
                factor.mantissa * (wanted / inflow).clamp(1e-300, 1e300),
                factor.exponent,
            );
        }
    }

    /// The factors of some columns.
    pub fn select(&self, cols: &[u32]) -> Self {
        Self(cols.iter().map(|&col| self.0[col as usize]).collect())
    }

    /// The reverse of [`select`](Self::select), with 1 for the other columns of `len`.
    pub fn scatter(&self, cols: &[u32], len: usize) -> Self {
        let mut all = vec![Wide::new(1.0, 0); len];
        cols.iter()
            .zip(&self.0)
            .for_each(|(&col, &factor)| all[col as usize] = factor);
        Self(all)
    }

    /// Sets `shares` to P(d, e) = K(d, e) β(e) / Σ K(d, ·) β, by (9). What underflows is 0.
    pub fn fill_rows(&self, transport: &Transport, shares: &mut [f64]) {
        let moves = transport.moves();
        let plain = if transport.kernel().is_none() {
            self.values()
        } else {
            None
        };
        let term =
            |entry: usize| match (self.0[moves.indices()[entry] as usize], transport.kernel()) {
                (factor, None) => factor,
                (factor, Some(kernel)) => {
                    let prior = Wide::new(kernel[entry], factor.exponent);
                    Wide::new(prior.mantissa * factor.mantissa, prior.exponent)
                }
            };
        let blocks = moves.blocks();
        blocks.run(
            blocks.split_at(shares, |row| moves.starts()[row] as usize),
            |rows, mut rest| {
                for row in rows {
                    let shares = rest
                        .split_off_mut(..moves.range(row).len())
                        .expect("the block holds its rows");
                    if let Some(beta) = &plain {
                        shares
                            .iter_mut()
                            .zip(moves.row(row))
                            .for_each(|(share, &col)| *share = beta[col as usize]);
                    } else {
                        let top = moves
                            .range(row)
                            .map(|entry| term(entry).exponent)
                            .max()
                            .unwrap_or(0);
                        shares
                            .iter_mut()
                            .zip(moves.range(row))
                            .for_each(|(share, entry)| *share = term(entry).below(top));
                    }
                    normalise(shares);
                }
            },
        );
    }

    /// The rows that this β defines.
    pub fn rows(&self, transport: &Transport) -> Vec<f64> {
        let mut shares = vec![0.0; transport.moves().len()];
        self.fill_rows(transport, &mut shares);
        shares
    }
}

#[inline]
fn normalise(row: &mut [f64]) {
    let (chunks, rest) = row.as_chunks::<4>();
    let lanes = chunks.iter().fold([0.0; 4], |sums: [f64; 4], chunk| {
        std::array::from_fn(|lane| sums[lane] + chunk[lane])
    });
    let total = rest.iter().sum::<f64>() + ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3]));
    let inverse = total.recip();
    for share in row {
        let quotient = if *share == total {
            1.0
        } else {
            *share * inverse
        };
        *share = if quotient < f64::MIN_POSITIVE {
            0.0
        } else {
            quotient
        };
    }
}
