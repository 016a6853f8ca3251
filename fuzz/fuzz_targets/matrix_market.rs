//! Matrix Market as a graph, a prior, weights and a chain.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, data @ ..] = data else { return };
    let files = maxchain_fuzz::two_files("matrix.mtx", data);
    match choice {
        b'C' => maxchain_fuzz::chain(&files.0),
        _ => maxchain_fuzz::labyrinth(&files, *choice),
    }
});
