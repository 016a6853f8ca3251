//! The names of states.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Error;

type Names = indexmap::IndexSet<Box<str>, foldhash::fast::RandomState>;

/// One distinct label for each state. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Labels(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Counted { first: usize, len: usize },
    Named(Arc<Names>),
}

impl Labels {
    /// The labels `first`, `first + 1`, … for `len` states.
    pub fn counted(first: usize, len: usize) -> Self {
        Self(Kind::Counted { first, len })
    }

    /// The given names, which must differ.
    pub fn named(names: impl IntoIterator<Item: Into<Box<str>>>) -> Result<Self, Error> {
        let names = names.into_iter();
        let mut set = Names::with_capacity_and_hasher(names.size_hint().0, Default::default());
        for name in names {
            if let (index, false) = set.insert_full(name.into()) {
                return Err(Error::RepeatedLabel(set[index].to_string()));
            }
        }
        Ok(Self(Kind::Named(Arc::new(set))))
    }

    /// The number of states.
    pub fn len(&self) -> usize {
        match &self.0 {
            Kind::Counted { len, .. } => *len,
            Kind::Named(names) => names.len(),
        }
    }

    /// Whether there is no state.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the labels are a mere count, as for the rows of a matrix.
    pub fn is_counted(&self) -> bool {
        matches!(self.0, Kind::Counted { .. })
    }

    /// The label of one state.
    pub fn get(&self, state: usize) -> Cow<'_, str> {
        match &self.0 {
            Kind::Counted { first, .. } => (first + state).to_string().into(),
            Kind::Named(names) => Cow::Borrowed(&names[state]),
        }
    }

    /// The state that has `label`.
    pub fn position(&self, label: &str) -> Option<usize> {
        match &self.0 {
            Kind::Counted { first, len } => label
                .parse::<usize>()
                .ok()?
                .checked_sub(*first)
                .filter(|state| state < len),
            Kind::Named(names) => names.get_index_of(label),
        }
    }

    /// Every label, in state order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cow<'_, str>> {
        (0..self.len()).map(|state| self.get(state))
    }

    /// The labels of some distinct states.
    #[must_use]
    pub fn select(&self, states: &[u32]) -> Self {
        Self::named(states.iter().map(|&state| self.get(state as usize)))
            .expect("the states are distinct")
    }

    /// Some states in words: the first few labels, quoted, and how many more there are.
    pub fn list(&self, states: &[u32]) -> String {
        crate::words::listed(
            states
                .iter()
                .map(|&state| format!("{:?}", self.get(state as usize))),
        )
    }
}

impl PartialEq for Labels {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Kind::Named(a), Kind::Named(b)) if Arc::ptr_eq(a, b) => true,
            (Kind::Counted { first: a, .. }, Kind::Counted { first: b, .. }) if a == b => {
                self.len() == other.len()
            }
            _ => self.iter().eq(other.iter()),
        }
    }
}

impl Serialize for Labels {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Labels {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::named(Vec::<String>::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
