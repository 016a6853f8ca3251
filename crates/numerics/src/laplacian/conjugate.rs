//! Preconditioned conjugate gradients (Hestenes and Stiefel 1952) on the Schur complement
//! H = diag(Jᵗ·1) − Jᵗ·P.

use std::ops::Range;

use crate::parallel::{Blocks, tabulate, zeros};
use crate::sum::{dot, greatest_magnitude};
use crate::{Control, Stop};

/// A term of the preconditioner, added to the inverse of the diagonal.
pub(super) trait Correction: Sync {
    /// Finds the correction for `residual`, and returns the product of the two.
    fn solve(&mut self, residual: &[f64]) -> f64;
    /// Adds the correction of some columns to `out`.
    fn add_to(&self, cols: Range<usize>, out: &mut [f64]);
}

/// H·y = `rhs`.
pub(super) struct System<'a> {
    pub diagonal: &'a [f64],
    pub rhs: &'a [f64],
    /// The factor by which the error must fall, in the energy norm.
    pub forcing: f64,
    /// Whether it must also fall in each column. The energy norm cannot see light ones.
    pub in_each_column: bool,
    pub control: &'a Control,
}

impl System<'_> {
    /// The solution, and whether it met the forcing term within `patience` iterations.
    /// `multiply(y, image)` must set `image` to H·y and return yᵗ·H·y.
    pub fn solve(
        &self,
        multiply: &mut dyn FnMut(&[f64], &mut [f64]) -> f64,
        corrections: &mut [&mut dyn Correction],
        patience: usize,
    ) -> Result<(Vec<f64>, bool), Stop> {
        let n = self.rhs.len();
        let cols = Blocks::even(n, 2 * n);
        let invert = |&entry: &f64| {
            if entry.is_normal() {
                entry.recip()
            } else {
                0.0
            }
        };
        let inverse = tabulate(n, 2, |col| invert(&self.diagonal[col]));
        let (mut y, mut residual) = (zeros(n), tabulate(n, 2, |col| self.rhs[col]));
        // Between products, `image` holds the preconditioned residual.
        let (mut direction, mut image) = (zeros(n), zeros(n));
        let (mut length, mut previous, mut goals) = (0.0, f64::INFINITY, None);
        for iteration in 0..patience {
            self.control.check()?;
            let outputs = cols.split(&mut residual).zip(cols.split(&mut image));
            let energies = cols.run(outputs, |cols, (residual, image)| {
                for ((residual, image), inverse) in
                    residual.iter_mut().zip(&mut *image).zip(&inverse[cols])
                {
                    *residual -= length * *image;
                    *image = *residual * inverse;
                }
                dot(residual, image)
            });
            let corrected = corrections.iter_mut().map(|term| term.solve(&residual));
            let energy: f64 = energies.into_iter().chain(corrected).sum();
            let carried = energy / std::mem::replace(&mut previous, energy);
            let outputs = cols.split(&mut y).zip(cols.split(&mut direction));
            let errors = cols.run(
                outputs.zip(cols.split(&mut image)),
                |cols, ((y, direction), error)| {
                    corrections
                        .iter()
                        .for_each(|term| term.add_to(cols.clone(), error));
                    for ((y, direction), error) in y.iter_mut().zip(direction).zip(&*error) {
                        *y += length * *direction;
                        *direction = error + carried * *direction;
                    }
                    let watched = if self.in_each_column { error } else { &mut [] };
                    greatest_magnitude(watched.iter().copied())
                },
            );
            let error = greatest_magnitude(errors.into_iter());
            // However large the step is in one place, it must be right to a fraction of 1 elsewhere.
            let (most_energy, most_error) = *goals.get_or_insert((
                energy * self.forcing * self.forcing,
                error.min(1.0) * self.forcing,
            ));
            if energy <= most_energy && error <= most_error {
                log::debug!("conjugate gradients took {iteration} iterations");
                return Ok((y, true));
            }
            length = energy / multiply(&direction, &mut image);
            if !(length.is_finite() && length > 0.0) {
                break;
            }
        }
        log::debug!("conjugate gradients gave up within {patience} iterations");
        Ok((y, false))
    }
}
