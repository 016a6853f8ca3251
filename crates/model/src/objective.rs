//! The entropies that are maximised, in nats.

use maxchain_numerics::{Sparse, compensated_sum};
use serde::{Deserialize, Serialize};

/// The three entropies of a chain completed under H1 and H2.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entropies {
    /// h(Z), the entropy rate of the labyrinth's own chain P̂.
    pub h_z: f64,
    /// H′ = γ² h(Z) − γ² log γ, the part of h(X) that the moves between hidden states make.
    pub h_prime: f64,
    /// h(X), the entropy rate of the whole chain.
    pub h_x: f64,
}

/// −p log p, which is 0 at 0.
pub(crate) fn term(probability: f64) -> f64 {
    if probability > 0.0 {
        -probability * probability.ln()
    } else {
        0.0
    }
}

/// −Σ p log p.
pub fn entropy(probabilities: impl IntoIterator<Item = f64>) -> f64 {
    compensated_sum(probabilities.into_iter().map(term))
}

/// −Σ weight(d) P(d,e) log P(d,e): h(Z) for P̂ and π̂.
pub fn entropy_rate(matrix: &Sparse, weights: &[f64]) -> f64 {
    let of_row = |row| entropy(matrix.row(row).map(|entry| entry.1));
    compensated_sum((0..matrix.rows()).map(|row| weights[row] * of_row(row)))
}
