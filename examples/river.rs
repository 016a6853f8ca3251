//! A river that sinks into a cave and comes up again.
//!
//! Completes a table from a file, follows a float through it, and then recovers the chain from
//! only what someone above ground would have seen.
//!
//! `cargo run --example river`

use std::path::Path;

use maxchain::formats::{read_partial_chain, read_template};
use maxchain::{Options, SimulationOptions, estimate, observed, simulate, solve};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/cave.csv");
    let answer = solve(
        &read_partial_chain(&file, None)?.chain.into(),
        &Options::default(),
    )?;
    let truth = answer.chain().ok_or("no chain fits the survey")?;
    println!("The completed chain:{:.3}", truth.to_dense()?);

    // A chamber is seen only as the float sinks or rises.
    let float = simulate(
        truth,
        &SimulationOptions {
            seed: 1,
            ..Default::default()
        },
    )?;
    let steps = observed(truth, float).map(|step| step.map(|state| state as u32));
    let sightings: Vec<_> = steps.take(1_000_000).collect();
    let name =
        |step: &Option<u32>| step.map_or("?".into(), |state| truth.labels().get(state as usize));
    let first: Vec<_> = sightings[..16].iter().map(name).collect();
    println!("Seen: {} …\n", first.join(" "));

    // The same file says which states are hidden and which moves are allowed.
    let (labels, template) = read_template(&file)?;
    let counted = estimate(&labels, &template, &[sightings], 0.05)?;
    println!("{counted}\n");
    let answer = solve(&counted.partial_chain()?.into(), &Options::default())?;
    let recovered = answer.chain().ok_or("no chain fits the sightings")?;
    let error = (recovered.to_dense()? - truth.to_dense()?).amax();
    println!("The sightings alone give every entry to within {error:.4}.");
    assert!(error < 0.01);
    Ok(())
}
