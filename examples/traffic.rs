//! The traffic on every street of a town, from noisy counts on some.
//!
//! `cargo run --example traffic`

use maxchain::formats::facts::{Moves, read_link_counts};
use maxchain::formats::{GraphOptions, read_graph};
use maxchain::{Options, Problem, solve};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("data");
    let town = Problem::from(read_graph(
        &data.join("town.csv"),
        &GraphOptions::default(),
    )?);
    let streets = Moves {
        from: town.labels(),
        to: town.labels(),
        is_allowed: &|from, to| town.allows(from, to),
    };
    let counts = read_link_counts(&data.join("town-counts.csv"), &streets)?;
    let problem = town.link_counts(counts)?;

    // Measured counts do not add up, so no flow meets them exactly.
    println!("{}\n", solve(&problem, &Options::default())?.status());

    let answer = solve(&problem.clone().soft_auto(), &Options::default())?;
    println!("{answer}\n");
    let check = answer.report().validation.as_ref().ok_or("no validation")?;
    assert!(check.error < check.error_of_mean / 2.0);
    for (from, to, cars) in answer.flows().ok_or("no flows")??.triplets() {
        let [from, to] = problem.ends(from, to);
        println!("{from:>8} → {to:<8} {cars:5.0}");
    }
    Ok(())
}
