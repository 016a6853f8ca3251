//! The capacity of a (1, 3) run-length code, and what a limit on its share of ones costs.
//!
//! `cargo run --example code`

use std::f64::consts::LN_2;

use maxchain::nalgebra::DMatrix;
use maxchain::{Options, Problem, Relation, solve};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // State k has seen k zeros since the last one. A move to state 0 writes a one.
    let moves = DMatrix::from_fn(4, 4, |from, to| {
        f64::from(to == from + 1 || (to == 0 && from > 0))
    });
    let code = Problem::parry(&moves)?.state_costs("ones", [(0, 1)])?;
    let sparse = code.clone().mean("ones", Relation::AtMost, 0.3)?;

    let mut rates: Vec<f64> = Vec::new();
    for problem in [code, sparse] {
        let answer = solve(&problem, &Options::default())?;
        let nats = answer.report().entropy_rate.ok_or("no such code")?;
        let ones = answer.visits().ok_or("no such code")?[0];
        println!(
            "{:.4} bits a symbol, with a share of ones of {ones:.4}",
            nats / LN_2
        );
        rates.push(nats);
    }

    // Shannon (1948): phrases of 2, 3 and 4 symbols give the capacity log x, where Σ x⁻ˡ = 1.
    let sum: f64 = [2.0_f64, 3.0, 4.0]
        .iter()
        .map(|length| (-length * rates[0]).exp())
        .sum();
    assert!((sum - 1.0).abs() < 1e-9 && rates[1] < rates[0]);
    Ok(())
}
