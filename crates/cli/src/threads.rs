//! One pool of threads for the whole run, so that `--threads` holds for reading and writing too.

use std::path::PathBuf;

use maxchain::formats;
use rayon::ThreadPoolBuilder;

/// Work on a smaller file seldom needs a pool. If it does, rayon starts one then.
const SMALL_FILE: u64 = 1 << 15;

/// Starts the pool before the problem takes the memory, and does without if the system refuses.
/// Left to itself, rayon would panic.
pub fn start(threads: Option<usize>, inputs: &[PathBuf]) {
    let may_be_large = |path: &PathBuf| {
        // A JSON problem may name large files.
        formats::extension(path) == "json"
            || path.metadata().is_ok_and(|file| file.len() > SMALL_FILE)
    };
    if threads.is_none() && !inputs.iter().any(may_be_large) {
        return;
    }
    // A count of 0 is rayon's default.
    let pool = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0));
    // This thread joins first, and stays in the pool if no other starts. Were it only to hand over
    // the work, the system would see its core as busy and stack two workers on another.
    if let Err(cause) = pool.use_current_thread().build_global() {
        log::warn!("working on one thread, since no more could be started: {cause}");
    }
}
