//! Alone in its process, since any other test might start rayon's global pool.

mod common;

use maxchain::{Options, solve};

#[test]
fn small_problems_start_no_pool() {
    for (_, problem) in common::every_kind() {
        solve(&problem, &Options::default()).unwrap();
    }
    // This fails once the pool exists.
    assert!(rayon::ThreadPoolBuilder::new().build_global().is_ok());
}
