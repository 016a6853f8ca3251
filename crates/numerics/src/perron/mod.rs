//! The Perron root and vector of a matrix that is not negative.
//!
//! Power sweeps run first, and finish if they converge fast. Otherwise Noda's inverse iteration
//! takes over where elimination is cheap (paths, rings, maps), and Arnoldi's method where it is not
//! (expanders, meshes in three dimensions). Whichever ran, the bounds are measured afresh.

mod arnoldi;
mod classes;
mod noda;
mod sweeps;

pub use classes::{Class, Diagonal, Dominant, dominant};

use crate::m_matrix::Plan;
use crate::{Control, Sparse, Stop, Wide, compensated_sum};

/// Bounds this close, relatively, are as close as rounding lets them come.
const NARROW: f64 = 16.0 * f64::EPSILON;
/// Bounds further apart than this are a failure.
const WIDEST: f64 = 1e-12;

/// A positive right eigenvector x, and the Collatz–Wielandt bounds that it proves.
#[derive(Clone, Debug)]
pub struct Perron {
    /// The least (A·x)ᵢ / xᵢ: the root is at least this.
    pub lower: f64,
    /// The greatest (A·x)ᵢ / xᵢ: the root is at most this.
    pub upper: f64,
    /// x, up to scale.
    pub vector: Vec<Wide>,
}

impl Perron {
    fn measure(matrix: &Sparse, vector: Vec<Wide>) -> Self {
        let ratio = |row: usize| {
            let scaled = |(col, value): (usize, f64)| {
                (Wide::from(value) * vector[col] / vector[row]).to_f64()
            };
            compensated_sum(matrix.row(row).map(scaled))
        };
        let (lower, upper) = extremes((0..vector.len()).map(ratio));
        Self {
            lower: lower.max(0.0),
            upper,
            vector,
        }
    }

    /// How far apart the bounds are, relatively: at most 1.
    fn width(&self) -> f64 {
        1.0 - self.lower / self.upper
    }

    /// The middle of the bounds.
    pub fn root(&self) -> f64 {
        self.lower.midpoint(self.upper)
    }
}

/// The Perron pair of a matrix that has one positive right eigenvector, as an irreducible one
/// does. The bounds agree to 1e-12 at worst, and nearly always to a few roundings.
pub fn vector(matrix: &Sparse, control: &Control) -> Result<Perron, Stop> {
    vector_below(matrix, f64::INFINITY, control)
}

/// As [`vector`], given an `upper` bound on the root. A close one, such as the transpose's, spares
/// the search for a shift.
pub fn vector_below(matrix: &Sparse, upper: f64, control: &Control) -> Result<Perron, Stop> {
    let upper = upper * (1.0 + 2.0 * f64::EPSILON);
    let vector = match without_common_diagonal(matrix) {
        _ if matrix.rows() == 1 => vec![Wide::ONE],
        Some((rest, common)) => search(&rest, upper - common, control)?,
        None => search(matrix, upper, control)?,
    };
    Ok(Perron::measure(matrix, vector))
}

fn search(matrix: &Sparse, upper: f64, control: &Control) -> Result<Vec<Wide>, Stop> {
    let swept = sweeps::run(matrix, control)?;
    let start = swept.vector.iter().map(|&value| value.into()).collect();
    if swept.has_converged {
        return Ok(start);
    }
    let start = Perron::measure(matrix, start);
    let mut best = match Plan::if_cheap(matrix) {
        Some(plan) => noda::run(matrix, plan, start, upper, control)?,
        None => arnoldi::run(matrix, &swept, control)?,
    };
    if best.width() > WIDEST
        && let Some(plan) = Plan::if_possible(matrix)
    {
        best = noda::run(matrix, plan, best, upper, control)?;
    }
    if best.width() <= WIDEST {
        return Ok(best.vector);
    }
    let width = best.width();
    Err(Stop::Stalled(format!(
        "the Perron vector did not converge: the bounds on its root still differ by {width:.1e}"
    )))
}

/// The matrix less its least diagonal entry, and that entry, if it subtracts exactly. The eigenvectors
/// stay the same, and entries far below the diagonal are no longer lost beside it.
fn without_common_diagonal(matrix: &Sparse) -> Option<(Sparse, f64)> {
    let diagonal = (0..matrix.rows()).map(|row| matrix.get(row, row));
    let (least, most) = extremes(diagonal);
    (least > 0.0 && most <= 2.0 * least).then(|| {
        let less = |(row, col, value)| if row == col { value - least } else { value };
        let values = matrix.triplets().map(less).collect();
        (Sparse::new(matrix.pattern().clone(), values), least)
    })
}

/// The least and the greatest of some values; a NaN counts as both infinities.
fn extremes(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let (below, above) = (f64::NEG_INFINITY, f64::INFINITY);
    values.fold((above, below), |(least, most), value| {
        match value.is_nan() {
            true => (below, above),
            false => (least.min(value), most.max(value)),
        }
    })
}

/// Solves `root`·x = `matrix`·x + `sources`, where `root` is above the matrix's Perron root and
/// every row leads to a positive source. (x, 1) is the Perron vector of the bordered matrix.
pub(crate) fn resolve(
    matrix: &Sparse,
    root: f64,
    sources: &[f64],
    control: &Control,
) -> Result<Vec<Wide>, Stop> {
    let n = matrix.rows();
    let rows = (0..=n).map(|row| {
        let own = (row < n).then(|| matrix.row(row)).into_iter().flatten();
        own.chain([(n, sources.get(row).copied().unwrap_or(root))])
            .filter(|entry| entry.1 > 0.0)
    });
    let x = vector_below(&Sparse::from_sorted_rows(n + 1, rows), root, control)?.vector;
    Ok(x[..n].iter().map(|&value| value / x[n]).collect())
}
