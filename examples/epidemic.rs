//! A disease that breaks out among people and then retreats into a reservoir of wild animals.
//!
//! Health records give the moves of the visible phases. Nobody watches the animals: all that is
//! known is which species can infect which.
//!
//! `cargo run --example epidemic`

use maxchain::nalgebra::DMatrix;
use maxchain::{AnalysisOptions, Labels, Options, PartialChain, Sparse, analyze, solve};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const X: f64 = f64::NAN; // unknown; 0 is forbidden
    let labels = Labels::named(["few cases", "epidemic", "bats", "rodents", "livestock"])?;
    #[rustfmt::skip]
    let weekly = DMatrix::from_row_slice(5, 5, &[
        0.10, 0.05, 0.40, 0.30, 0.15,
        0.10, 0.15, 0.15, 0.25, 0.35,
        X,    X,    X,    X,    0.0,
        X,    X,    X,    X,    X,
        X,    X,    0.0,  X,    X,
    ]);
    let table = PartialChain::from_matrix(labels.clone(), &Sparse::from(&weekly))?;
    let answer = solve(&table.into(), &Options::default())?;
    let chain = answer.chain().ok_or("no chain fits the data")?;
    println!("{answer}\n");

    // How long until the next epidemic, from wherever the disease is now?
    let options = AnalysisOptions {
        targets: vec!["epidemic".into()],
        ..Default::default()
    };
    let analysis = analyze(chain, &options)?;
    let waits = analysis.hitting.ok_or("no hitting times")?.times;
    for ((label, share), wait) in labels.iter().zip(analysis.stationary).zip(waits) {
        let wait = wait.unwrap_or(f64::INFINITY);
        println!(
            "{label:10} {:4.1}% of weeks; an epidemic is {wait:4.1} weeks away",
            100.0 * share
        );
    }
    let quiet = analysis.sojourns.ok_or("no sojourn laws")?.hidden.mean_stay;
    println!("\nA spell with no human case lasts {quiet:.1} weeks on average.");
    Ok(())
}
