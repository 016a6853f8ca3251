//! Newton's method on the dual U(β) = Σ_d π̂(d) log Σ_e K(d, e) β(e) − Σ_e π̂(e) log β(e).
//!
//! The gradient in log β is each column's inflow less its weight, and the Hessian is the Schur
//! complement of the flow's Laplacian. [`plain`] steps are fast, and [`careful`] ones are sure.

mod approach;
pub(crate) mod careful;
mod clusters;
mod line_search;
pub(crate) mod plain;
