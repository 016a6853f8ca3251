//! The iterative solver for a flow that is never written out: J(d, e) = a(d) K(d, e) β(e).
//!
//! H·y = inflow·y − β·Kᵗ·(a / Kβ · K(β·y)) takes two products with K, and no array over the moves.

use super::aggregation::{Aggregation, TwoLevel};
use super::conjugate::System;
use crate::kernel::TwoWay;
use crate::layers::Shape;
use crate::parallel::{Blocks, tabulate, zeros};
use crate::sum::dot;
use crate::{Control, Stop};

/// Each column is tied to zero by this share of its flow. H is a difference here, so its rounding
/// is that of a whole column's sum, and must not make it indefinite.
const REGULARISATION: f64 = 1e-12;

/// A flow by its factors, in the order of a [`TwoWay`].
#[derive(Clone, Copy)]
pub struct ScaledFlow<'a> {
    /// K.
    pub kernel: &'a TwoWay<'a>,
    /// The factor of each row.
    pub alpha: &'a [f64],
    /// The factor of each column.
    pub beta: &'a [f64],
    /// The sum of each row.
    pub outflow: &'a [f64],
    /// The sum of each column.
    pub inflow: &'a [f64],
}

/// Solves a sequence of systems on one kernel, reusing what it can.
pub struct ScaledLaplacian {
    two_level: TwoLevel,
}

impl ScaledLaplacian {
    /// Chooses a preconditioner from the kernel's shape.
    pub fn new(kernel: &TwoWay) -> Self {
        let two_level = TwoLevel::new(kernel.shape != Shape::Expander, 16.0, 200);
        Self { two_level }
    }

    /// The y that makes the `rhs` changes in the column sums of `flow`, with the error reduced
    /// by the factor `forcing` in the energy norm.
    ///
    /// Each column is tied to zero by what it wants over `trust_radius`, so by the maximum principle no
    /// part of y is longer than that. The tie fades as fast as the error does.
    pub fn solve(
        &mut self,
        flow: ScaledFlow,
        rhs: &[f64],
        forcing: f64,
        trust_radius: f64,
        control: &Control,
    ) -> Result<Vec<f64>, Stop> {
        let ScaledFlow {
            kernel,
            alpha,
            beta,
            outflow,
            inflow,
        } = flow;
        let TwoWay {
            forward, backward, ..
        } = kernel;
        let stiffness = tabulate(alpha.len(), 2, |row| alpha[row] / outflow[row] * alpha[row]);
        let tie = |col: usize| REGULARISATION * inflow[col] + rhs[col].abs() / trust_radius;
        let regularisation = tabulate(beta.len(), 2, tie);
        let own = tabulate(beta.len(), 2, |col| inflow[col] + regularisation[col]);
        let mut diagonal = zeros(beta.len());
        let squares = backward.map_values(|value| value * value);
        squares.as_ref().unwrap_or(backward).multiply(
            &stiffness,
            &mut diagonal,
            |cols, entries| {
                for (col, entry) in cols.zip(entries) {
                    *entry = (inflow[col] - beta[col] * *entry * beta[col]).max(0.0)
                        + regularisation[col];
                }
            },
        );
        let (mut scaled, mut means) = (zeros(beta.len()), zeros(alpha.len()));
        let cols = Blocks::even(beta.len(), 2 * beta.len());
        let mut multiply = |y: &[f64], image: &mut [f64]| {
            cols.run(cols.split(&mut scaled), |cols, scaled| {
                for ((scaled, beta), y) in scaled.iter_mut().zip(&beta[cols.clone()]).zip(&y[cols])
                {
                    *scaled = beta * y;
                }
            });
            forward.multiply(&scaled, &mut means, |rows, means| {
                means
                    .iter_mut()
                    .zip(&stiffness[rows])
                    .for_each(|(mean, stiffness)| *mean *= stiffness);
            });
            let products = backward.multiply(&means, image, |cols, image| {
                let (y, factors) = (&y[cols.clone()], beta[cols.clone()].iter().zip(&own[cols]));
                for ((image, y), (beta, own)) in image.iter_mut().zip(y).zip(factors) {
                    *image = own * y - beta * *image;
                }
                dot(y, image)
            });
            products.iter().sum()
        };
        let system = System {
            diagonal: &diagonal,
            rhs,
            forcing,
            in_each_column: false,
            control,
        };
        let likeness = diagonal
            .iter()
            .zip(inflow)
            .map(|(entry, inflow)| entry / inflow);
        self.two_level
            .solve(&system, &mut multiply, None, likeness, || {
                let amount = |(row, col, value): (usize, usize, f64)| {
                    (row, col, alpha[row] * value * beta[col])
                };
                Some(Aggregation::new(
                    kernel.entries()?.map(amount),
                    outflow,
                    inflow,
                    &regularisation,
                ))
            })
    }
}
