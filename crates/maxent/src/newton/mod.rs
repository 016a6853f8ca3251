//! Newton's method on the dual U(β) = Σ_d π̂(d) log Σ_e K(d, e) β(e) − Σ_e π̂(e) log β(e).
//!
//! The gradient in log β is each column's inflow less its weight, and the Hessian is the Schur
//! complement of the flow's Laplacian. [`plain`] steps are fast, and [`careful`] ones are sure.

mod approach;
pub(crate) mod careful;
mod clusters;
mod line_search;
pub(crate) mod plain;

/// How accurately to solve for a step: enough for quadratic convergence from `error`, but for no
/// more digits than `tolerance` needs.
fn accuracy(error: f64, tolerance: f64) -> f64 {
    error.max(0.002 * tolerance / error).clamp(1e-5, 0.05)
}
