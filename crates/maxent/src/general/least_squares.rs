//! Sparse least squares with a ridge, on Clarabel's factorisation of quasi-definite matrices.

use clarabel::qdldl::{QDLDLFactorisation, QDLDLSettings};
use maxchain_numerics::Sparse;

use crate::conic::by_columns;

/// The x of least |A·x − `wanted`|² + |`ridge` · x|², where A has `cols` columns and these `entries`.
pub(super) fn solve(
    cols: usize,
    entries: &[(usize, usize, f64)],
    wanted: &[f64],
    ridge: f64,
) -> Option<Vec<f64>> {
    // The system is [−ridge Aᵗ; A ridge]. A dense row of A would fill Aᵗ·A, but does no harm here.
    let size = cols + wanted.len();
    let diagonal = (0..size).map(|at| (at, at, if at < cols { -ridge } else { ridge }));
    let lower = entries
        .iter()
        .map(|&(row, col, value)| (cols + row, col, value));
    let triplets = diagonal
        .chain(lower)
        .map(|(row, col, value)| (row as u32, col as u32, value));
    let lower = Sparse::from_triplets(size, size, triplets);
    let settings = QDLDLSettings {
        regularize_enable: false,
        ..QDLDLSettings::default()
    };
    let mut factors = QDLDLFactorisation::new(&by_columns(&lower), Some(settings)).ok()?;
    let mut solution = [&vec![0.0; cols], wanted].concat();
    factors.solve(&mut solution);
    solution.truncate(cols);
    Some(solution)
}
