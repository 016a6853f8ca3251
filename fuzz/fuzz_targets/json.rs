//! The JSON problem, whose blocks may be in the file "second", and the chain of a saved result.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // A problem may name any file. With no way to spell a folder, it stays among the scratch files.
    let names_folder =
        |pair: &[u8]| pair == b"\\u" || pair == b".." || pair == b"\"/" || pair == b"\\/";
    let is_plain = str::from_utf8(data).is_ok();
    if is_plain && !data.windows(2).any(names_folder) {
        let (path, _) = maxchain_fuzz::two_files("problem.json", data);
        let _ = maxchain_formats::read_partial_chain(&path, None);
        let _ = maxchain_formats::read_chain(&path);
    }
});
