//! The least predictable patrol of a museum that visits each room as often as it should, keeps its
//! walks short, and still uses every door.
//!
//! `cargo run --example patrol`

use maxchain::formats::facts::{Moves, read_costs};
use maxchain::formats::{GraphOptions, read_labyrinth};
use maxchain::{Options, Problem, Relation, SimulationOptions, simulate, solve};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("data");
    let both_ways = GraphOptions {
        undirected: true,
        ..GraphOptions::default()
    };
    let (plan, visits) = (data.join("museum.csv"), data.join("museum-visits.csv"));
    let museum = Problem::from(read_labyrinth(&plan, Some(&visits), &both_ways)?);
    let doors = Moves {
        from: museum.labels(),
        to: museum.labels(),
        is_allowed: &|from, to| museum.allows(from, to),
    };
    let minutes = read_costs(&data.join("museum-minutes.csv"), &doors)?;
    let museum = minutes.add_to(museum)?.floor(0.05)?;

    // A cap that cannot be kept is refuted, with the least mean that can.
    let hurried = museum.clone().mean("minutes", Relation::AtMost, 1.2)?;
    let refutation = solve(&hurried, &Options::default())?.explanation();
    println!("{}\n", refutation.ok_or("the cap can be kept")?);

    let problem = museum.mean("minutes", Relation::AtMost, 1.4)?;
    let answer = solve(&problem, &Options::default())?;
    let patrol = answer.chain().ok_or("no patrol meets the facts")?;
    println!("{answer}\n");
    assert!((answer.report().means[0].achieved - 1.4).abs() < 1e-9);

    let round = simulate(patrol, &SimulationOptions::default())?.take(12);
    let rooms: Vec<_> = round.map(|room| problem.labels().get(room)).collect();
    println!("{}", rooms.join(" → "));
    Ok(())
}
