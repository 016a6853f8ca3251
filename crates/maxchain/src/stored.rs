//! The saved result: an [`Answer`] as versioned JSON.
//!
//! Later releases must read what this one writes. A field may be added if it has a default; any
//! other change to the serde form of a type named here needs a new [`VERSION`], and code that
//! still reads the old one. The files in `tests/saved` hold releases to that.

use std::borrow::Cow;
use std::path::Path;

use maxchain_maxent::Sample;
use maxchain_model::Labels;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Answer, Error, Outcome, Report, Witness, formats};

const NAME: &str = "maxchain-result";
const VERSION: u32 = 1;
const UNREADABLE: &str = "this cannot be read as a saved result";

/// The report's fields, then the evidence.
#[derive(Serialize, Deserialize)]
#[serde(expecting = "a saved result")]
struct Stored<'a> {
    /// These two come first, so that a file from a later release is refused for what it is.
    #[serde(deserialize_with = "known_format")]
    format: String,
    #[serde(deserialize_with = "known_version")]
    version: u32,
    #[serde(flatten)]
    report: Cow<'a, Report>,
    history: Cow<'a, [Sample]>,
    labels: Labels,
    destinations: Option<Labels>,
    derived_weights: Option<Cow<'a, [f64]>>,
    visits: Option<Cow<'a, [f64]>>,
    outcome: Cow<'a, Outcome>,
}

fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match String::deserialize(deserializer)? {
        name if name == NAME => Ok(name),
        name => Err(D::Error::custom(format!(
            "the format is {name:?}, but a saved result is {NAME:?}"
        ))),
    }
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        version => Err(D::Error::custom(format!(
            "the format has version {version}, but this release of maxchain reads version {VERSION}"
        ))),
    }
}

impl Serialize for Answer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = Stored {
            format: NAME.into(),
            version: VERSION,
            report: Cow::Borrowed(&self.report),
            history: Cow::Borrowed(&self.history),
            labels: self.labels.clone(),
            destinations: (self.destinations != self.labels).then(|| self.destinations.clone()),
            derived_weights: self.derived_weights.as_deref().map(Cow::Borrowed),
            visits: self.visits.as_deref().map(Cow::Borrowed),
            outcome: Cow::Borrowed(&self.outcome),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Answer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        let states = stored.labels.len();
        let has_labels = match &*stored.outcome {
            Outcome::Optimal { chain, .. } | Outcome::Feasible(Witness::Optimum { chain, .. }) => {
                chain.states() == states
            }
            Outcome::Feasible(Witness::Flow { forced_zeros, .. }) => {
                let destinations = stored.destinations.as_ref().map_or(states, Labels::len);
                let fits = |&(from, to): &(u32, u32)| {
                    (from as usize) < states && (to as usize) < destinations
                };
                forced_zeros.iter().all(fits)
            }
            _ => true,
        };
        if !has_labels
            || stored
                .visits
                .as_ref()
                .is_some_and(|visits| visits.len() != states)
        {
            return Err(D::Error::custom(
                "the evidence does not have one state for each label",
            ));
        }
        Ok(Self {
            report: stored.report.into_owned(),
            history: stored.history.into_owned(),
            destinations: stored.destinations.unwrap_or_else(|| stored.labels.clone()),
            labels: stored.labels,
            derived_weights: stored.derived_weights.map(Cow::into_owned),
            visits: stored.visits.map(Cow::into_owned),
            outcome: stored.outcome.into_owned(),
        })
    }
}

impl Answer {
    /// The saved result, as text.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an answer has only string keys")
    }

    /// The inverse of [`to_json`](Self::to_json).
    pub fn from_json(text: &str) -> Result<Self, Error> {
        serde_json::from_str(text).map_err(|cause| Error::Usage(format!("{UNREADABLE}: {cause}")))
    }

    /// Reads the `.json` that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut read = maxchain_formats::read_json(path.as_ref());
        if let Err(formats::Error::Input { cause, .. }) = &mut read {
            *cause = format!("{UNREADABLE}: {cause}");
        }
        Ok(read?)
    }
}
