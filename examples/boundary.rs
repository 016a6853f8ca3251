//! How each method copes as the weights near the boundary of feasibility.
//!
//! On the triangle with weights (2 − ε, 1, 1) the move from the second state to the third has
//! probability ε/2. At ε = 0 it is forced to zero, and below 0 no chain exists.
//!
//! `cargo run --release --example boundary`

use maxchain::nalgebra::DMatrix;
use maxchain::{Method, Options, Problem, solve};

fn main() -> Result<(), maxchain::Error> {
    let moves = DMatrix::from_fn(3, 3, |from, to| f64::from(from != to));
    println!("       ε  method      status      iterations      time  error of P(2,3)");
    for slack in [1e-1, 1e-2, 1e-4, 1e-6, 1e-9, 0.0, -1e-9] {
        let problem = Problem::from_graph(&moves, &[2.0 - slack, 1.0, 1.0])?;
        for method in [Method::Conic, Method::AlphaBeta, Method::Newton] {
            let answer = solve(
                &problem,
                &Options {
                    method,
                    ..Options::default()
                },
            )?;
            let error = answer
                .chain()
                .map(|chain| (chain.get(1, 2) - slack / 2.0).abs());
            let report = answer.report();
            println!(
                "{slack:8.0e}  {:10}  {:10}  {:10}  {:5.0} µs  {}",
                method.name(),
                report.status.to_string(),
                report.iterations,
                report.seconds * 1e6,
                error.map_or("-".into(), |error| format!("{error:.0e}")),
            );
            assert!(error.is_none_or(|error| error < 1e-5));
        }
        println!();
    }
    Ok(())
}
