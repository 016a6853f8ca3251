//! Exact steps for whole clusters.
//!
//! Newton's step shrinks a flow by at most a factor e, and overshoots wildly when one must grow by
//! orders of magnitude. But scaling a cluster's columns by s and its rows by 1/s changes only the
//! flow across its edge, and the best s solves a quadratic: out/s − in·s = the cluster's supply less
//! its demand. Each such step lowers the dual, at any scale, so none needs a line search.

use maxchain_numerics::components::Components;
use maxchain_numerics::exact::{Whole, bit_length};
use maxchain_numerics::routing::Sums;
use maxchain_numerics::{RowFlow, Sparse, with_whole};

/// The change in log β from one pass over the clusters of each of the forest's `levels`.
pub(super) fn step(flow: RowFlow, levels: &[Components], sums: Sums) -> Vec<f64> {
    let rows = flow.pattern.rows();
    let surpluses = with_whole!(bit_length(sums.total), T => surpluses::<T>(levels, sums));
    // A move that has underflowed still has to be seen, or nothing could bring it back.
    let seen = |row: usize| {
        flow.row(row).map(move |(col, amount)| {
            (
                row as u32,
                (rows + col) as u32,
                amount.max(flow.weights[row] * 1e-308).max(1e-308),
            )
        })
    };
    let mut outgoing = between(&levels[0], (0..rows).flat_map(seen).collect());
    let mut shifts: Vec<Vec<f64>> = Vec::with_capacity(levels.len());
    for (depth, surplus) in surpluses.iter().enumerate() {
        let scales = balance(&outgoing, surplus);
        if let Some(level) = levels.get(depth + 1) {
            let scaled = outgoing.triplets().map(|(from, to, amount)| {
                (
                    from,
                    to,
                    amount * (scales[to as usize] / scales[from as usize]),
                )
            });
            outgoing = between(level, scaled.collect());
        }
        shifts.push(scales.into_iter().map(f64::ln).collect());
    }
    let mut total = vec![0.0; levels[levels.len() - 1].count];
    for (level, shift) in levels.iter().zip(shifts).rev() {
        total = level
            .of
            .iter()
            .map(|&cluster| total[cluster as usize] + shift[cluster as usize])
            .collect();
    }
    total.split_off(rows)
}

/// Each cluster's supply less its demand, level by level: summed exactly, then lifted.
fn surpluses<T: Whole>(levels: &[Components], sums: Sums) -> Vec<Vec<f64>> {
    let mut exact = sums.rows.times(&T::from_small(1));
    exact.extend(sums.cols.times(&T::from_small(-1)));
    let lift = sums.lift();
    let coarsen = |level: &Components| {
        let mut coarse = vec![T::default(); level.count];
        level
            .of
            .iter()
            .zip(&exact)
            .for_each(|(&cluster, surplus)| coarse[cluster as usize] += surplus);
        exact = coarse;
        exact
            .iter()
            .map(|surplus| surplus.to_scaled(lift))
            .collect()
    };
    levels.iter().map(coarsen).collect()
}

/// The total flow from each cluster to each other one.
fn between(clusters: &Components, mut flows: Vec<(u32, u32, f64)>) -> Sparse {
    flows.retain_mut(|(from, to, _)| {
        (*from, *to) = (clusters.of[*from as usize], clusters.of[*to as usize]);
        from != to
    });
    Sparse::from_triplets(clusters.count, clusters.count, flows.iter().copied())
}

/// Each cluster's best s in turn, given those before it.
fn balance(outgoing: &Sparse, surplus: &[f64]) -> Vec<f64> {
    let incoming = outgoing.transpose();
    let mut scales = vec![1.0; surplus.len()];
    for (cluster, &surplus) in surplus.iter().enumerate() {
        let out: f64 = outgoing
            .row(cluster)
            .map(|(to, amount)| amount * scales[to])
            .sum();
        let into: f64 = incoming
            .row(cluster)
            .map(|(from, amount)| amount / scales[from])
            .sum();
        let root = surplus.hypot(2.0 * out.sqrt() * into.sqrt());
        let scale = if surplus > 0.0 {
            2.0 * out / (root + surplus)
        } else {
            (root - surplus) / (2.0 * into)
        };
        if !scale.is_nan() {
            scales[cluster] = scale.clamp(1e-150, 1e150);
        }
    }
    scales
}
