//! Perron vectors in 150 digits by repeated squaring, which near ties do not mislead.

use maxchain::Assume;
use maxchain_numerics::Field;
use maxchain_numerics::components::strong_of_arcs;

use super::barrier::{Long, long};
use super::case::{Case, Move};

type Matrix = Vec<Vec<Long>>;

/// Enough to separate roots that differ by 1e-100.
const MOST_SQUARINGS: usize = 350;

struct Perron {
    root: Long,
    /// Sums to 1.
    left: Vec<Long>,
    right: Vec<Long>,
}

/// The optimal flows of a problem with no weights and no limits. Under a hypothesis, the last state
/// is the only hidden one.
pub fn optimum(case: &Case) -> Option<Vec<f64>> {
    let mut matrix = vec![vec![Long::default(); case.states]; case.states];
    for step in &case.moves {
        let prior = Long::from(step.prior.unwrap_or(1.0));
        matrix[step.from][step.to] = step.known.as_ref().map_or(prior, long);
    }
    let flows = match case.table {
        None | Some(Assume::None) => parry(case, &matrix)?,
        Some(_) => with_one_hidden(case, &matrix)?,
    };
    Some(flows.into_iter().map(Long::rounded).collect())
}

/// The classes with the greatest root share the weight equally.
fn parry(case: &Case, matrix: &Matrix) -> Option<Vec<Long>> {
    let arcs = case
        .moves
        .iter()
        .map(|step| (step.from as u32, step.to as u32));
    let members = strong_of_arcs(case.states, arcs).members();
    let mut classes = Vec::new();
    for class in 0..members.rows() {
        let states: Vec<usize> = members.row(class).iter().map(|&at| at as usize).collect();
        if states.len() > 1 || matrix[states[0]][states[0]] > Long::default() {
            classes.push((perron(matrix, &states)?, states));
        }
    }
    let roots = classes.iter().map(|class| class.0.root);
    let greatest = roots.reduce(|a, b| if a < b { b } else { a })?;
    classes.retain(|class| ((greatest - class.0.root) / greatest).rounded() < 1e-100);
    let flow = |step: &Move| {
        let in_class = |(found, states): &(Perron, Vec<usize>)| {
            let [from, to] =
                [step.from, step.to].map(|end| states.iter().position(|&at| at == end));
            let total: Long = found
                .left
                .iter()
                .zip(&found.right)
                .map(|(&a, &b)| a * b)
                .sum();
            let flow = found.left[from?] * matrix[step.from][step.to] * found.right[to?];
            Some(flow / (found.root * total * (classes.len() as f64).into()))
        };
        classes.iter().find_map(in_class).unwrap_or_default()
    };
    Some(case.moves.iter().map(flow).collect())
}

/// Under H1, π_I is the left vector of P_II, scaled to sum to its root.
fn with_one_hidden(case: &Case, matrix: &Matrix) -> Option<Vec<Long>> {
    let hidden = case.states - 1;
    let found = perron(matrix, &Vec::from_iter(0..hidden))?;
    let mut law: Vec<Long> = found.left.iter().map(|&x| x * found.root).collect();
    law.push(Long::from(1.0) - found.root);
    let flow = |step: &Move| match step.from == hidden {
        true => law[hidden] * law[step.to],
        false => law[step.from] * matrix[step.from][step.to],
    };
    Some(case.moves.iter().map(flow).collect())
}

/// Of the irreducible block on some `states`.
fn perron(matrix: &Matrix, states: &[usize]) -> Option<Perron> {
    let row = |&from: &usize| states.iter().map(|&to| matrix[from][to]).collect();
    let (block, all): (Matrix, _) = (states.iter().map(row).collect(), 0..states.len());
    // A shift leaves the vectors as they are, and takes the period away.
    let shift = block.iter().flatten().copied().sum::<Long>() / (states.len() as f64).into();
    let mut power = block.clone();
    all.clone()
        .for_each(|at| power[at][at] = power[at][at] + shift);
    let trace = |matrix: &Matrix| all.clone().map(|at| matrix[at][at]).sum::<Long>();
    for _ in 0..MOST_SQUARINGS {
        let inverse = Long::from(1.0) / trace(&power);
        power.iter_mut().flatten().for_each(|x| *x = *x * inverse);
        let square: Matrix = power.iter().map(|row| times(row, &power)).collect();
        // Only the projection on the Perron vector is its own square and has the trace 1.
        let mut pairs = square.iter().flatten().zip(power.iter().flatten());
        let is_still = pairs.all(|(&a, &b)| (a - b).magnitude() < b * 1e-130.into());
        power = square;
        if is_still {
            let total: Long = power[0].iter().copied().sum();
            let left: Vec<Long> = power[0].iter().map(|&x| x / total).collect();
            return Some(Perron {
                root: times(&left, &block).into_iter().sum(),
                right: power.iter().map(|row| row[0]).collect(),
                left,
            });
        }
    }
    None
}

fn times(row: &[Long], matrix: &Matrix) -> Vec<Long> {
    let entry = |col: usize| {
        row.iter()
            .zip(matrix)
            .map(|(&x, other)| x * other[col])
            .sum()
    };
    (0..row.len()).map(entry).collect()
}
