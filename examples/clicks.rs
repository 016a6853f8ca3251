//! Where a site's visitors click, from its links and the views of each page.
//!
//! `cargo run --example clicks`

use maxchain::formats::GraphOptions;
use maxchain::formats::facts::{read_margin, read_rectangle};
use maxchain::{Options, Problem, solve};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("data");
    // "start" is only a row and "end" only a column, so the graph is rectangular.
    let site = read_rectangle(&data.join("site.csv"), &GraphOptions::default())?.into_graph()?;
    let departures = read_margin(&data.join("site-departures.csv"), site.labels())?;
    let arrivals = read_margin(&data.join("site-arrivals.csv"), site.destinations())?;
    let problem = Problem::from(site).margins(departures, arrivals)?;

    let answer = solve(&problem, &Options::default())?;
    println!("{answer}\n");
    let mut ended = 0.0;
    for (from, to, clicks) in answer.flows().ok_or("no flows")??.triplets() {
        let [from, to] = problem.ends(from, to);
        println!("{from:>8} → {to:<8} {clicks:4.0}");
        ended += if to == "end" { clicks } else { 0.0 };
    }
    assert!((ended - 1000.0).abs() < 1e-6);
    Ok(())
}
