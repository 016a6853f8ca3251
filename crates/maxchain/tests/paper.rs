//! The theorems of Section 3, and the counterexamples to those that are misprinted.

use maxchain::model::objective::entropy;
use maxchain::nalgebra::{DMatrix, DVector, dmatrix};
use maxchain::{
    AnalysisOptions, Answer, Method, Multipliers, Options, Outcome, Problem, Status, analyze,
    feasibility, solve,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

#[allow(dead_code, reason = "other test programs use the rest")]
mod common;

use common::{cave, triangle};

/// γ and π̂ of [`cave`].
const GAMMA: f64 = 0.4;
const WEIGHTS: [f64; 3] = [0.25, 1.0 / 3.0, 5.0 / 12.0];

fn solved(problem: &Problem, method: Method) -> (Answer, DMatrix<f64>) {
    let answer = solve(
        problem,
        &Options {
            method,
            ..Options::default()
        },
    )
    .unwrap();
    let matrix = answer.chain().unwrap().to_dense().unwrap();
    (answer, matrix)
}

#[test]
fn theorem_3_1_without_constraints_the_labyrinth_is_bernoulli() {
    let bernoulli = DMatrix::from_fn(3, 3, |_, to| GAMMA * WEIGHTS[to]);
    for method in Method::ALL {
        let (answer, matrix) = solved(&cave(DMatrix::repeat(3, 3, 1.0)), method);
        let tolerance = method.default_tolerance();
        assert!((matrix.view((2, 2), (3, 3)) - &bernoulli).amax() < tolerance);
        let bound = GAMMA * entropy(WEIGHTS.map(|weight| GAMMA * weight));
        assert!((answer.report().h_prime.unwrap() - bound).abs() < tolerance);
    }
}

#[test]
fn theorem_3_3_alpha_and_beta_meet_equations_6_to_11() {
    let moves = DMatrix::from_fn(3, 3, |from, to| f64::from(from != to));
    let (answer, matrix) = solved(&triangle([3.0, 4.0, 5.0]), Method::AlphaBeta);
    let Outcome::Optimal {
        multipliers:
            Multipliers::Scaling {
                log_alpha,
                log_beta,
                ..
            },
        ..
    } = answer.outcome()
    else {
        panic!("{answer}");
    };
    let [alpha, beta] =
        [log_alpha, log_beta].map(|logs| DVector::from_column_slice(logs).map(f64::exp));
    let (weights, ones) = (
        DVector::from_column_slice(&WEIGHTS),
        DVector::repeat(3, 1.0),
    );
    let pull = moves.transpose() * weights.component_div(&(&moves * &beta));
    let sides = [
        (&matrix * &ones, ones.clone()),                        // (6)
        (matrix.transpose() * &weights, weights.clone()),       // (7)
        (weights.component_div(&pull), beta.clone()),           // (8)
        (ones.component_div(&(&moves * &beta)), alpha.clone()), // (9)
        (
            (moves.transpose() * weights.component_mul(&alpha)).component_mul(&beta),
            weights,
        ), // (11)
        (
            &beta / beta[0],
            DVector::from_column_slice(&[1.0, 1.5, 3.0]),
        ),
    ];
    for (left, right) in sides {
        assert!((left.component_div(&right) - &ones).amax() < 1e-8);
    }
    assert!((matrix - moves.component_mul(&(alpha * beta.transpose()))).amax() < 1e-12);
}

#[test]
fn theorem_3_3_as_printed_has_no_solution_on_the_boundary() {
    // (8) by hand on L = [[1, 1], [1, 0]] with equal weights: P̂(0,0) falls, and never arrives.
    let mut beta = [1.0f64, 1.0];
    for sweep in 1..=1_000 {
        let alpha = [1.0 / (beta[0] + beta[1]), 1.0 / beta[0]];
        beta = [1.0 / (alpha[0] + alpha[1]), 1.0 / alpha[0]];
        assert!((beta[0] / (beta[0] + beta[1]) - 1.0 / f64::from(2 * sweep + 2)).abs() < 1e-14);
    }
    let problem = Problem::from_graph(&dmatrix![1.0, 1.0; 1.0, 0.0], &[1.0, 1.0]).unwrap();
    let (answer, matrix) = solved(&problem, Method::AlphaBeta);
    assert_eq!(
        (answer.forced_zeros(), matrix),
        (vec![(0, 0)], dmatrix![0.0, 1.0; 1.0, 0.0])
    );
}

#[test]
fn the_triangle_is_aperiodic() {
    let (answer, _) = solved(&triangle([3.0, 4.0, 5.0]), Method::Auto);
    let analysis = analyze(answer.chain().unwrap(), &AnalysisOptions::default()).unwrap();
    assert_eq!(analysis.period, Some(1));
}

#[test]
fn proposition_3_6_self_loops_meet_any_weights() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(36);
    for _ in 0..200 {
        let n = rng.random_range(1..8);
        let moves = DMatrix::from_fn(n, n, |from, to| {
            f64::from(from == to || rng.random_bool(0.3))
        });
        let weights: Vec<f64> = (0..n)
            .map(|_| 10f64.powi(rng.random_range(-150..150)))
            .collect();
        let answer = feasibility(
            &Problem::from_graph(&moves, &weights).unwrap(),
            &Options::default(),
        );
        assert_eq!(answer.unwrap().status(), Status::Feasible);
    }
}

#[test]
fn section_3_4_separate_labyrinths_are_solved_on_their_own() {
    let (answer, matrix) = solved(
        &cave(dmatrix![1.0, 1.0, 0.0; 1.0, 1.0, 0.0; 0.0, 0.0, 1.0]),
        Method::Auto,
    );
    // The first labyrinth has π(E₁) = 7/30 and its own weights (3/7, 4/7); the second is one state.
    let own = [3.0 / 7.0, 4.0 / 7.0];
    let blocks = dmatrix![own[0], own[1], 0.0; own[0], own[1], 0.0; 0.0, 0.0, 1.0] * GAMMA;
    assert!((matrix.view((2, 2), (3, 3)) - blocks).amax() < 1e-10);
    let h_prime = GAMMA * 7.0 / 30.0 * entropy(own) - GAMMA * GAMMA * GAMMA.ln();
    assert!((answer.report().h_prime.unwrap() - h_prime).abs() < 1e-10);
}
