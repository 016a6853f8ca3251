//! The Perron root and vector of a matrix that is not negative.

mod classes;

pub use classes::{Class, Diagonal, Dominant, dominant};

use crate::{Control, Sparse, Stop, Wide};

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
    /// The middle of the bounds.
    pub fn root(&self) -> f64 {
        self.lower.midpoint(self.upper)
    }
}

/// The Perron pair of a matrix that has one positive right eigenvector, as an irreducible one does.
pub fn vector(matrix: &Sparse, control: &Control) -> Result<Perron, Stop> {
    let (mut x, mut image) = (vec![1.0; matrix.rows()], vec![0.0; matrix.rows()]);
    for sweep in 0..100_000 {
        control.step("perron", sweep, None)?;
        matrix.multiply(&x, &mut image);
        let ratios = image.iter().zip(&x).map(|(image, x)| image / x);
        let (lower, upper) = (
            ratios.clone().fold(f64::MAX, f64::min),
            ratios.fold(0.0, f64::max),
        );
        if upper - lower <= 2e-15 * upper {
            return Ok(Perron {
                lower,
                upper,
                vector: x.into_iter().map(Wide::from).collect(),
            });
        }
        x.iter_mut()
            .zip(&image)
            .for_each(|(x, image)| *x = 0.25 * *x + 0.75 * image / upper);
    }
    Err(Stop::Stalled("the Perron vector did not converge".into()))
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
    let x = vector(&Sparse::from_sorted_rows(n + 1, rows), control)?.vector;
    Ok(x[..n].iter().map(|&value| value / x[n]).collect())
}
