//! Two-level aggregation (Notay 2010), added to the diagonal preconditioner.
//!
//! The diagonal deals with errors that differ between neighbours. What it leaves is nearly constant
//! on small, tightly joined groups of nodes, so those are merged, and the much smaller graph
//! between the groups gets an approximate Cholesky factor (Kyng and Sachdeva 2016).

use std::ops::Range;

use approx_chol::input::{Laplacian, Sddm};

use super::REGULARISATION;
use super::clusters::{Clusters, totals};
use super::conjugate::{Correction, System};
use crate::components::Components;
use crate::sum::dot;
use crate::{NONE, Sparse, Stop};

/// Rounds of merging. Each about triples the groups; a fourth costs more iterations than it saves.
const ROUNDS: usize = 3;
/// A node joins a group only by a link with this share of its flow.
const LEAST_HOLD: f64 = 0.03;

/// The share of the columns' regularisation that the factor gets, since they will fall while it is kept.
const KEPT_REGULARISATION: f64 = 0.2;

/// The factor takes only numbers between about 10⁻²⁹² and 10²⁹². Flows are scaled to this total,
/// which puts every state's own within that range, and lighter links are raised to the least.
const TOTAL: f64 = 1e100;
const LEAST_LINK: f64 = 1e-280;

/// A coarse graph that is built once it is needed, and kept while the flow changes little.
pub(super) struct TwoLevel {
    is_needed: bool,
    /// With the likeness of the flow that it was built from.
    kept: Option<(Aggregation, Vec<f32>)>,
    without: f64,
    with: usize,
}

impl TwoLevel {
    /// A solve may take `without` iterations, and as many again for each digit, before a coarse graph is
    /// needed; and `with` iterations in all after.
    pub fn new(is_needed: bool, without: f64, with: usize) -> Self {
        Self {
            is_needed,
            kept: None,
            without,
            with,
        }
    }

    /// Solves `system` as far as patience allows. `likeness` is some numbers that change when the
    /// flow does.
    pub fn solve(
        &mut self,
        system: &System,
        multiply: &mut dyn FnMut(&[f64], &mut [f64]) -> f64,
        clusters: Option<&mut Clusters>,
        likeness: impl Iterator<Item = f64> + Clone,
        build: impl FnOnce() -> Option<Result<Aggregation, Stop>>,
    ) -> Result<Vec<f64>, Stop> {
        let mut corrections = Vec::from_iter(clusters.map(|term| term as &mut dyn Correction));
        if !self.is_needed {
            let patience = self.without * (1.0 - system.forcing.log10());
            if let (y, true) = system.solve(multiply, &mut corrections, patience as usize)? {
                return Ok(y);
            }
            self.is_needed = true;
        }
        let likeness = likeness.map(|value| value as f32);
        self.kept.take_if(|(_, then)| {
            let changed = |&(&then, now): &(&f32, f32)| now > 4.0 * then || then > 4.0 * now;
            then.iter().zip(likeness.clone()).filter(changed).count() > then.len() / 5000
        });
        if self.kept.is_none() {
            self.kept = build()
                .transpose()?
                .map(|coarse| (coarse, likeness.collect()));
        }
        if let Some((coarse, _)) = &mut self.kept {
            corrections.push(coarse);
        }
        let (y, _) = system.solve(multiply, &mut corrections, self.with)?;
        // On a long graph the smoothest errors are held far more by the factor's regularisation
        // than by the flow, once the system's own has faded.
        self.kept
            .take_if(|(coarse, _)| coarse.tied_energy(&y) > 3.0 * dot(&y, system.rhs));
        Ok(y)
    }
}

pub(super) struct Aggregation {
    /// The group of each column.
    group: Vec<u32>,
    /// Takes the flows to the [`TOTAL`].
    scale: f64,
    /// The regularisation of each column in the factor.
    ties: Vec<f64>,
    factor: approx_chol::Factor<f64>,
    values: Vec<f64>,
    scratch: Vec<f64>,
}

impl Aggregation {
    /// The graph of the `flows` (row, column, amount), whose sums are `outflow` and `inflow`, and
    /// whose columns are tied to zero by `regularisation`.
    pub fn new(
        flows: impl Iterator<Item = (usize, usize, f64)> + Clone,
        outflow: &[f64],
        inflow: &[f64],
        regularisation: &[f64],
    ) -> Result<Self, Stop> {
        let (rows, scale) = (outflow.len(), TOTAL / inflow.iter().sum::<f64>());
        let links =
            flows.map(|(row, col, amount)| (row as u32, (rows + col) as u32, amount * scale));
        let volumes = outflow.iter().chain(inflow).map(|volume| volume * scale);
        let mut volumes: Vec<f64> = volumes.collect();
        let groups = aggregate(links.clone(), &mut volumes);
        let mut graph = contract(links, &groups);
        let mut group = groups.of[rows..].to_vec();
        for _ in 1..ROUNDS {
            let groups = aggregate(graph.triplets(), &mut volumes);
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

        let ties = regularisation
            .iter()
            .map(|tie| KEPT_REGULARISATION * tie)
            .collect();
        let tails: Vec<u32> = graph.pattern().pairs().map(|(tail, _)| tail).collect();
        let regularisation = totals(&group, regularisation, volumes.len())
            .into_iter()
            .zip(&volumes);
        let regularisation: Vec<f64> = regularisation
            .map(|(tie, volume)| {
                (KEPT_REGULARISATION * tie * scale + volume * REGULARISATION).max(LEAST_LINK)
            })
            .collect();
        let failed = |error: &dyn std::fmt::Display| {
            Stop::Stalled(format!("the Newton system could not be factored: {error}"))
        };
        let laplacian = Laplacian::weighted(
            regularisation.len(),
            &tails,
            graph.pattern().indices(),
            graph.values(),
        )
        .map_err(|error| failed(&error))?;
        let factor = approx_chol::factorize(
            Sddm::new(laplacian, &regularisation).map_err(|error| failed(&error))?,
        )
        .map_err(|error| failed(&error))?;
        Ok(Self {
            group,
            scale,
            ties,
            values: regularisation,
            scratch: vec![0.0; factor.scratch_len()],
            factor,
        })
    }

    /// The energy that the factor's regularisation puts on `y`.
    fn tied_energy(&self, y: &[f64]) -> f64 {
        self.ties.iter().zip(y).map(|(tie, y)| tie * y * y).sum()
    }
}

impl Correction for Aggregation {
    fn solve(&mut self, residual: &[f64]) -> f64 {
        let totals = totals(&self.group, residual, self.values.len());
        self.values
            .iter_mut()
            .zip(&totals)
            .for_each(|(value, total)| *value = total * self.scale);
        self.factor
            .solve_in_place(&mut self.values, &mut self.scratch)
            .expect("the buffers were sized by the factor");
        dot(&totals, &self.values)
    }

    fn add_to(&self, cols: Range<usize>, out: &mut [f64]) {
        for (out, &group) in out.iter_mut().zip(&self.group[cols]) {
            *out += self.values[group as usize];
        }
    }
}

/// Pairs each node with its heaviest neighbour where both are free, and hangs the others on those
/// pairs. `volumes`, the flow through each node, become those of the groups.
fn aggregate(links: impl Iterator<Item = (u32, u32, f64)>, volumes: &mut Vec<f64>) -> Components {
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
            crossing.push((a.min(b), a.max(b), weight.max(LEAST_LINK)));
        }
    });
    Sparse::from_triplets(groups.count, groups.count, crossing.iter().copied())
}
