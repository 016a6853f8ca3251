//! Runs the Rust in the README and in the manual, from a crate that depends on `maxchain` alone, as
//! a user's does.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/library.md")]
struct Manual;
