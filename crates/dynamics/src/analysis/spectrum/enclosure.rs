//! The evidence for a set of eigenvalues: how far they may be off, and that none was missed.
//!
//! In an orthonormal basis that begins with a nearly invariant V, an operator is [[H, C], [R, D]]
//! with R small. Away from D's spectrum, θ is an eigenvalue just when it is one of
//! H + C·(θ − D)⁻¹·R. So a bound on the norm of D, or of a power of it, both confines every other
//! eigenvalue and says how far H's may move (Bauer and Fike 1960).

use maxchain_numerics::{Stop, dot};
use nalgebra::DMatrix;

use super::block::Side;
use super::schur::{Complex, Schur};
use super::vectors::{add, norm, orthogonalize, project_out, scale};

/// The chance that [`is_positive_definite`] is wrong when it says yes.
const DOUBT: f64 = 1e-7;

/// H, and the sizes of what ties it to the rest.
pub(super) struct Projection {
    /// Each eigenvalue of H, and a bound on how many times further it moves than H does.
    pub eigenvalues: Vec<(Complex, f64)>,
    /// ‖R‖.
    pub residual: f64,
    /// ‖C‖.
    pub coupling: f64,
    /// The size of the rounding errors that H's eigenvalues carry from the QR method.
    pub rounding: f64,
}

impl Projection {
    /// `basis` holds `known` vectors that are exactly invariant, and then V.
    pub fn of(
        apply: impl Fn(&[f64], Side) -> Result<Vec<f64>, Stop>,
        basis: &[Vec<f64>],
        known: usize,
        is_symmetric: bool,
    ) -> Result<Self, Stop> {
        let size = basis.len() - known;
        let (mut matrix, mut residual, mut coupling) = (DMatrix::zeros(size, size), 0f64, 0f64);
        for (col, vector) in basis[known..].iter().enumerate() {
            let mut image = apply(vector, Side::Right)?;
            let components = orthogonalize(&mut image, basis);
            matrix.column_mut(col).copy_from_slice(&components[known..]);
            residual = residual.hypot(norm(&image));
            if !is_symmetric && basis.len() < vector.len() {
                image = apply(vector, Side::Left)?;
                orthogonalize(&mut image, basis);
            }
            coupling = coupling.hypot(norm(&image));
        }
        let schur = Schur::of(&matrix);
        let schur = schur.ok_or_else(|| Stop::Stalled("the QR method failed".into()))?;
        let sensitivity = |index| match is_symmetric {
            true => 1.0,
            false => size as f64 * schur.condition(index),
        };
        let eigenvalues = schur.eigenvalues().into_iter();
        Ok(Self {
            eigenvalues: eigenvalues.zip((0..size).map(sensitivity)).collect(),
            residual,
            coupling,
            rounding: 4.0 * f64::EPSILON * (size as f64).sqrt() * matrix.norm(),
        })
    }
}

/// Whether ‖D‖ < `ceiling`, for the operator on what is orthogonal to `basis`. `probe` is random.
pub(super) fn has_norm_below(
    apply: impl Fn(&[f64], Side) -> Result<Vec<f64>, Stop>,
    precondition: impl Fn(&[f64]) -> Result<Vec<f64>, Stop>,
    basis: &[Vec<f64>],
    ceiling: f64,
    mut probe: Vec<f64>,
) -> Result<bool, Stop> {
    let projected = |mut vector: Vec<f64>| {
        project_out(&mut vector, basis);
        vector
    };
    let shrunk = |vector: &[f64], side| {
        let mut image = projected(apply(vector, side)?);
        scale(&mut image, 1.0 / ceiling);
        Ok::<_, Stop>(image)
    };
    // I − DᵗD / ceiling². What rounding leaves along the basis passes through as it is.
    let margin = |vector: &[f64]| {
        let image = shrunk(&projected(vector.to_vec()), Side::Right)?;
        let mut margin = vector.to_vec();
        add(&mut margin, -1.0, &shrunk(&image, Side::Left)?);
        Ok(margin)
    };
    orthogonalize(&mut probe, basis);
    let precondition = |vector: &[f64]| precondition(vector).map(projected);
    is_positive_definite(margin, precondition, probe)
}

/// Runs conjugate gradients from a random `residual`. While every curvature is positive, so are
/// the roots of the residual polynomial, and the residual's component along a mode that is not
/// positive never shrinks. If the residual falls to δ, such a mode would have had to start below δ,
/// and the chance of that is less than δ (Kuczyński and Woźniakowski 1992).
fn is_positive_definite(
    apply: impl Fn(&[f64]) -> Result<Vec<f64>, Stop>,
    precondition: impl Fn(&[f64]) -> Result<Vec<f64>, Stop>,
    mut residual: Vec<f64>,
) -> Result<bool, Stop> {
    let (mut direction, mut last) = (vec![0.0; residual.len()], 1.0);
    for _ in 0..100 + 10 * residual.len() {
        if norm(&residual) <= DOUBT {
            return Ok(true);
        }
        let step = precondition(&residual)?;
        let product = dot(&residual, &step);
        scale(&mut direction, product / last);
        add(&mut direction, 1.0, &step);
        let image = apply(&direction)?;
        let curvature = dot(&direction, &image);
        if !(product > 0.0 && curvature > 0.0) {
            break;
        }
        add(&mut residual, -product / curvature, &image);
        last = product;
    }
    Ok(false)
}
