//! One pass over the entries: their sums, their form and their entropy.

use std::ops::Range;

use maxchain_model::Transport;
use maxchain_numerics::parallel::tabulate;
use maxchain_numerics::{CompensatedSum, compensated_sum};

/// With no more moves than this, every entry gets its own logarithm.
const FEW_MOVES: usize = 2_000;

/// What the entries of a matrix show by themselves.
pub(super) struct Rows {
    pub are_probabilities: bool,
    /// Whether every positive entry is α(d) K(d, e) β(e), and every row of weight 0 uniform.
    pub have_product_form: bool,
    pub residual: f64,
    pub gap: f64,
    pub entropy: f64,
    pub log_alpha: Vec<f64>,
    /// β itself, if it fits and there is no prior.
    pub beta: Option<Vec<f64>>,
    /// The (row, entry) of every zero in a row of positive weight.
    pub zeros: Vec<(u32, u32)>,
}

/// The findings on one block of rows.
#[derive(Default)]
struct Tally {
    improper: bool,
    misshapen: bool,
    worst_row: f64,
    /// Where the reader has β, this still lacks the term −Σ inflow · log β.
    entropy: CompensatedSum,
    /// Each column's β and inflow, side by side so that a move misses the cache only once.
    columns: Vec<[f64; 2]>,
    zeros: Vec<(u32, u32)>,
}

struct Reader<'a> {
    transport: &'a Transport,
    shares: &'a [f64],
    log_beta: &'a [f64],
    /// β, if rows are to be read at one logarithm each.
    beta: Option<&'a [f64]>,
    /// The relative error allowed in an entry's form.
    slack: f64,
}

pub(super) fn measure(
    transport: &Transport,
    shares: &[f64],
    log_beta: &[f64],
    tolerance: f64,
) -> Rows {
    let moves = transport.moves();
    let extent = log_beta
        .iter()
        .fold(0.0, |most: f64, log| most.max(log.abs()));
    let beta = (extent < 340.0 && transport.kernel().is_none())
        .then(|| tabulate(log_beta.len(), 2, |col| log_beta[col].exp()));
    // A logarithm holds its number to ε times its own size, and a prior's may be as large as 745.
    let slack = tolerance
        + 8.0
            * f64::EPSILON
            * (extent
                + if transport.kernel().is_some() {
                    745.0
                } else {
                    1.0
                });
    let reader = Reader {
        transport,
        shares,
        log_beta,
        beta: beta.as_deref().filter(|_| moves.len() > FEW_MOVES),
        slack,
    };

    let mut log_alpha = vec![0.0; moves.rows()];
    let blocks = moves.scatter_blocks();
    let tallies = blocks.run(blocks.split(&mut log_alpha), |rows, log_alpha| {
        reader.read(rows, log_alpha)
    });
    let inflow = tabulate(moves.cols(), 2, |col| {
        tallies
            .iter()
            .map(|tally| tally.columns[col][1])
            .sum::<f64>()
    });

    let demand = transport.demand();
    let column_miss =
        |(col, (inflow, wanted)): (usize, (&f64, &f64))| match (inflow / wanted - 1.0).abs() {
            miss if !miss.is_nan() => miss,
            _ if demand.is_positive(col) || *inflow != 0.0 => f64::INFINITY,
            _ => 0.0,
        };
    let misses = inflow
        .iter()
        .zip(demand.shares())
        .enumerate()
        .map(column_miss);
    // Under the product form, U(β) less the objective is Σ (inflow − π̂) log β.
    let gap = compensated_sum(
        inflow
            .iter()
            .zip(demand.shares())
            .zip(log_beta)
            .map(|((inflow, wanted), log)| (inflow - wanted) * log),
    );
    let of_columns = inflow
        .iter()
        .zip(log_beta)
        .filter(|_| reader.beta.is_some());
    let of_rows = tallies.iter().map(|tally| tally.entropy.value());
    let entropy = compensated_sum(of_rows.chain(of_columns.map(|(inflow, log)| -inflow * log)));
    Rows {
        are_probabilities: !tallies.iter().any(|tally| tally.improper),
        have_product_form: !tallies.iter().any(|tally| tally.misshapen),
        residual: tallies
            .iter()
            .map(|tally| tally.worst_row)
            .chain(misses)
            .fold(0.0, f64::max),
        gap: gap.abs(),
        entropy: entropy.max(0.0),
        zeros: tallies.into_iter().flat_map(|tally| tally.zeros).collect(),
        log_alpha,
        beta,
    }
}

