//! The Perron root and vector of a matrix that is not negative.
//!
//! Power sweeps run first, and finish if they converge fast. Otherwise Noda's inverse iteration
//! takes over where elimination is cheap (paths, rings, maps), and Newton's method where it is not
//! (expanders, meshes in three dimensions). Whichever ran, the bounds are measured afresh.

mod classes;
mod newton;
mod noda;
mod sweeps;

pub use classes::{Class, Diagonal, Dominant, dominant};

use crate::m_matrix::{Plan, Side};
use crate::{Control, Sparse, Stop, Wide, compensated_sum};
use noda::Noda;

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
        let ratios = crate::parallel::tabulate(vector.len(), 16, ratio);
        let (lower, upper) = extremes(ratios.into_iter());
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
    let reduced = without_common_diagonal(matrix);
    let (rest, common) = reduced
        .as_ref()
        .map_or((matrix, 0.0), |(rest, common)| (rest, *common));
    let (found, _) = search(rest, upper - common, control)?;
    Ok(Perron::measure(matrix, found))
}

/// The Perron pairs of an irreducible matrix and of its transpose, which share their factors.
pub fn right_and_left(matrix: &Sparse, control: &Control) -> Result<[Perron; 2], Stop> {
    let reduced = without_common_diagonal(matrix);
    let (rest, common) = reduced
        .as_ref()
        .map_or((matrix, 0.0), |(rest, common)| (rest, *common));
    let (found, backward) = crate::parallel::join(
        rest.values().len(),
        || search(rest, f64::INFINITY, control),
        || rest.transpose(),
    );
    let (right, noda) = found?;
    let right = Perron::measure(rest, right);
    let left = match noda {
        _ if backward == *rest => right.clone(),
        Some(mut noda) => {
            let start = Perron {
                vector: vec![Wide::ONE; rest.rows()],
                ..right
            };
            accept(noda.run(Side::Transposed, &backward, &start, control)?)?
        }
        None => Perron::measure(
            &backward,
            search(&backward, right.upper * (1.0 + NARROW), control)?.0,
        ),
    };
    Ok([right, left].map(|found| Perron {
        lower: found.lower + common,
        upper: found.upper + common,
        ..found
    }))
}

/// The right vector, and the inverse iteration that found it, if one did.
fn search<'a>(
    matrix: &'a Sparse,
    upper: f64,
    control: &Control,
) -> Result<(Vec<Wide>, Option<Noda<'a>>), Stop> {
    if matrix.rows() == 1 {
        return Ok((vec![Wide::ONE], None));
    }
    let swept = sweeps::run(matrix, control)?;
    let start = swept.vector.iter().map(|&value| value.into()).collect();
    if swept.has_converged {
        return Ok((start, None));
    }
    let mut best = Perron::measure(matrix, start);
    let mut plan = Plan::if_cheap(matrix);
    if plan.is_none() {
        best = newton::run(matrix, best, control)?;
        plan = (best.width() > WIDEST)
            .then(|| Plan::if_possible(matrix))
            .flatten();
    }
    let mut noda = plan.map(|plan| Noda::new(matrix, plan));
    if let Some(noda) = &mut noda {
        best.upper = best.upper.min(upper);
        best = noda.run(Side::Plain, matrix, &best, control)?;
    }
    Ok((accept(best)?.vector, noda))
}

fn accept(found: Perron) -> Result<Perron, Stop> {
    match found.width() {
        ..=WIDEST => Ok(found),
        width => Err(Stop::Stalled(format!(
            "the Perron vector did not converge: the bounds on its root still differ by {width:.1e}"
        ))),
    }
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
