//! A finished chain against the constraints as they were stated.

use maxchain_model::{Constraints, Relation, Target};
use maxchain_numerics::{CompensatedSum, Sparse, compensated_sum, greatest_magnitude};

/// A weight this far below the greatest has too few digits to be held to a relative tolerance.
const UNDERFLOW: f64 = 1e-280;

/// The worst relative miss of a row sum, a bound, a state's balance, a hard target, the total or a
/// mean. `matrix` has one entry for each move, and `law` is π.
pub fn residual(constraints: &Constraints, matrix: &Sparse, law: &[f64]) -> f64 {
    let (moves, probabilities) = (&constraints.moves, matrix.values());
    let is_mass = |value: &f64| value.is_finite() && *value >= 0.0;
    if matrix.pattern() != moves
        || law.len() != moves.rows()
        || !law.iter().chain(probabilities).all(is_mass)
    {
        return f64::INFINITY;
    }
    let floor = UNDERFLOW * greatest_magnitude(law.iter().copied()) + f64::MIN_POSITIVE;
    let beside = |found: f64, wanted: f64| (found - wanted) / wanted.max(floor);
    let flows: Vec<f64> = matrix
        .triplets()
        .map(|(from, _, value)| law[from as usize] * value)
        .collect();
    let mut inflow = vec![CompensatedSum::default(); law.len()];
    moves
        .indices()
        .iter()
        .zip(&flows)
        .for_each(|(&to, &flow)| inflow[to as usize].add(flow));
    let of_states = (0..law.len()).flat_map(|state| {
        let sum = compensated_sum(probabilities[moves.range(state)].iter().copied());
        let target = match &constraints.targets[state] {
            Target::Hard(value) => beside(law[state], value.to_f64()),
            _ => 0.0,
        };
        [
            if law[state] > 0.0 { sum - 1.0 } else { 0.0 },
            beside(inflow[state].value(), law[state]),
            target,
        ]
    });
    let of_bounds = constraints.bounds.iter().filter(|bound| {
        flows[bound.entry as usize] > 0.0 || {
            law[moves
                .starts()
                .partition_point(|&start| start <= bound.entry)
                - 1]
                > 0.0
        }
    });
    let of_bounds = of_bounds.map(|bound| {
        let found = probabilities[bound.entry as usize];
        let within = found.max(bound.least.to_f64()).min(bound.greatest.to_f64());
        (found - within) / within.max(UNDERFLOW)
    });
    let time = compensated_sum(law[..constraints.timed].iter().copied());
    let of_total = constraints
        .total
        .iter()
        .map(|total| beside(time, total.to_f64()));
    let of_means = constraints.means.iter().map(|mean| {
        let terms = mean
            .costs
            .iter()
            .map(|(entry, cost)| flows[*entry as usize] * cost.to_f64());
        let terms: Vec<f64> = terms.chain([-time * mean.value.to_f64()]).collect();
        let excess = compensated_sum(terms.iter().copied())
            / (floor + terms.iter().map(|term| term.abs()).sum::<f64>());
        match mean.relation {
            Relation::AtMost => excess.max(0.0),
            Relation::Equal => excess,
            Relation::AtLeast => excess.min(0.0),
        }
    });
    greatest_magnitude(of_states.chain(of_bounds).chain(of_total).chain(of_means))
}
