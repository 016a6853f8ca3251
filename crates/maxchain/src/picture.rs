//! Answers as SVG pictures.

use maxchain_formats::picture::{self, Imbalance, Series};
use maxchain_numerics::{Control, Sparse};

use crate::{Answer, Certificate, Comparison, Error, Problem};

impl Answer {
    /// A heat map of the chain, or the overloaded or starved states of an infeasible `problem`,
    /// as SVG. Other answers have no picture.
    pub fn plot(&self, problem: &Problem) -> Result<Option<String>, Error> {
        let mismatch = || Error::Usage("the answer is for another problem".into());
        if self.labels != *problem.labels() {
            return Err(mismatch());
        }
        if self.destinations != self.labels {
            return Ok(None);
        }
        let given = problem.table().map(|table| table.known());
        if let Some(picture) = self.heat_map(given) {
            return Ok(Some(picture));
        }
        let certificate = self.report.certificate.as_ref();
        let Some((states, neighbours)) = certificate.and_then(Certificate::sets) else {
            return Ok(None);
        };
        let labyrinth = match crate::solve::labyrinth(problem, &Control::default()) {
            Err(Error::Inapplicable(_)) => return Ok(None),
            other => other?.0,
        };
        let imbalance = Imbalance {
            states: &states.positions(labyrinth.labels()).ok_or_else(mismatch)?,
            neighbours: &neighbours
                .positions(labyrinth.labels())
                .ok_or_else(mismatch)?,
            is_starved: matches!(certificate, Some(Certificate::Starved { .. })),
        };
        Ok(Some(picture::obstruction(&labyrinth, imbalance)))
    }

    /// The chain as SVG, if there is one. The positive entries of `given` are drawn as known.
    pub fn heat_map(&self, given: Option<&Sparse>) -> Option<String> {
        let is_forced = self.report.forced_zeros != Some(0);
        Some(picture::heat_map(
            self.chain().filter(|_| self.destinations == self.labels)?,
            given,
            is_forced,
        ))
    }
}

impl Comparison {
    /// Each method's residual against time, as SVG. The last point is the checker's.
    pub fn plot(&self) -> String {
        let series = self.runs.iter().map(|(method, answer)| {
            let (report, history) = (&answer.report, answer.history.iter());
            let checked = report.residual.map(|residual| (report.seconds, residual));
            let steps = history.map(|sample| (sample.seconds, sample.residual));
            Series {
                name: method.to_string(),
                points: steps.chain(checked).collect(),
            }
        });
        picture::convergence(&series.collect::<Vec<_>>())
    }
}
