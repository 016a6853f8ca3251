//! The Jacobian of x ↦ log(A·x + b) in log x, which is a walk that leaks.

use crate::{CompensatedSum, Sparse, Wide};

/// Each term's share of its row of A·x + b.
pub(crate) struct Shares {
    /// The shares of A's entries.
    pub chances: Sparse,
    /// The shares of b.
    pub leaks: Vec<f64>,
    /// log((A·x + b) / (D·x)), right to a few roundings of the ratio.
    pub log_ratios: Vec<f64>,
}

impl Shares {
    /// A row where `x` is 0 counts as solved, and leaks at once.
    pub fn of(
        matrix: &Sparse,
        x: &[Wide],
        given: impl Fn(usize) -> Wide + Sync,
        diagonal: impl Fn(usize) -> f64 + Sync,
    ) -> Self {
        let (pattern, blocks) = (matrix.pattern(), matrix.pattern().blocks());
        let mut chances = vec![0.0; pattern.len()];
        let (mut leaks, mut log_ratios) = (vec![1.0; x.len()], vec![0.0; x.len()]);
        let pieces = blocks
            .split_at(&mut chances, |node| pattern.starts()[node] as usize)
            .zip(blocks.split(&mut leaks).zip(blocks.split(&mut log_ratios)));
        blocks.run(pieces, |nodes, (mut rest, (leaks, log_ratios))| {
            for ((node, leak), log_ratio) in nodes.zip(leaks).zip(log_ratios) {
                let row;
                (row, rest) = rest.split_at_mut(pattern.range(node).len());
                if !x[node].is_positive() {
                    continue;
                }
                let scale = Wide::ONE / (x[node] * diagonal(node).into());
                let (own, mut sum) = ((given(node) * scale).to_f64(), CompensatedSum::default());
                sum.add(own);
                for (chance, (other, value)) in row.iter_mut().zip(matrix.row(node)) {
                    *chance = (Wide::from(value) * x[other] * scale).to_f64();
                    sum.add(*chance);
                }
                let ratio = sum.value();
                row.iter_mut().for_each(|chance| *chance /= ratio);
                (*leak, *log_ratio) = (own / ratio, ratio.ln());
            }
        });
        Self {
            chances: Sparse::new(pattern.clone(), chances),
            leaks,
            log_ratios,
        }
    }
}
