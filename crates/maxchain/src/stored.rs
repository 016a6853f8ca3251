//! The saved result: an [`Answer`] as versioned JSON.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Answer, Error, Outcome, Witness, formats};

const NAME: &str = "maxchain-result";
/// The version that is written. Every earlier one must still be read.
pub(crate) const VERSION: u32 = 1;

/// The first field of the file. Reading fails on it unless the format is one that is known.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Named", try_from = "Named")]
pub(crate) struct Stamp;

#[derive(Serialize, Deserialize)]
#[serde(expecting = "the name and version of a saved result")]
struct Named {
    name: String,
    version: u32,
}

impl From<Stamp> for Named {
    fn from(Stamp: Stamp) -> Self {
        Self {
            name: NAME.into(),
            version: VERSION,
        }
    }
}

impl TryFrom<Named> for Stamp {
    type Error = String;

    fn try_from(Named { name, version }: Named) -> Result<Self, String> {
        if name != NAME {
            Err(format!("the format is {name:?}, not {NAME:?}"))
        } else if version != VERSION {
            Err(format!(
                "the format has version {version}, and this release of maxchain reads version {VERSION}"
            ))
        } else {
            Ok(Self)
        }
    }
}

impl Answer {
    /// The saved result, as text.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an answer has only string keys")
    }

    /// The inverse of [`to_json`](Self::to_json).
    pub fn from_json(text: &str) -> Result<Self, Error> {
        Self::parse(text).map_err(Error::Usage)
    }

    /// Reads the `.json` that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let refuse = |cause| formats::Error::Input {
            path: path.into(),
            line: None,
            cause,
        };
        Ok(Self::parse(
            &std::fs::read_to_string(path).map_err(|cause| formats::Error::Io {
                path: path.into(),
                cause,
            })?,
        )
        .map_err(refuse)?)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let refuse = |cause: &dyn std::fmt::Display| format!("not a saved result: {cause}");
        let answer: Self = serde_json::from_str(text).map_err(|cause| refuse(&cause))?;
        let states = answer.labels.len();
        let fits = match &answer.outcome {
            Outcome::Optimal { chain, .. } => chain.states() == states,
            Outcome::Feasible(Witness::Flow { forced_zeros, .. }) => forced_zeros
                .iter()
                .all(|&(from, to)| (from.max(to) as usize) < states),
            _ => true,
        };
        fits.then_some(answer)
            .ok_or_else(|| refuse(&"its evidence has states that have no label"))
    }
}