impl Reader<'_> {
    fn read(&self, rows: Range<usize>, log_alpha: &mut [f64]) -> Tally {
        let (moves, supply) = (self.transport.moves(), self.transport.supply());
        let columns = match self.beta {
            Some(beta) => beta.iter().map(|&beta| [beta, 0.0]).collect(),
            None => vec![[0.0; 2]; moves.cols()],
        };
        let mut tally = Tally {
            columns,
            ..Tally::default()
        };
        for (row, log_alpha) in rows.zip(log_alpha) {
            let (cols, shares, weight) = (
                moves.row(row),
                &self.shares[moves.range(row)],
                supply.shares()[row],
            );
            if weight == 0.0 && !supply.is_positive(row) {
                tally.misshapen |= !shares
                    .iter()
                    .all(|share| (share * shares.len() as f64 - 1.0).abs() <= self.slack);
                continue;
            }
            let is_plain = self.beta.is_some()
                && !cols.is_empty()
                && shares.iter().fold(true, |all, &share| all & (share > 0.0));
            *log_alpha = match is_plain {
                true => self.read_plain(cols, shares, weight, &mut tally),
                false => self.read_in_logs(row, &mut tally),
            };
        }
        tally
    }

    /// Tallies a row with no zero, at one logarithm for all its entries. Returns its log α.
    #[inline]
    fn read_plain(&self, cols: &[u32], shares: &[f64], weight: f64, tally: &mut Tally) -> f64 {
        let columns = tally.columns.as_mut_slice();
        // α is read off the first entry. The row's sum, checked apart, makes it that of (9).
        let alpha = shares[0] / columns[cols[0] as usize][0];
        let (mut sum, mut fits) = (0.0, true);
        for (&col, &share) in cols.iter().zip(shares) {
            let [beta, inflow] = &mut columns[col as usize];
            fits &= (alpha * *beta - share).abs() <= self.slack * share;
            *inflow += weight * share;
            sum += share;
        }
        tally.misshapen |= !fits;
        tally.improper |= sum > 2.0;
        tally.worst_row = tally.worst_row.max((sum - 1.0).abs());
        let log_alpha = alpha.ln();
        tally.entropy.add(-weight * sum * log_alpha);
        log_alpha
    }

    /// The same for any row, at one logarithm for each entry.
    fn read_in_logs(&self, row: usize, tally: &mut Tally) -> f64 {
        let (moves, weight) = (
            self.transport.moves(),
            self.transport.supply().shares()[row],
        );
        let (mut log_alpha, mut entropy, mut sum) = (None, 0.0, 0.0);
        for entry in moves.range(row) {
            let share = self.shares[entry];
            tally.improper |= !(0.0..=1.0).contains(&share);
            if share == 0.0 {
                tally.zeros.push((row as u32, entry as u32));
                continue;
            }
            let (log_share, log_prior) = (
                share.ln(),
                self.transport
                    .kernel()
                    .map_or(0.0, |kernel| kernel[entry].ln()),
            );
            let col = moves.indices()[entry] as usize;
            let implied = log_share - log_prior - self.log_beta[col];
            tally.misshapen |= (implied - *log_alpha.get_or_insert(implied)).abs() > self.slack;
            entropy -= share
                * if self.beta.is_some() {
                    implied
                } else {
                    log_share
                };
            sum += share;
            tally.columns[col][1] += weight * share;
        }
        tally.worst_row = tally.worst_row.max((sum - 1.0).abs());
        tally.entropy.add(weight * entropy);
        log_alpha.unwrap_or(0.0)
    }
}
