//! Feasibility with a proof either way, on the paper's triangle: three states that never stay put.
//!
//! `cargo run --example certificate`

use maxchain::nalgebra::{DMatrix, DVector};
use maxchain::{Answer, Options, Outcome, Problem, feasibility, system, verify};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let moves = DMatrix::from_fn(3, 3, |from, to| f64::from(from != to));
    let options = Options::default();
    for weights in [[3.0, 4.0, 5.0], [2.0, 1.0, 1.0], [12.0, 5.0, 3.0]] {
        let problem = Problem::from_graph(&moves, &weights)?;
        let answer = feasibility(&problem, &options)?;
        println!("{weights:?}: {}", answer.status());
        match answer.outcome() {
            Outcome::Feasible(_) => {
                println!("  moves that no chain can use: {:?}", answer.forced_zeros())
            }
            Outcome::Infeasible(proof) => {
                println!("  {}", proof.explanation.replace('\n', "\n  "));
                // Farkas: Dᵗy ≥ 0 with bᵗy < 0 leaves no p ≥ 0 with D·p = b.
                let farkas = proof.farkas.as_ref().ok_or("no Farkas vector")?;
                let y = DVector::from_vec([&farkas.u[..], &farkas.v, &farkas.w].concat());
                let system = system(&problem, &options)?;
                let (least, value) = ((system.d.transpose() * &y).min(), system.rhs.dot(&y));
                println!("  min Dᵗy = {least}, bᵗy = {value:.3}");
                assert!(least >= 0.0 && value < 0.0);
            }
            _ => return Err("no verdict".into()),
        }
        // The evidence can be saved, and checked again in exact arithmetic without solving.
        let saved = Answer::from_json(&answer.to_json())?;
        assert_eq!(verify(&problem, &saved, &options)?.status, answer.status());
    }
    Ok(())
}
