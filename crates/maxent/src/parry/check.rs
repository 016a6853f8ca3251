//! The check of a Parry chain. It solves nothing, and trusts nothing but the graph.
//!
//! A stationary chain never moves between strongly connected classes. So for any φ > 0, with
//! r(d) = Σ L(d,e) φ(e) / φ(d) over d's own class, none has an entropy rate above log max r.

use maxchain_model::Graph;
use maxchain_numerics::components::{Components, strong};
use maxchain_numerics::{CompensatedSum, Sparse, Wide, compensated_sum};
use serde::{Deserialize, Serialize};

/// Below this a weight has too few digits to be held to a relative tolerance.
const LEAST_WEIGHT: f64 = 1e-290;
/// Covers the rounding in one ratio r(d).
const ROUNDING: f64 = 2.0 * f64::EPSILON;

/// What [`assess`] found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    /// The Collatz–Wielandt lower bound on λ.
    pub lower: f64,
    /// The Collatz–Wielandt upper bound on λ.
    pub upper: f64,
    /// The chain's entropy rate, in nats.
    pub entropy: f64,
    /// The worst relative miss, over single states, of a row sum or of stationarity.
    pub residual: f64,
    /// How much more entropy (less relative entropy, under a prior) any chain could have.
    pub gap: f64,
    /// The states of each class that carries weight. More than one class is a tie.
    pub classes: Vec<Vec<u32>>,
    /// The states in no such class. They have weight 0.
    pub left_out: Vec<u32>,
    /// Why the chain is not the Parry chain; `None` if it is.
    pub flaw: Option<String>,
}

/// Whether no path in `graph` returns to its start: the evidence that no stationary chain exists.
pub fn has_no_cycle(graph: &Graph) -> bool {
    // Kahn's method: without a cycle, states that nothing enters can be removed until none is left.
    let moves = graph.moves();
    let mut entering = vec![0u32; graph.states()];
    moves
        .indices()
        .iter()
        .for_each(|&to| entering[to as usize] += 1);
    let mut free: Vec<usize> = (0..entering.len())
        .filter(|&state| entering[state] == 0)
        .collect();
    while let Some(state) = free.pop() {
        for &to in moves.row(state) {
            entering[to as usize] -= 1;
            if entering[to as usize] == 0 {
                free.push(to as usize);
            }
        }
    }
    entering.iter().all(|&count| count == 0)
}

/// Checks that `matrix`, with its `stationary` law, is the Parry chain of `graph`, by the bounds
/// that `potential` gives. Any input is safe to pass.
pub fn assess(
    graph: &Graph,
    matrix: &Sparse,
    stationary: &[f64],
    potential: &[Wide],
    tolerance: f64,
) -> Assessment {
    if let Err(flaw) = check_form(graph, matrix, stationary, potential) {
        return Assessment {
            flaw: Some(flaw.into()),
            ..Assessment::default()
        };
    }
    let (moves, parts) = (graph.moves(), strong(graph.moves()));
    let mut found = Assessment {
        lower: f64::INFINITY,
        ..carriers(&parts, stationary)
    };
    let mut is_left_out = vec![false; graph.states()];
    found
        .left_out
        .iter()
        .for_each(|&state| is_left_out[state as usize] = true);
    let (mut entropy, mut reward) = (CompensatedSum::default(), CompensatedSum::default());
    let (mut drift, mut terms) = (0f64, Vec::new());
    for (from, &weight) in stationary.iter().enumerate() {
        let prior = |entry: usize| graph.prior().map_or(1.0, |prior| prior[entry]);
        let entries = || {
            moves
                .range(from)
                .zip(moves.row(from))
                .map(|(entry, &to)| (prior(entry), to as usize))
        };
        terms.clear();
        terms.extend(entries().map(|(prior, to)| {
            match parts.of[to] == parts.of[from] {
                true => (Wide::from(prior) * potential[to] / potential[from])
                    .to_f64()
                    .min(f64::MAX),
                false => 0.0,
            }
        }));
        let ratio = compensated_sum(terms.iter().copied());
        found.upper = worst(found.upper, ratio * (1.0 + ROUNDING));
        if !is_left_out[from] {
            found.lower = found.lower.min(ratio * (1.0 - ROUNDING));
        }
        for ((prior, to), term) in entries().zip(&terms) {
            let value = matrix.get(from, to);
            let expected = if is_left_out[from] {
                1.0 / terms.len() as f64
            } else {
                term / ratio
            };
            drift = worst(drift, (value - expected).abs());
            if value > 0.0 {
                entropy.add(-weight * value * value.ln());
                reward.add(weight * value * prior.ln());
            }
        }
    }
    found.entropy = entropy.value() + 0.0;
    found.gap = (found.upper.ln() - found.entropy - reward.value()).abs();
    found.residual = residual(matrix, stationary);
    let width = 1.0 - found.lower / found.upper;
    let misses = [
        ("the residual is", found.residual),
        ("the bounds on λ differ by", width),
        ("an entry differs from Parry's by", drift),
        ("the gap is", found.gap),
    ];
    let failed = misses
        .into_iter()
        .find(|&(_, miss)| miss.is_nan() || miss > tolerance);
    found.flaw = failed
        .map(|(what, miss)| format!("{what} {miss:.1e}, above the tolerance {tolerance:.1e}"));
    found
}

