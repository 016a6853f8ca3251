//! One pass over the entries: their sums, their form and their entropy.

use std::ops::Range;

use maxchain_model::Transport;
use maxchain_numerics::parallel::tabulate;
use maxchain_numerics::{CompensatedSum, RowFlow, compensated_sum, greatest_magnitude};

/// With no more moves than this, every entry gets its own logarithm.
const FEW_MOVES: usize = 2_000;
/// The plain sum of a longer row could be wrong by more than 10⁻¹².
const LONG_ROW: usize = 4_096;

/// What the entries of a matrix show by themselves.
pub(super) struct Rows {
    pub are_probabilities: bool,
    /// How far any positive entry is from α(d) K(d, e) β(e), or a row of weight 0 from uniform,
    /// beyond the `rounding` of log β.
    pub misfit: f64,
    pub rounding: f64,
    pub residual: f64,
    pub gap: f64,
    pub entropy: f64,
    /// Σ J log(P/K).
    pub objective: f64,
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
    misfit: f64,
    worst_row: f64,
    /// Where the reader has β, this still lacks the term −Σ inflow · log β.
    entropy: CompensatedSum,
    /// Σ J log K.
    log_prior: CompensatedSum,
    /// Each column's β and inflow, side by side so that a move misses the cache only once.
    columns: Vec<[f64; 2]>,
    zeros: Vec<(u32, u32)>,
}

struct Reader<'a> {
    transport: &'a Transport,
    probabilities: &'a [f64],
    log_beta: &'a [f64],
    /// β, if rows are to be read at one logarithm each.
    beta: Option<&'a [f64]>,
    /// The relative error in an entry's form that the rounding of log β explains.
    rounding: f64,
}

pub(super) fn measure(
    transport: &Transport,
    probabilities: &[f64],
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
    let of_prior = transport.kernel().map_or(1.0, |_| 745.0);
    let rounding = 8.0 * f64::EPSILON * (extent + of_prior);
    let reader = Reader {
        transport,
        probabilities,
        log_beta,
        beta: beta.as_deref().filter(|_| moves.len() > FEW_MOVES),
        rounding,
    };

    let mut log_alpha = vec![0.0; moves.rows()];
    let blocks = moves.scatter_blocks();
    let tallies = blocks.run(blocks.split(&mut log_alpha), |rows, log_alpha| {
        reader.read(rows, log_alpha)
    });
    let demand = transport.demand();
    let column_residual = |inflow: &[f64]| {
        let of_column = |col: usize| match (inflow[col] / demand.shares()[col] - 1.0).abs() {
            residual if !residual.is_nan() => residual,
            _ if demand.is_positive(col) || inflow[col] != 0.0 => f64::INFINITY,
            _ => 0.0,
        };
        (0..inflow.len()).map(of_column).fold(0.0, f64::max)
    };
    let of_tallies = |col: usize| tallies.iter().map(|tally| tally.columns[col][1]).sum();
    let mut inflow: Vec<f64> = tabulate(moves.cols(), 2, of_tallies);
    let mut worst_column = column_residual(&inflow);
    // The rounding of a plain sum over a very long column can by itself pass the tolerance.
    if worst_column > 0.25 * tolerance && moves.rows() as f64 * f64::EPSILON > 0.25 * tolerance {
        let flow = RowFlow {
            pattern: moves,
            weights: transport.supply().shares(),
            probabilities,
        };
        inflow = flow.column_sums();
        worst_column = column_residual(&inflow);
    }
    // Under the product form, U(β) less the objective is Σ (inflow − π̂) log β.
    let gap = compensated_sum(
        inflow
            .iter()
            .zip(demand.shares())
            .zip(log_beta)
            .map(|((inflow, target), log)| (inflow - target) * log),
    );
    let of_columns = inflow
        .iter()
        .zip(log_beta)
        .filter(|_| reader.beta.is_some());
    let of_rows = tallies.iter().map(|tally| tally.entropy.value());
    let entropy = compensated_sum(of_rows.chain(of_columns.map(|(inflow, log)| -inflow * log)));
    Rows {
        are_probabilities: !tallies.iter().any(|tally| tally.improper),
        misfit: (tallies.iter()).fold(0.0, |most, tally| (tally.misfit - rounding).max(most)),
        rounding,
        objective: -entropy
            - tallies
                .iter()
                .map(|tally| tally.log_prior.value())
                .sum::<f64>(),
        residual: tallies
            .iter()
            .map(|tally| tally.worst_row)
            .fold(worst_column, f64::max),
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
            let (cols, probabilities, weight) = (
                moves.row(row),
                &self.probabilities[moves.range(row)],
                supply.shares()[row],
            );
            if weight == 0.0 && !supply.is_positive(row) {
                let misfits = probabilities
                    .iter()
                    .map(|p| p * probabilities.len() as f64 - 1.0);
                tally.misfit = tally.misfit.max(greatest_magnitude(misfits));
                continue;
            }
            let is_plain = self.beta.is_some()
                && !cols.is_empty()
                && probabilities.iter().fold(true, |all, &p| all & (p > 0.0));
            *log_alpha = match is_plain {
                true => self.read_plain(cols, probabilities, weight, &mut tally),
                false => self.read_in_logs(row, &mut tally),
            };
        }
        tally
    }

    /// Tallies a row with no zero, at one logarithm for all its entries. Returns its log α.
    #[inline]
    fn read_plain(
        &self,
        cols: &[u32],
        probabilities: &[f64],
        weight: f64,
        tally: &mut Tally,
    ) -> f64 {
        let columns = tally.columns.as_mut_slice();
        // α is read off the first entry. The row's sum, checked apart, makes it that of (9).
        let alpha = probabilities[0] / columns[cols[0] as usize][0];
        let (mut sum, mut fits) = (0.0, true);
        for (&col, &p) in cols.iter().zip(probabilities) {
            let [beta, inflow] = &mut columns[col as usize];
            fits &= (alpha * *beta - p).abs() <= self.rounding * p;
            *inflow += weight * p;
            sum += p;
        }
        if !fits {
            let entries = cols.iter().zip(probabilities);
            let misfits = entries.map(|(&col, p)| alpha * columns[col as usize][0] / p - 1.0);
            tally.misfit = tally.misfit.max(greatest_magnitude(misfits));
        }
        if cols.len() > LONG_ROW {
            sum = compensated_sum(probabilities.iter().copied());
        }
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
        let (mut log_alpha, mut entropy, mut sum) = (None, 0.0, CompensatedSum::default());
        for entry in moves.range(row) {
            let p = self.probabilities[entry];
            tally.improper |= !(0.0..=1.0).contains(&p);
            if p == 0.0 {
                tally.zeros.push((row as u32, entry as u32));
                continue;
            }
            let (log_p, log_prior) = (
                p.ln(),
                self.transport
                    .kernel()
                    .map_or(0.0, |kernel| kernel[entry].ln()),
            );
            let col = moves.indices()[entry] as usize;
            let implied = log_p - log_prior - self.log_beta[col];
            let misfit = (implied - *log_alpha.get_or_insert(implied)).abs();
            tally.misfit = tally.misfit.max(misfit);
            tally.log_prior.add(weight * p * log_prior);
            entropy -= p * if self.beta.is_some() { implied } else { log_p };
            sum.add(p);
            tally.columns[col][1] += weight * p;
        }
        tally.worst_row = tally.worst_row.max((sum.value() - 1.0).abs());
        tally.entropy.add(weight * entropy);
        log_alpha.unwrap_or(0.0)
    }
}
