//! The Parry chain: the greatest entropy on a graph when the weights are free (Remarks 3.2, 3.4).
//!
//! With λ the Perron root of L, and φ and ν its right and left vectors,
//! P(d,e) = L(d,e) φ(e) / (λ φ(d)), π(d) ∝ ν(d) φ(d), and the entropy rate is log λ.
//! A graph's prior takes the place of L; the chain is then the nearest to it in relative entropy.

mod check;

use maxchain_model::Graph;
use maxchain_numerics::perron::{self, Diagonal, Perron};
use maxchain_numerics::{Control, Sparse, Stop, Wide};

pub use check::{Assessment, assess, has_no_cycle};

/// How [`solve`] ended.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "one is made for each solve")]
pub enum Outcome {
    /// The chain, accepted by [`assess`].
    Optimal(Parry),
    /// The graph has no cycle, so no stationary chain lives on it; [`has_no_cycle`] agrees.
    NoCycle,
    /// No answer was reached, or the check refused it.
    Stopped(Stop),
}

/// The Parry chain with its evidence.
#[derive(Clone, Debug)]
pub struct Parry {
    /// P, over the graph's moves. A move out of a class that carries weight is stored as 0, and
    /// the row of a state that is left out is uniform.
    pub matrix: Sparse,
    /// π. Tied classes share it equally, though any other mixture has the same entropy. Far from
    /// the heaviest states a positive weight may round to 0.
    pub stationary: Vec<f64>,
    /// φ: positive, and on each strongly connected class a proof of a bound on its root.
    pub potential: Vec<Wide>,
    /// What the check found.
    pub assessment: Assessment,
}

/// The chain of greatest entropy rate on `graph`. On a reducible graph the classes of greatest
/// Perron root carry all the weight. The residual and the gap must meet `tolerance`.
pub fn solve(graph: &Graph, tolerance: f64, control: &Control) -> Outcome {
    let refused = |flaw: &str| {
        Outcome::Stopped(Stop::Stalled(format!(
            "the check refused the answer: {flaw}"
        )))
    };
    match candidate(graph, control) {
        Err(stop) => Outcome::Stopped(stop),
        Ok(None) if has_no_cycle(graph) => Outcome::NoCycle,
        Ok(None) => refused("the graph has a cycle"),
        Ok(Some(Candidate {
            matrix,
            stationary,
            potential,
        })) => {
            let assessment = assess(graph, &matrix, &stationary, &potential, tolerance);
            match &assessment.flaw {
                Some(flaw) => refused(flaw),
                None => Outcome::Optimal(Parry {
                    matrix,
                    stationary,
                    potential,
                    assessment,
                }),
            }
        }
    }
}

struct Candidate {
    matrix: Sparse,
    stationary: Vec<f64>,
    potential: Vec<Wide>,
}

fn candidate(graph: &Graph, control: &Control) -> Result<Option<Candidate>, Stop> {
    let (n, moves) = (graph.states(), graph.moves());
    let values = match graph.prior() {
        Some(prior) => prior.to_vec(),
        None => vec![1.0; moves.len()],
    };
    let kernel = Sparse::new(moves.clone(), values);
    let dominant = perron::dominant(&kernel, control)?;
    if dominant.leaders.is_empty() {
        return Ok(None);
    }
    let mut potential = vec![Wide::ONE; n];
    for class in dominant.leaders.iter().chain(&dominant.rivals) {
        for (&state, &value) in class.states.iter().zip(&class.perron.vector) {
            potential[state as usize] = value;
        }
    }
    let uniform = |(from, _): (u32, u32)| 1.0 / moves.row(from as usize).len() as f64;
    let mut matrix: Vec<f64> = moves.pairs().map(uniform).collect();
    let mut stationary = vec![0.0; n];
    let (blocks, class_of) = (
        Diagonal::new(&kernel, &dominant.classes),
        &dominant.classes.of,
    );
    let mut terms = Vec::new();
    for leader in &dominant.leaders {
        let class = class_of[leader.states[0] as usize];
        let law = class_law(&blocks.block(class as usize), &leader.perron, control)?;
        for (&state, weight) in leader.states.iter().zip(law) {
            stationary[state as usize] = weight / dominant.leaders.len() as f64;
            terms.clear();
            terms.extend(kernel.row(state as usize).map(|(to, value)| {
                match class_of[to] == class {
                    true => Wide::from(value) * potential[to],
                    false => Wide::ZERO,
                }
            }));
            matrix[moves.range(state as usize)].copy_from_slice(&Wide::shares(&terms));
        }
    }
    let matrix = Sparse::new(moves.clone(), matrix);
    Ok(Some(Candidate {
        matrix,
        stationary,
        potential,
    }))
}

/// ν·φ on one class, scaled to sum to 1.
fn class_law(block: &Sparse, right: &Perron, control: &Control) -> Result<Vec<f64>, Stop> {
    let backward = block.transpose();
    let left = match backward == *block {
        true => right.vector.clone(),
        false => perron::vector_below(&backward, right.upper, control)?.vector,
    };
    let products: Vec<Wide> = left
        .into_iter()
        .zip(&right.vector)
        .map(|(left, &right)| left * right)
        .collect();
    Ok(Wide::shares(&products))
}
