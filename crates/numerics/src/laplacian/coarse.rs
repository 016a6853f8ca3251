//! The coarse half of a two-level preconditioner.
//!
//! The diagonal deals with errors that differ between neighbours. What it leaves is nearly constant
//! on small, tightly joined groups of nodes, so those are merged, and the much smaller graph
//! between the groups gets an approximate Cholesky factor.

use approx_chol::input::{Laplacian, Sddm};

use super::DAMPING;
use crate::components::Components;
use crate::{NONE, RowFlow, Sparse, Stop};

/// Rounds of merging. Each about triples the groups; a fourth costs more iterations than it saves.
const ROUNDS: usize = 3;
/// A node joins a group only by a link with this share of its flow.
const LEAST_HOLD: f64 = 0.03;

pub(super) struct Coarse {
    /// The group of each column.
    group: Vec<u32>,
    factor: approx_chol::Factor<f64>,
    values: Vec<f64>,
    scratch: Vec<f64>,
}

impl Coarse {
    /// The graph of `flow` times `scale`, whose column sums are `inflow`.
    pub fn new(flow: RowFlow, inflow: &[f64], scale: f64) -> Result<Self, Stop> {
        let rows = flow.pattern.rows();

        let links = (0..rows).flat_map(|row| {
            flow.row(row)
                .map(move |(col, amount)| (row as u32, (rows + col) as u32, amount * scale))
        });
        let mut volumes: Vec<f64> = flow
            .weights
            .iter()
            .chain(inflow)
            .map(|volume| volume * scale)
            .collect();
        let groups = pair_up(links.clone(), &mut volumes);
        let mut graph = contract(links, &groups);
        let mut group = groups.of[rows..].to_vec();
        for _ in 1..ROUNDS {
            let groups = pair_up(graph.triplets(), &mut volumes);
            graph = contract(graph.triplets(), &groups);
            group
                .iter_mut()
                .for_each(|group| *group = groups.of[*group as usize]);
        }
        log::debug!(
            "the coarse graph has {} nodes and {} links",
            volumes.len(),
            graph.values().len()
        );

        let tails: Vec<u32> = graph.pattern().pairs().map(|(tail, _)| tail).collect();
        let leaks: Vec<f64> = volumes.iter().map(|volume| volume * DAMPING).collect();
        let failed = |error: &dyn std::fmt::Display| {
            Stop::Stalled(format!("the Newton system could not be factored: {error}"))
        };
        let laplacian = Laplacian::weighted(
            leaks.len(),
            &tails,
            graph.pattern().indices(),
            graph.values(),
        )
        .map_err(|error| failed(&error))?;
        let factor =
            approx_chol::factorize(Sddm::new(laplacian, &leaks).map_err(|error| failed(&error))?)
                .map_err(|error| failed(&error))?;
        Ok(Self {
            group,
            values: leaks,
            scratch: vec![0.0; factor.scratch_len()],
            factor,
        })
    }

    /// Solves for `residual` times `scale`. Returns the correction of each column, and the product
    /// of those corrections with `residual`.
    pub fn correct(&mut self, residual: &[f64], scale: f64) -> (impl Fn(usize) -> f64 + Sync, f64) {
        let mut totals = vec![0.0; self.values.len()];
        self.group
            .iter()
            .zip(residual)
            .for_each(|(&group, residual)| totals[group as usize] += residual);
        self.values
            .iter_mut()
            .zip(&totals)
            .for_each(|(value, total)| *value = total * scale);
        self.factor
            .solve_in_place(&mut self.values, &mut self.scratch)
            .expect("the buffers were sized by the factor");
        let energy = totals
            .iter()
            .zip(&self.values)
            .map(|(total, value)| total * value)
            .sum();
        let (group, values) = (&self.group, &self.values);
        (move |col: usize| values[group[col] as usize], energy)
    }
}

/// Pairs each node with its heaviest neighbour where both are free, and hangs the others on those
/// pairs. `volumes`, the flow through each node, become those of the groups.
fn pair_up(links: impl Iterator<Item = (u32, u32, f64)>, volumes: &mut Vec<f64>) -> Components {
    // A link that is light beside its node does not hold it, so its key starts at that bound.
    let key = |weight: f64, other: u32| weight.to_bits() >> 32 << 32 | u64::from(other);
    let mut best: Vec<u64> = volumes
        .iter()
        .map(|volume| key(volume * LEAST_HOLD, NONE))
        .collect();
    links.for_each(|(a, b, weight)| {
        best[a as usize] = best[a as usize].max(key(weight, b));
        best[b as usize] = best[b as usize].max(key(weight, a));
    });
    let (mut of, mut count) = (vec![NONE; best.len()], 0);
    for (node, other) in best.iter().map(|&key| key as u32).enumerate() {
        if of[node] == NONE && other != NONE && of[other as usize] == NONE {
            (of[node], of[other as usize]) = (count, count);
            count += 1;
        }
    }
    for (node, other) in best.iter().map(|&key| key as u32).enumerate() {
        if of[node] == NONE {
            of[node] = if other == NONE {
                count
            } else {
                of[other as usize]
            };
            count += u32::from(other == NONE);
        }
    }
    let mut merged = vec![0.0; count as usize];
    of.iter()
        .zip(&*volumes)
        .for_each(|(&group, volume)| merged[group as usize] += volume);
    *volumes = merged;
    Components {
        count: count as usize,
        of,
    }
}

/// The total weight between each two groups, in the upper triangle.
fn contract(links: impl Iterator<Item = (u32, u32, f64)>, groups: &Components) -> Sparse {
    let mut crossing = Vec::new();
    links.for_each(|(a, b, weight)| {
        let (a, b) = (groups.of[a as usize], groups.of[b as usize]);
        if a != b {
            crossing.push((a.min(b), a.max(b), weight));
        }
    });
    Sparse::from_triplets(groups.count, groups.count, crossing.iter().copied())
}
