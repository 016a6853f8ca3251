//! The table reader and all that rests on it. The first byte picks the reader and its options.
#![no_main]

use maxchain_formats::{read_partial_chain, read_path, read_template};
use maxchain_model::Labels;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, data @ ..] = data else { return };
    let files = maxchain_fuzz::two_files("table", data);
    match choice {
        b'T' => drop(read_partial_chain(&files.0, files.1.as_deref())),
        b'M' => drop(read_template(&files.0)),
        b'C' => maxchain_fuzz::chain(&files.0),
        b'P' => drop(read_path(
            &files.0,
            &Labels::named(["a", "b c", "#1", "2"]).unwrap(),
        )),
        _ => maxchain_fuzz::labyrinth(&files, *choice),
    }
});
