//! Small problems of every kind.

use maxchain::nalgebra::{DMatrix, dmatrix};
use maxchain::{Assume, Number, Problem};

/// An unknown entry.
const X: f64 = f64::NAN;

/// The paper's triangle: three states that may not stay put.
pub fn triangle(weights: [f64; 3]) -> Problem {
    let moves = DMatrix::from_fn(3, 3, |from, to| f64::from(from != to));
    Problem::from_graph(&moves, &weights).unwrap()
}

/// Two visible states above a labyrinth of three, whose allowed `moves` are the ones.
pub fn cave(moves: DMatrix<f64>) -> Problem {
    let mut table = dmatrix![
        0.4, 0.4, 0.1, 0.1, 0.0;
        0.1, 0.4, 0.1, 0.15, 0.25;
        X, X, X, X, X;
        X, X, X, X, X;
        X, X, X, X, X
    ];
    let unknown = moves.map(|allowed| if allowed == 0.0 { 0.0 } else { X });
    table.view_mut((2, 2), (3, 3)).copy_from(&unknown);
    Problem::from_table(&table).unwrap()
}

/// One problem for each kind of evidence, by name.
pub fn every_kind() -> Vec<(&'static str, Problem)> {
    let no_stays = || cave(dmatrix![0.0, 1.0, 1.0; 1.0, 0.0, 1.0; 1.0, 1.0, 0.0]);
    let blocked = cave(dmatrix![1.0, 1.0, 0.0; 0.0, 0.0, 1.0; 1.0, 0.0, 0.0]);
    let star = dmatrix![0.0, 1.0, 1.0; 1.0, 0.0, 0.0; 1.0, 0.0, 0.0];
    let tenths = |tenths| Number::decimal(tenths, -1);
    let unassuming = |table: DMatrix<f64>, weights: Vec<(u32, Number)>| {
        let problem = Problem::from_table(&table).unwrap();
        let problem = problem.known_weights(weights).unwrap();
        problem.assuming(Assume::None).unwrap()
    };
    let weighted = |weights| unassuming(dmatrix![0.9, X; X, X], weights);
    let graph = |moves, weights: &[f64]| Problem::from_graph(&moves, weights).unwrap();
    let cannot_leave = dmatrix![0.0, 1.0, 0.0; X, X, X; X, X, X];
    let funnel = unassuming(cannot_leave, vec![(0, tenths(6))]);
    vec![
        ("table", no_stays()),
        ("table-infeasible", blocked),
        ("bernoulli", cave(DMatrix::repeat(3, 3, 1.0))),
        ("boundary", triangle([2.0, 1.0, 1.0])),
        ("overloaded", triangle([6.0, 2.0, 2.0])),
        (
            "starved",
            graph(dmatrix![1.0, 0.0; 1.0, 0.0], &[1.0, 1e-20]),
        ),
        ("rounded", graph(star, &[0.4, 0.1, 0.3])),
        (
            "prior",
            Problem::from_prior(&dmatrix![9.0, 1.0; 1.0, 1.0], &[1.0, 1.0]).unwrap(),
        ),
        ("soft", triangle([6.0, 2.0, 2.0]).soft(10.0).unwrap()),
        ("h1", no_stays().assuming(Assume::H1).unwrap()),
        ("none", weighted(Vec::new())),
        (
            "none-weighted",
            weighted(vec![(0, tenths(6)), (1, tenths(4))]),
        ),
        ("none-infeasible", funnel),
        (
            "parry",
            Problem::parry(&dmatrix![1.0, 1.0; 1.0, 0.0]).unwrap(),
        ),
        (
            "acyclic",
            Problem::parry(&dmatrix![0.0, 1.0; 0.0, 0.0]).unwrap(),
        ),
    ]
}
