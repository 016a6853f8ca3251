//! What a finished chain does: its properties, its sample paths, and the way back from paths to data.
//!
//! | To | Call |
//! | --- | --- |
//! | find classes, stationary laws, hitting times and more | [`analyze`], [`analyze_only`] |
//! | get the objects of the paper's Section 4 | [`Regions::of`] |
//! | draw a path, and hide what an observer would miss | [`simulate`], [`observed`] |
//! | turn observed paths into a partial chain, and test H1 | [`estimate`] |

mod analysis;
mod classes;
mod detailed_balance;
mod error;
mod estimate;
mod killed;
mod laws;
mod regions;
mod restart;
mod simulate;
#[cfg(test)]
mod tests;

pub use analysis::{
    Analysis, AnalysisOptions, End, Figure, Figures, Hitting, Sojourn, Sojourns, WorstTimes,
    analyze, analyze_only,
};
pub use classes::Class;
pub use error::Error;
pub use estimate::{Basis, Estimate, EstimatedMove, H1Test, Observations, estimate};
pub use regions::{Region, Regions, reversed};
pub use simulate::{Construction, Path, SimulationOptions, observed, simulate};

/// Below this a weight has too few digits to divide by, or to compare.
const LEAST_WEIGHT: f64 = 1e-290;
