//! The linear system D·p = b of §3.3, exactly as the paper indexes it.
//!
//! With ℓ states counted from 0, p holds P̂ column by column: P̂(t, s) is p[t + sℓ]. The solvers
//! never form this system; they use [`Labyrinth::transport`], which has the allowed moves alone.

use std::sync::Arc;

use maxchain_numerics::{Pattern, Sparse};
use nalgebra::DVector;
use nalgebra_sparse::CsrMatrix;

use crate::{Error, Labels, Labyrinth, limits};

/// The constraints (12), (13) and (14). `nalgebra::DMatrix::from(&system.d)` gives a dense copy.
#[derive(Clone, Debug, PartialEq)]
pub struct System {
    /// ℓ × ℓ²: A·p = 1 says that each row of P̂ sums to 1.
    pub a: CsrMatrix<f64>,
    /// ℓ × ℓ²: B·p = π̂ says that π̂ is stationary.
    pub b: CsrMatrix<f64>,
    /// ℓ × ℓ²: C·p = 0 says that no forbidden move is made.
    pub c: CsrMatrix<f64>,
    /// 3ℓ × ℓ²: A above B above C.
    pub d: CsrMatrix<f64>,
    /// The paper's b: 1, then π̂, then 0.
    pub rhs: DVector<f64>,
    /// The ℓ states. P̂(t, s) is p[t + sℓ], counting from 0.
    pub labels: Labels,
    /// The chain's own P(t, s) is `gamma` times P̂(t, s). It is 1 for a graph.
    pub gamma: f64,
    /// The allowed moves. C forces the other unknowns to 0.
    pub moves: Arc<Pattern>,
}

impl System {
    /// The system of a labyrinth, unless its 3ℓ² entries, held twice, pass the limit.
    pub fn new(labyrinth: &Labyrinth) -> Result<Self, Error> {
        let (moves, weights) = (labyrinth.graph().moves(), labyrinth.weights().shares());
        let n = weights.len();
        let entries = n.saturating_mul(n).saturating_mul(6);
        limits::check("entries of A, B, C and D", entries, limits::DENSE_ENTRIES)?;
        let row = |index: usize| {
            let r = index % n;
            let entries = (0..n).map(move |other| match index / n {
                0 => (r + other * n, 1.0),
                1 => (other + r * n, weights[other]),
                _ => (other + r * n, f64::from(moves.find(other, r).is_none())),
            });
            entries.filter(|entry| entry.1 != 0.0)
        };
        let [a, b, c, d] = [0..n, n..2 * n, 2 * n..3 * n, 0..3 * n]
            .map(|rows| CsrMatrix::from(&Sparse::from_sorted_rows(n * n, rows.map(row))));
        let rhs = DVector::from_vec([&vec![1.0; n], weights, &vec![0.0; n]].concat());
        Ok(Self {
            a,
            b,
            c,
            d,
            rhs,
            labels: labyrinth.labels().clone(),
            gamma: 1.0,
            moves: moves.clone(),
        })
    }
}