/// The greater of two misses, where NaN is the greatest of all.
fn worst(a: f64, b: f64) -> f64 {
    if b.is_nan() { f64::INFINITY } else { a.max(b) }
}

fn check_form(
    graph: &Graph,
    matrix: &Sparse,
    stationary: &[f64],
    potential: &[Wide],
) -> Result<(), &'static str> {
    let is_allowed = |from: u32, to: u32| graph.moves().find(from as usize, to as usize).is_some();
    let mut numbers = matrix.values().iter().chain(stationary);
    if [
        matrix.rows(),
        matrix.cols(),
        stationary.len(),
        potential.len(),
    ] != [graph.states(); 4]
    {
        Err("the answer has another number of states than the graph")
    } else if !numbers.all(|value| (0.0..=2.0).contains(value)) {
        Err("an entry or a weight is not a probability")
    } else if !potential.iter().all(|value| value.is_positive()) {
        Err("the eigenvector is not positive")
    } else if matrix.pattern() != graph.moves()
        && matrix
            .triplets()
            .any(|(from, to, value)| value > 0.0 && !is_allowed(from, to))
    {
        Err("the chain makes a forbidden move")
    } else {
        Ok(())
    }
}

/// Sorts the states into the classes that carry weight and the rest.
fn carriers(parts: &Components, stationary: &[f64]) -> Assessment {
    let (members, mut found) = (parts.members(), Assessment::default());
    for states in (0..parts.count).map(|class| members.row(class)) {
        if states.iter().any(|&state| stationary[state as usize] > 0.0) {
            found.classes.push(states.to_vec());
        } else {
            found.left_out.extend(states);
        }
    }
    found.classes.sort_unstable();
    found.left_out.sort_unstable();
    found
}

fn residual(matrix: &Sparse, stationary: &[f64]) -> f64 {
    let mut inflows = vec![CompensatedSum::default(); stationary.len()];
    for (from, to, value) in matrix.triplets() {
        inflows[to as usize].add(stationary[from as usize] * value);
    }
    let miss = |(state, &weight): (usize, &f64)| {
        let sum = compensated_sum(matrix.row(state).map(|entry| entry.1));
        let row = if weight > 0.0 { (sum - 1.0).abs() } else { 0.0 };
        row.max((inflows[state].value() - weight).abs() / weight.max(LEAST_WEIGHT))
    };
    let total = (compensated_sum(stationary.iter().copied()) - 1.0).abs();
    stationary.iter().enumerate().map(miss).fold(total, worst)
}
