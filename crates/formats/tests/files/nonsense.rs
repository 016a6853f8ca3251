//! No table makes a reader panic.

use maxchain_formats::{
    GraphOptions, facts, read_chain, read_labyrinth, read_partial_chain, read_paths,
};
use maxchain_model::Labels;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Folder;

const CELLS: [&str; 30] = [
    "", "", "\"\"", "0", "0", "1", "1", "2", "0.5", "1.0", "?", "a", "a", "b", "\"a\"", "é",
    "from", "to", "state", "id", "time", "weight", "min", "Total", "V1", "To a", "#a", "{}",
    "(0, 1)", "FALSE",
];

#[test]
fn any_small_table_is_read_or_refused() {
    let (folder, mut rng) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(3));
    let labels = &Labels::named(["a", "b", "1", "2"]).unwrap();
    let moves = facts::Moves {
        from: labels,
        to: labels,
        is_allowed: &|_, _| true,
    };
    let graph = folder.file("graph", "from,to\na,b\n1,2\n");
    for _ in 0..2000 {
        let (separator, width) = (
            [",", " ", "\t"][rng.random_range(0..3)],
            rng.random_range(1..5),
        );
        let mut text = String::new();
        for _ in 0..rng.random_range(1..5) {
            let (width, kinds) = (
                width + usize::from(rng.random_bool(0.1)),
                [11, 15, 30][rng.random_range(0..3)],
            );
            let cells = (0..width).map(|_| CELLS[rng.random_range(0..kinds)]);
            text += &(Vec::from_iter(cells).join(separator) + "\n");
        }
        let file = &folder.file("table", &text);
        let options = GraphOptions {
            adjacency: rng.random(),
            header: rng.random::<bool>().then(|| rng.random()),
            columns: rng.random_bool(0.2).then(|| "2,1,3".parse().unwrap()),
            prior: rng.random(),
            ..GraphOptions::default()
        };
        let read = || {
            drop(read_labyrinth(file, None, &options));
            drop(read_labyrinth(&graph, Some(file), &GraphOptions::default()));
            drop(read_chain(file));
            drop(read_partial_chain(file, None));
            drop(read_paths(file, labels, options.columns.as_ref()));
            drop(facts::read_rectangle(file, &options));
            drop(facts::read_prior(file, labels));
            drop(facts::read_state_values(file, labels));
            drop(facts::read_coordinates(file, labels));
            drop(facts::read_link_counts(file, &moves));
            drop(facts::read_bounds(file, &moves));
            drop(facts::read_costs(file, &moves));
        };
        assert!(
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(read)).is_ok(),
            "{text:?}"
        );
    }
}
