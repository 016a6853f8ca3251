//! The visible and hidden stays of Section 4, written out.

use maxchain_model::{Chain, Labels};
use serde::{Deserialize, Serialize};

use super::{AnalysisOptions, Skipped};
use crate::{Error, Region, Regions, reversed};

/// [`Regions`], written out with labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sojourns {
    /// I, with Q and Q*.
    pub visible: Sojourn,
    /// E, with R and R*.
    pub hidden: Sojourn,
}

/// One [`Region`], written out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sojourn {
    /// The region's states.
    pub states: Labels,
    /// The share of time spent here. A stay lasts more than n steps with this chance to the power n.
    pub weight: f64,
    /// The mean length of a stay.
    pub mean_stay: f64,
    /// The quasi-stationary law, over `states`.
    pub quasi_stationary: Vec<f64>,
    /// Where a stay lands, over the other region's states.
    pub exit_law: Vec<f64>,
    /// The rows of Q or R.
    pub watched: Option<Vec<Vec<f64>>>,
    /// The rows of Q* or R*.
    pub reversed: Option<Vec<Vec<f64>>>,
}

impl Sojourns {
    pub(super) fn of(
        chain: &Chain,
        law: &[f64],
        options: &AnalysisOptions,
        skipped: &mut Skipped,
    ) -> Result<Option<Self>, Error> {
        match Regions::under(chain, law) {
            Ok(regions) => Ok(Some(Self {
                visible: Sojourn::new(chain, &regions.visible, "Q and Q*", options, skipped)?,
                hidden: Sojourn::new(chain, &regions.hidden, "R and R*", options, skipped)?,
            })),
            Err(why) => {
                skipped.note("the sojourn laws", why);
                Ok(None)
            }
        }
    }
}

impl Sojourn {
    fn new(
        chain: &Chain,
        region: &Region,
        name: &str,
        options: &AnalysisOptions,
        skipped: &mut Skipped,
    ) -> Result<Self, Error> {
        let rows = |chain: &Chain| {
            let n = chain.states();
            (0..n)
                .map(|from| (0..n).map(|to| chain.get(from, to)).collect())
                .collect()
        };
        let mut matrices = (None, None);
        let (states, limit) = (region.states.len(), options.dense_limit());
        if states > limit {
            let why = format!("{states} states are above the limit of {limit} for dense algebra");
            skipped.note(name, why);
        } else {
            let watched = region.watched(chain)?;
            matrices = (
                Some(rows(&watched)),
                Some(rows(&reversed(&watched, &options.control)?)),
            );
        }
        Ok(Self {
            states: chain.labels().select(&region.states),
            weight: region.weight,
            mean_stay: region.mean_stay(),
            quasi_stationary: region.quasi_stationary.clone(),
            exit_law: region.exit_law.clone(),
            watched: matrices.0,
            reversed: matrices.1,
        })
    }
}
