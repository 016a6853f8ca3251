//! Lists of states and of moves, which are given by label.

use std::borrow::Cow;
use std::fmt;

use maxchain_model::words::listed;
use maxchain_model::{Labels, Problem};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Some states. They serialise as their labels, and display as the first few.
#[derive(Clone)]
pub struct States {
    labels: Labels,
    members: Vec<u32>,
}

impl States {
    pub(crate) fn new(labels: &Labels, members: Vec<u32>) -> Self {
        let labels = labels.clone();
        Self { labels, members }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// Their labels, in state order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cow<'_, str>> {
        let members = self.members.iter();
        members.map(|&state| self.labels.get(state as usize))
    }

    /// Their numbers among `labels`, unless one is not there.
    pub(crate) fn positions(&self, labels: &Labels) -> Option<Vec<u32>> {
        self.iter()
            .map(|label| labels.position(&label).map(|state| state as u32))
            .collect()
    }
}

impl Default for States {
    fn default() -> Self {
        Self::new(&Labels::counted(0, 0), Vec::new())
    }
}

impl fmt::Display for States {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.labels.list(&self.members))
    }
}

impl fmt::Debug for States {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl Serialize for States {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for States {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let labels = Labels::deserialize(deserializer)?;
        Ok(Self::new(&labels, (0..labels.len() as u32).collect()))
    }
}

/// Some moves. They serialise as pairs of labels, and display as the first few.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moves(pub Vec<[String; 2]>);

impl Moves {
    pub(crate) fn new(problem: &Problem, moves: Vec<(u32, u32)>) -> Self {
        Self(
            moves
                .into_iter()
                .map(|(from, to)| problem.ends(from, to))
                .collect(),
        )
    }
}

impl fmt::Display for Moves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&listed(
            self.0.iter().map(|[from, to]| format!("{from:?} → {to:?}")),
        ))
    }
}
