//! The test of H1 that §2 asks for.
//!
//! H1 says three things: every hidden state leaves with the same chance s; all land by the same
//! law q; and qᵗ·P_II = s·qᵗ, which is (2). The first two are Pearson tests of homogeneity. The
//! third is a Wald test, since P_II is estimated too. They use separate factors of the likelihood,
//! so under H1 their sum is χ², with one degree of freedom for each entry of P_EI.

use maxchain_numerics::{Sparse, compensated_sum};
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::counts::Counts;

/// The most visible states for the Wald test, which is dense.
pub(super) const MOST_VISIBLE: usize = 1_000;
/// The usual rule for when a χ² approximation can be trusted.
const LEAST_EXPECTED: f64 = 5.0;

/// The test of H1: that every hidden state's exit row is π_I.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct H1Test {
    /// Approximately χ² if H1 holds.
    pub statistic: f64,
    /// Of that χ² law.
    pub degrees_of_freedom: usize,
    /// The chance of a statistic this large if H1 holds.
    pub p_value: f64,
    /// H1 is rejected if the p-value is below this.
    pub level: f64,
    /// Whether it was.
    pub rejected: bool,
    /// False if some expected count is below 5, so that the p-value is only a rough guide.
    pub reliable: bool,
}

/// A χ² statistic, its degrees of freedom, and the least expected count behind it.
struct Part(f64, usize, f64);

/// `None` if no stay in the hidden states was seen to begin, or none to end.
pub(super) fn test(counts: &Counts, steps: usize, level: f64) -> Option<H1Test> {
    let (n, visible, hidden) = (
        counts.is_hidden.len(),
        counts.region(false),
        counts.region(true),
    );
    if hidden.is_empty() {
        return None;
    }
    let moves = Sparse::new(counts.allowed.clone(), counts.moves.clone());
    // The unnamed hidden states count as one more.
    let unnamed = (0..)
        .zip(&counts.unnamed)
        .map(|(to, unnamed)| (n as u32, to, unnamed[1]));
    let landings = Sparse::from_triplets(n + 1, n, moves.triplets().chain(unnamed));
    let landings = landings.select(&[&hidden[..], &[n as u32]].concat(), &visible);
    // Where only some entrances are named, a state may be named because it left, so all are pooled.
    let is_pooled = counts.after_entry[n] != [0.0; 2];
    let trials = (0..)
        .zip(&counts.after_entry)
        .flat_map(|(state, [stayed, left])| {
            let row = if is_pooled { 0 } else { state };
            [(row, 0, *stayed), (row, 1, *left)]
        });
    let trials = Sparse::from_triplets(n + 1, 2, trials);
    let [landed, tried] = [&landings, &trials].map(column_sums);
    if landed.sum() == 0.0 || tried.sum() == 0.0 {
        return None;
    }
    let mut parts = vec![homogeneity(&landings), homogeneity(&trials)];
    if visible.len() <= MOST_VISIBLE {
        let totals = visible.iter().map(|&state| counts.total(state as usize));
        let totals = DVector::from_iterator(visible.len(), totals);
        let within = DMatrix::from(&moves.select(&visible, &visible));
        parts.push(eigenvector(&within, &totals, [&landed, &tried], steps)?);
    }
    let statistic = parts.iter().map(|part| part.0).sum();
    let degrees_of_freedom = parts.iter().map(|part| part.1).sum();
    let p_value = chi_squared_tail(statistic, degrees_of_freedom);
    let reliable = parts.iter().all(|part| part.2 >= LEAST_EXPECTED);
    Some(H1Test {
        statistic,
        degrees_of_freedom,
        p_value,
        level,
        rejected: p_value < level,
        reliable,
    })
}

fn column_sums(table: &Sparse) -> DVector<f64> {
    let mut sums = DVector::zeros(table.cols());
    table
        .triplets()
        .for_each(|(_, col, count)| sums[col as usize] += count);
    sums
}

/// Pearson's test that the rows of `table` are samples of one law. Empty rows say nothing, and an
/// empty column has no freedom.
fn homogeneity(table: &Sparse) -> Part {
    let (rows, cols) = (column_sums(&table.transpose()), column_sums(table));
    let total = rows.sum();
    let seen = table.triplets().filter(|entry| entry.2 > 0.0);
    let ratios =
        seen.map(|(row, col, count)| count * count / (rows[row as usize] * cols[col as usize]));
    let filled = |sums: &DVector<f64>| sums.iter().filter(|&&sum| sum > 0.0).count();
    let least_row = rows
        .iter()
        .copied()
        .filter(|&sum| sum > 0.0)
        .fold(total, f64::min);
    let statistic = total * compensated_sum(ratios.chain([-1.0])).max(0.0);
    Part(
        statistic,
        (filled(&rows) - 1) * (filled(&cols) - 1),
        least_row * cols.min() / total,
    )
}

/// Wald's test that P_IIᵗ·q − s·q = 0, with the covariance by the delta method.
fn eigenvector(
    within: &DMatrix<f64>,
    totals: &DVector<f64>,
    [landed, tried]: [&DVector<f64>; 2],
    steps: usize,
) -> Option<Part> {
    let k = totals.len();
    let forward = within
        .map_with_location(|from, _, count| count / totals[from])
        .transpose();
    let (law, leaving) = (landed / landed.sum(), tried[1] / tried.sum());
    let slope = &forward - DMatrix::identity(k, k) * leaving;
    let miss = &slope * &law;

    let spread = |matrix: &DMatrix<f64>, weights: &DVector<f64>| {
        matrix.map_with_location(|_, col, value| value * weights[col]) * matrix.transpose()
    };
    let row_weights = law.component_mul(&law).component_div(totals);
    let from_rows =
        DMatrix::from_diagonal(&(&forward * &row_weights)) - spread(&forward, &row_weights);
    let from_law = (spread(&slope, &law) - &miss * miss.transpose()) / landed.sum();
    let from_leaving = &law * law.transpose() * (leaving * (1.0 - leaving) / tried.sum());
    // No frequency is known to better than one count, even where the sample shows no variance.
    let floor = DMatrix::identity(k, k) * (steps as f64).powi(-2);
    let covariance = (from_rows + from_law + from_leaving + floor).cholesky()?;
    Some(Part(miss.dot(&covariance.solve(&miss)), k, totals.min()))
}

/// The chance that a χ² variable exceeds `statistic`, by the finite series for whole degrees.
fn chi_squared_tail(statistic: f64, degrees: usize) -> f64 {
    let half = statistic / 2.0;
    if degrees == 0 || half <= 0.0 {
        return 1.0;
    }
    let (offset, first) = match degrees % 2 {
        0 => (0.0, 0.0),
        _ => (0.5, libm::erfc(half.sqrt())),
    };
    let powers = (0..degrees / 2).map(|step| step as f64 + offset);
    let terms = powers.map(|power| (power * half.ln() - half - libm::lgamma(power + 1.0)).exp());
    (first + terms.sum::<f64>()).min(1.0)
}

#[test]
fn the_tail_matches_the_usual_critical_values() {
    for (statistic, degrees) in [
        (3.841459, 1),
        (5.991465, 2),
        (11.070498, 5),
        (124.342113, 100),
    ] {
        assert!((chi_squared_tail(statistic, degrees) - 0.05).abs() < 1e-7);
    }
}
