//! Restarted flexible GMRES (Saad 1993), which minimises the 2-norm of the residual.

use crate::parallel::Blocks;
use crate::{Control, Stop, dot};

/// The steps between two restarts.
const BASIS: usize = 30;
/// A whole cycle that leaves more than this share of the residual has stalled.
const STALLED: f64 = 0.9;
/// Gram–Schmidt is repeated when it leaves less than this share of a vector.
const CANCELLED: f64 = 1e-4;
/// The entries of a vector that stay in the cache while the basis passes by.
const STRETCH: usize = 2048;

/// What [`solve`] found.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The best vector found.
    pub x: Vec<f64>,
    /// The 2-norm of its residual over that of the right-hand side. Within a cycle this is the
    /// recurrence's figure, which rounding can part from the true one: a proof measures afresh.
    pub reached: f64,
    /// The calls of the preconditioner.
    pub iterations: usize,
}

/// Solves `operator`(x) = `rhs` from x = 0, until the `relative_residual` is reached, the
/// iterations run out, or it stalls. Both closures overwrite their second argument with the image
/// of their first. The `preconditioner` need not be linear.
pub fn solve(
    mut operator: impl FnMut(&[f64], &mut [f64]),
    mut preconditioner: impl FnMut(&[f64], &mut [f64]),
    rhs: &[f64],
    relative_residual: f64,
    most_iterations: usize,
    control: &Control,
) -> Result<Solution, Stop> {
    let space = Space::new(rhs.len());
    let unit = crate::greatest_magnitude(rhs.iter().copied());
    let mut found = Solution {
        x: vec![0.0; rhs.len()],
        reached: f64::from(unit != 0.0),
        iterations: 0,
    };
    if !unit.is_normal() {
        return Ok(found);
    }
    // In this unit the squares neither overflow nor underflow.
    let mut residual: Vec<f64> = rhs.iter().map(|value| value / unit).collect();
    let first = space.combine(&mut residual, 1.0, &[], &[]);
    let mut norm = first;
    loop {
        let before = found.reached;
        space.combine(&mut residual, norm.recip(), &[], &[]);
        let (mut basis, mut directions) = (vec![residual], Vec::new());
        let mut fit = LeastSquares::new(norm);
        while directions.len() < BASIS
            && found.iterations < most_iterations
            && found.reached > relative_residual
        {
            control.check()?;
            let (mut direction, mut image) = (vec![0.0; rhs.len()], vec![0.0; rhs.len()]);
            preconditioner(&basis[directions.len()], &mut direction);
            operator(&direction, &mut image);
            found.iterations += 1;
            if !fit.push(space.orthonormalise(&mut image, &basis)) {
                break;
            }
            found.reached = fit.residual() / first;
            basis.push(image);
            directions.push(direction);
        }
        let weights: Vec<f64> = fit.weights().iter().map(|weight| weight * unit).collect();
        space.combine(&mut found.x, 1.0, &weights, &directions);
        if directions.len() < BASIS
            || found.reached <= relative_residual
            || found.reached > STALLED * before
        {
            return Ok(found);
        }
        residual = basis.swap_remove(0);
        operator(&found.x, &mut residual);
        for (entry, wanted) in residual.iter_mut().zip(rhs) {
            *entry = (wanted - *entry) / unit;
        }
        norm = space.combine(&mut residual, 1.0, &[], &[]);
        found.reached = norm / first;
    }
}

/// Vector arithmetic in fixed blocks.
struct Space(Blocks);

impl Space {
    fn new(len: usize) -> Self {
        Self(Blocks::even(len, 2 * len))
    }

    /// Sets `target` to `scale`·`target` + Σ `weights`·`vectors`, and returns its norm.
    fn combine(
        &self,
        target: &mut [f64],
        scale: f64,
        weights: &[f64],
        vectors: &[Vec<f64>],
    ) -> f64 {
        let squares = self.0.run(self.0.split(target), |range, target| {
            let mut square = 0.0;
            for (start, target) in range.step_by(STRETCH).zip(target.chunks_mut(STRETCH)) {
                target.iter_mut().for_each(|entry| *entry *= scale);
                for (weight, vector) in weights.iter().zip(vectors) {
                    for (entry, term) in target.iter_mut().zip(&vector[start..]) {
                        *entry += weight * term;
                    }
                }
                square += dot(target, target);
            }
            square
        });
        squares.iter().sum::<f64>().sqrt()
    }

    /// Makes `vector` a unit vector orthogonal to the `basis`. Returns its former coordinates in
    /// the basis so extended.
    fn orthonormalise(&self, vector: &mut [f64], basis: &[Vec<f64>]) -> Vec<f64> {
        let (mut coordinates, mut norm) = (vec![0.0; basis.len()], 0.0);
        for _ in 0..2 {
            let against = crate::parallel::sum_blocks(self.0.map(|range| {
                let own = &vector[range.clone()];
                let against = |other: &Vec<f64>| -dot(own, &other[range.clone()]);
                basis.iter().map(against).collect()
            }));
            norm = self.combine(vector, 1.0, &against, basis);
            for (coordinate, against) in coordinates.iter_mut().zip(&against) {
                *coordinate -= against;
            }
            if norm > CANCELLED * dot(&against, &against).sqrt() {
                break;
            }
        }
        if norm > 0.0 {
            self.combine(vector, norm.recip(), &[], &[]);
        }
        coordinates.push(norm);
        coordinates
    }
}

/// The Hessenberg least-squares problem, kept triangular by Givens rotations.
struct LeastSquares {
    columns: Vec<Vec<f64>>,
    rotations: Vec<(f64, f64)>,
    rhs: Vec<f64>,
}

impl LeastSquares {
    fn new(norm: f64) -> Self {
        Self {
            columns: Vec::new(),
            rotations: Vec::new(),
            rhs: vec![norm],
        }
    }

    /// Adds a column, unless it is not finite or depends on the others.
    fn push(&mut self, mut column: Vec<f64>) -> bool {
        let last = self.columns.len();
        for (row, &(cos, sin)) in self.rotations.iter().enumerate() {
            let (upper, lower) = (column[row], column[row + 1]);
            (column[row], column[row + 1]) = (cos * upper + sin * lower, cos * lower - sin * upper);
        }
        let length = column[last].hypot(column[last + 1]);
        if !length.is_normal() {
            return false;
        }
        let (cos, sin) = (column[last] / length, column[last + 1] / length);
        column[last] = length;
        self.rhs.push(-sin * self.rhs[last]);
        self.rhs[last] *= cos;
        self.rotations.push((cos, sin));
        self.columns.push(column);
        true
    }

    fn residual(&self) -> f64 {
        self.rhs[self.columns.len()].abs()
    }

    fn weights(&self) -> Vec<f64> {
        let mut weights = self.rhs[..self.columns.len()].to_vec();
        for (index, column) in self.columns.iter().enumerate().rev() {
            weights[index] /= column[index];
            for row in 0..index {
                weights[row] -= column[row] * weights[index];
            }
        }
        weights
    }
}
