//! How a partial chain can fail the paper's hypotheses.

use crate::{Assume, Setting};

const H1: Setting = Setting::Assume(Assume::H1);
const NONE: Setting = Setting::Assume(Assume::None);
const KNOWN: Setting = Setting::KnownWeights;
const CHAIN: Setting = Setting::Chain;

/// Why H1, or H1 with H2, cannot be applied to the data. Each message says what would help.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Violation {
    #[error(
        "no entry is unknown, so there is nothing to complete; mark unknown entries with ?, or study a finished chain with {CHAIN}"
    )]
    NothingHidden,
    #[error(
        "every row has an unknown entry, so no state is visible and (4) gives no weights; give every weight with {KNOWN}, or use {NONE}"
    )]
    NothingVisible,
    #[error(
        "no visible state leads to a hidden one, so the hidden states have weight 0 and H1 cannot hold; {NONE} needs no hypothesis"
    )]
    NeverEntered,
    #[error(
        "H1 cannot hold: the moves between visible states form no cycle, so (2) gives them weight 0; {NONE} needs no hypothesis"
    )]
    NoVisibleCycle,
    #[error(
        "H1 cannot hold: (2) has no positive solution, because no other visible state leads to {states}, \
         which keep less of their mass each step than the {} kept by {leaders}; {NONE} needs no hypothesis",
        short(*root)
    )]
    WeakClass {
        states: String,
        leaders: String,
        root: f64,
    },
    #[error(
        "H1 cannot hold: (2) has no positive solution, because {states} keep as much of their mass each step \
         as any class ({}) and other visible states lead to them as well; {NONE} needs no hypothesis",
        short(*root)
    )]
    FedClass { states: String, root: f64 },
    #[error(
        "the visible weights are not determined: {classes} separate classes of visible states share the Perron \
         root {}, and (2) holds for any mixture; give the weights of {states} with {KNOWN}",
        short(*root)
    )]
    Undetermined {
        classes: usize,
        states: String,
        root: f64,
    },
    #[error(
        "H1 cannot hold: by (2) the visible weights sum to {}, but the known ones already account for {} \
         and leave nothing for {state}; {NONE} needs no hypothesis",
        short(*root), short(*taken)
    )]
    NoWeightLeft {
        state: String,
        taken: f64,
        root: f64,
    },
    #[error(
        "the weight of \"{state}\" is given as {}, but {by} make it {}; leave it out of {KNOWN}, \
         or drop hypotheses with {H1} or {NONE}",
        short(*given), short(*derived)
    )]
    Weight {
        state: String,
        given: f64,
        derived: f64,
        by: &'static str,
    },
    #[error(
        "H1 fails: the exit from \"{from}\" to \"{to}\" is {}, but H1 makes it the weight of \"{to}\", {}; \
         write ? for the exits, or keep them with {NONE}",
        short(*given), short(*derived)
    )]
    Exit {
        from: String,
        to: String,
        given: f64,
        derived: f64,
    },
    #[error(
        "the move from \"{from}\" to \"{to}\" is given as {}, but the paper's model takes a move between hidden \
         states to be unknown or forbidden; {NONE} allows known entries anywhere",
        short(*value)
    )]
    KnownHiddenMove {
        from: String,
        to: String,
        value: f64,
    },
    #[error(
        "no visible state leads to {0}, so (4) gives weight 0 there and H1 and H2 cannot both hold; {H1} allows hidden states with no direct entrance"
    )]
    NoEntrance(String),
    #[error(
        "H1 cannot hold: it leaves each hidden row {} for moves between hidden states, but those of \"{state}\" \
         are fixed at {}; {NONE} needs no hypothesis",
        short(*gamma), short(*taken)
    )]
    HiddenMass {
        state: String,
        taken: f64,
        gamma: f64,
    },
}

/// A number to nine digits, without the noise of binary arithmetic.
pub(crate) fn short(value: f64) -> String {
    crate::words::rounded(value, 9)
}
