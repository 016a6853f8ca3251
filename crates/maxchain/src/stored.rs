//! The saved result: an [`Answer`] as versioned JSON.
//!
//! Later releases must read what this one writes. A field may be added if it has a default; any
//! other change to the serde form of a type named here needs a new [`VERSION`], and code that
//! still reads the old one. The files in `tests/saved` hold releases to that.

use std::borrow::Cow;
use std::path::Path;

use maxchain_maxent::Sample;
use maxchain_model::{Chain, Labels};
use maxchain_numerics::Stop;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Answer, Error, Multipliers, Outcome, Refutation, Report, Status, Witness, formats};

const NAME: &str = "maxchain-result";
const VERSION: u32 = 1;

/// The report's fields, then what its status calls for.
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
    derived_weights: Option<Cow<'a, [f64]>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chain: Option<Cow<'a, Chain>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    multipliers: Option<Cow<'a, Multipliers>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<Cow<'a, Witness>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refutation: Option<Cow<'a, Refutation>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop: Option<Stop>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_iterate: Option<Cow<'a, Chain>>,
}

fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match String::deserialize(deserializer)? {
        name if name == NAME => Ok(name),
        name => Err(serde::de::Error::custom(format!(
            "the format is {name:?}, but a saved result is {NAME:?}"
        ))),
    }
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        version => Err(serde::de::Error::custom(format!(
            "the format has version {version}, but this release of maxchain reads version {VERSION}"
        ))),
    }
}

impl<'a> From<&'a Answer> for Stored<'a> {
    fn from(answer: &'a Answer) -> Self {
        let mut stored = Self {
            format: NAME.into(),
            version: VERSION,
            report: Cow::Borrowed(&answer.report),
            history: Cow::Borrowed(&answer.history),
            labels: answer.labels.clone(),
            derived_weights: answer.derived_weights.as_deref().map(Cow::Borrowed),
            chain: None,
            multipliers: None,
            witness: None,
            refutation: None,
            stop: None,
            last_iterate: None,
        };
        match &answer.outcome {
            Outcome::Optimal { chain, multipliers } => {
                stored.chain = Some(Cow::Borrowed(chain));
                stored.multipliers = Some(Cow::Borrowed(multipliers));
            }
            Outcome::Feasible(witness) => stored.witness = Some(Cow::Borrowed(witness)),
            Outcome::Infeasible(proof) => stored.refutation = Some(Cow::Borrowed(proof)),
            Outcome::Stopped { why, last } => {
                stored.stop = Some(why.clone());
                stored.last_iterate = last.as_ref().map(Cow::Borrowed);
            }
        }
        stored
    }
}

impl TryFrom<Stored<'_>> for Answer {
    type Error = &'static str;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        let optimum = (stored.chain, stored.multipliers);
        let verdict = (stored.witness, stored.refutation);
        let stop = (stored.stop, stored.last_iterate);
        let outcome = match (stored.report.status, optimum, verdict, stop) {
            (Status::Optimal, (Some(chain), Some(multipliers)), (None, None), (None, None)) => {
                Outcome::Optimal {
                    chain: chain.into_owned(),
                    multipliers: multipliers.into_owned(),
                }
            }
            (Status::Feasible, (None, None), (Some(witness), None), (None, None)) => {
                Outcome::Feasible(witness.into_owned())
            }
            (Status::Infeasible, (None, None), (None, Some(proof)), (None, None)) => {
                Outcome::Infeasible(proof.into_owned())
            }
            (Status::Stopped, (None, None), (None, None), (Some(why), last)) => Outcome::Stopped {
                why,
                last: last.map(Cow::into_owned),
            },
            _ => return Err("the evidence is not of the kind that the status calls for"),
        };
        let states = stored.labels.len();
        let has_labels = match &outcome {
            Outcome::Optimal { chain, .. } | Outcome::Feasible(Witness::Optimum { chain, .. }) => {
                chain.states() == states
            }
            Outcome::Feasible(Witness::Flow { forced_zeros, .. }) => forced_zeros
                .iter()
                .all(|&(from, to)| (from.max(to) as usize) < states),
            _ => true,
        };
        let answer = Self {
            report: stored.report.into_owned(),
            history: stored.history.into_owned(),
            labels: stored.labels,
            derived_weights: stored.derived_weights.map(Cow::into_owned),
            outcome,
        };
        has_labels
            .then_some(answer)
            .ok_or("the evidence does not have one state for each label")
    }
}

impl Serialize for Answer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::from(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Answer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::try_from(Stored::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

impl Answer {
    /// The saved result, as text.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an answer has only string keys")
    }

    /// The inverse of [`to_json`](Self::to_json).
    pub fn from_json(text: &str) -> Result<Self, Error> {
        serde_json::from_str(text)
            .map_err(|cause| Error::Usage(format!("this is not a saved result: {cause}")))
    }

    /// Reads the `.json` that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(formats::read_json(path.as_ref())?)
    }
}
