//! Values that cost nothing until they are read.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use maxchain_model::Labels;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

type Recipe<T> = Box<dyn FnOnce() -> T + Send>;

/// A value that is worked out when it is first dereferenced or saved.
pub struct Lazy<T>(Arc<LazyLock<T, Recipe<T>>>);

impl<T> Lazy<T> {
    pub(crate) fn new(make: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(make))))
    }
}

impl<T> Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Clone for Lazy<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: fmt::Debug> fmt::Debug for Lazy<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: Serialize> Serialize for Lazy<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        T::serialize(self, serializer)
    }
}

impl<'de, T: Deserialize<'de> + Send + 'static> Deserialize<'de> for Lazy<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(|value| Self::new(move || value))
    }
}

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
