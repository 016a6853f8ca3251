//! `instance FAMILY STATES SEED DIR` writes `DIR/graph.mtx` and `DIR/weights.txt`.

use std::error::Error;
use std::fs;
use std::path::Path;

use maxchain::Sparse;
use maxchain::formats::write_matrix_market;

fn main() -> Result<(), Box<dyn Error>> {
    let usage = || {
        format!(
            "usage: instance FAMILY STATES SEED DIR; the families are {:?}",
            maxchain_benches::names().collect::<Vec<_>>()
        )
    };
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [family, states, seed, folder] = arguments.as_slice() else {
        return Err(usage().into());
    };
    let labyrinth =
        maxchain_benches::labyrinth(family, states.parse()?, seed.parse()?).ok_or_else(usage)?;

    let (folder, moves, weights) = (
        Path::new(folder),
        labyrinth.graph().moves(),
        labyrinth.weights(),
    );
    fs::create_dir_all(folder)?;
    let mut graph = Vec::new();
    write_matrix_market(
        &mut graph,
        &Sparse::new(moves.clone(), vec![1.0; moves.len()]),
    )?;
    fs::write(folder.join("graph.mtx"), graph)?;
    // Whole numbers, so that the decimals in the file are exactly the weights.
    let lines = (0..weights.len()).map(|state| format!("{}\n", weights.exact().sum([state])));
    Ok(fs::write(
        folder.join("weights.txt"),
        lines.collect::<String>(),
    )?)
}
