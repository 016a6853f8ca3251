//! The table reader and all that rests on it. The first byte picks the reader and its options.
#![no_main]

use maxchain_formats::{facts, read_partial_chain, read_paths, read_template};
use maxchain_model::Labels;

fn labels() -> Labels {
    Labels::named(["a", "b c", "#1", "1", "2"]).unwrap()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, data @ ..] = data else { return };
    let files = maxchain_fuzz::two_files("table", data);
    match choice {
        b'T' => drop(read_partial_chain(&files.0, files.1.as_deref())),
        b'M' => drop(read_template(&files.0)),
        b'C' => maxchain_fuzz::chain(&files.0),
        b'P' | b'Q' => {
            let columns = (*choice == b'Q').then(|| "1,2,3".parse().unwrap());
            drop(read_paths(&files.0, &labels(), columns.as_ref()));
        }
        b'F' => {
            let (from, to, is_allowed) = (&labels(), &labels(), &|from, to| from != to);
            let moves = facts::Moves {
                from,
                to,
                is_allowed,
            };
            drop(facts::read_link_counts(&files.0, &moves));
            drop(facts::read_bounds(&files.0, &moves));
            drop(facts::read_costs(&files.0, &moves));
        }
        b'S' => {
            drop(facts::read_state_values(&files.0, &labels()));
            drop(facts::read_margin(&files.0, &labels()));
            drop(facts::read_coordinates(&files.0, &labels()));
            drop(facts::read_prior(&files.0, &labels()));
        }
        _ => maxchain_fuzz::labyrinth(&files, *choice),
    }
});
