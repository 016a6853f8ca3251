//! The leading invariant subspace of an operator, by the method of Arnoldi (1951).

use maxchain_numerics::Stop;
use nalgebra::{ComplexField, DMatrix};

use super::block::{Block, Side};
use super::schur::Schur;
use super::vectors::{add, norm, normalize, orthogonalize};

/// The most vectors in a Krylov basis.
const LONGEST: usize = 64;

/// A function of a block's step, whose eigenvalues θ of greatest modulus stand for its slow modes.
pub(super) trait Filter {
    fn block(&self) -> &Block<'_>;
    fn apply(&self, vector: &[f64], side: Side) -> Result<Vec<f64>, Stop>;
    /// The length by which rounding may move the image of a unit vector.
    fn noise(&self) -> f64;
    /// The residual that is likely to settle the rate of this eigenvalue.
    fn tolerance(&self, value: super::schur::Complex) -> f64;
}

/// What one run found.
pub(super) struct Ritz {
    /// An orthonormal basis of the subspace that converged.
    pub vectors: Vec<Vec<f64>>,
    /// The moduli of all the Ritz values, falling. The first ones are those of `vectors`.
    pub moduli: Vec<f64>,
}

/// Seeks the `count` greatest eigenvalues that are left once the orthonormal `found` are taken out,
/// and any others within a factor `spread` of those.
pub(super) fn leading(
    filter: &impl Filter,
    found: &[Vec<f64>],
    mut start: Vec<f64>,
    (count, spread): (usize, f64),
) -> Result<Ritz, Stop> {
    let longest = (LONGEST + 2 * count).min(start.len() - found.len());
    let mut basis = found.to_vec();
    orthogonalize(&mut start, &basis);
    normalize(&mut start);
    let mut hessenberg = DMatrix::zeros(longest + 1, longest);
    let (mut next, mut size, mut next_look) = (start, 0, count + 6);
    loop {
        let mut image = filter.apply(&next, Side::Right)?;
        basis.push(next);
        filter
            .block()
            .spend((4 * basis.len() * image.len()) as f64)?;
        let mut column = orthogonalize(&mut image, &basis).split_off(found.len());
        let residual = normalize(&mut image);
        column.push(residual);
        hessenberg.column_mut(size).as_mut_slice()[..size + 2].copy_from_slice(&column);
        (next, size) = (image, size + 1);
        let is_last = size == longest || residual <= filter.noise();
        if !is_last && size < next_look {
            continue;
        }
        filter.block().control.step("eigenvalues", size, None)?;
        // A look costs size³, and a step at least size · len.
        next_look = size + 1 + (10 * size * size / next.len()).min(size);
        let schur = Schur::of(&hessenberg.view((0, 0), (size, size)).into());
        let schur = schur.ok_or_else(|| Stop::Stalled("the QR method failed".into()))?;
        let values = schur.eigenvalues();
        let moduli: Vec<f64> = values.iter().map(|value| value.modulus()).collect();
        let clear = moduli.partition_point(|&modulus| modulus > 100.0 * filter.noise());
        let sought = count.min(clear).max(1) - 1;
        let goal = moduli[..clear].partition_point(|&modulus| modulus * spread >= moduli[sought]);
        let tolerance = values[..=sought]
            .iter()
            .map(|&value| filter.tolerance(value));
        let tolerance = tolerance.fold(f64::MAX, f64::min).max(filter.noise());
        let has_converged =
            |&index: &usize| residual * schur.vectors[(size - 1, index)].modulus() <= tolerance;
        let mut converged = (0..goal).take_while(has_converged).count();
        if is_last || converged == goal && goal < size {
            // A real subspace holds both of a conjugate pair, or neither.
            let is_split = |at: usize| {
                let imaginary: f64 = values[..at].iter().map(|value| value.im).sum();
                imaginary.abs() > 1e-9 * moduli[at - 1] + filter.noise()
            };
            while converged > 0 && is_split(converged) {
                converged -= 1;
            }
            let vectors = real_span(&schur, converged).into_iter().map(|weights| {
                let mut vector = vec![0.0; next.len()];
                for (weight, axis) in weights.into_iter().zip(&basis[found.len()..]) {
                    add(&mut vector, weight, axis);
                }
                vector
            });
            let vectors = vectors.collect();
            return Ok(Ritz { vectors, moduli });
        }
    }
}

/// A real orthonormal basis for the first `count` Schur vectors.
fn real_span(schur: &Schur, count: usize) -> Vec<Vec<f64>> {
    let columns = schur.vectors.column_iter().take(count);
    let mut parts: Vec<Vec<f64>> = columns
        .flat_map(|column| [column.map(|z| z.re), column.map(|z| z.im)])
        .map(|part| part.data.into())
        .collect();
    let mut basis = Vec::new();
    while basis.len() < count {
        parts.sort_by(|a, b| norm(a).total_cmp(&norm(b)));
        let mut longest = parts.pop().expect("there are two parts for each vector");
        normalize(&mut longest);
        basis.push(longest);
        for part in &mut parts {
            orthogonalize(part, &basis);
        }
    }
    basis
}
