//! The least predictable patrol of a floor that still spends three times as long at each exhibit.
//!
//! `cargo run --example patrol`

use maxchain::nalgebra::DMatrix;
use maxchain::{Options, Problem, SimulationOptions, simulate, solve};

/// `#` is a wall and `*` an exhibit.
const FLOOR: [&str; 5] = [
    "....#..*..",
    ".*..#.....",
    "......##.#",
    "##.##.....",
    ".....#..*.",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let tiles = FLOOR.iter().enumerate();
    let tiles = tiles.flat_map(|(row, line)| {
        line.chars()
            .enumerate()
            .map(move |(col, tile)| (row, col, tile))
    });
    let cells: Vec<_> = tiles.filter(|cell| cell.2 != '#').collect();

    // The guard steps to a neighbouring cell, or waits.
    let distance =
        |a: usize, b: usize| cells[a].0.abs_diff(cells[b].0) + cells[a].1.abs_diff(cells[b].1);
    let moves = DMatrix::from_fn(cells.len(), cells.len(), |a, b| {
        f64::from(distance(a, b) <= 1)
    });
    let weights: Vec<f64> = cells
        .iter()
        .map(|cell| if cell.2 == '*' { 3.0 } else { 1.0 })
        .collect();
    let answer = solve(&Problem::from_graph(&moves, &weights)?, &Options::default())?;
    let patrol = answer.chain().ok_or("no patrol has these weights")?;
    println!("{answer}\n");

    const STEPS: usize = 2_000_000;
    let mut visits = vec![vec![0.0; FLOOR[0].len()]; FLOOR.len()];
    let share = weights.iter().sum::<f64>() / STEPS as f64;
    for cell in simulate(patrol, &SimulationOptions::default())?.take(STEPS) {
        visits[cells[cell].0][cells[cell].1] += share;
    }
    println!("Time in each cell over a long walk, where 1 is a plain cell's due:");
    for row in visits {
        let tile = |&time: &f64| {
            if time > 0.0 {
                format!("{time:.1}")
            } else {
                "###".into()
            }
        };
        println!("{}", row.iter().map(tile).collect::<Vec<_>>().join(" "));
    }
    Ok(())
}
