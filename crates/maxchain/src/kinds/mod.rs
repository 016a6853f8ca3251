//! Each kind of problem: how it is solved, decided and rechecked, and how that becomes an
//! [`Answer`](crate::Answer).
//!
//! A recheck builds its answer from the saved evidence by the same code as a solve does from a
//! solver's, so that `verify` has only to compare the two.

pub(crate) mod paper;
mod whole_chain;
