//! A survey's table, scaled to the totals of a census (iterative proportional fitting, or RAS).
//!
//! `cargo run --example margins`

use maxchain::formats::GraphOptions;
use maxchain::formats::facts::{read_margin, read_rectangle};
use maxchain::{Options, Problem, solve};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("data");
    let as_table = GraphOptions {
        adjacency: true,
        prior: true,
        ..GraphOptions::default()
    };
    let survey = read_rectangle(&data.join("survey.csv"), &as_table)?.into_graph()?;
    let districts = read_margin(&data.join("survey-districts.csv"), survey.labels())?;
    let modes = read_margin(&data.join("survey-modes.csv"), survey.destinations())?;
    let problem = Problem::from(survey).margins(districts, modes)?;

    let answer = solve(&problem, &Options::default())?;
    let table = answer.flows().ok_or("no table has these totals")??;
    for (district, mode, people) in table.triplets() {
        let [district, mode] = problem.ends(district, mode);
        println!("{district:>8} {mode:<6} {people:6.0}");
    }

    // Each cell is the survey's, times a factor for its row and one for its column.
    let [rows, columns] = answer.scaling_vectors().ok_or("no factors")?;
    assert!((rows[0] * 40.0 * columns[0] / table.get(0, 0) - 1.0).abs() < 1e-9);
    Ok(())
}
