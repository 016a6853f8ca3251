//! Each kind of problem: how it is solved, decided and rechecked, and how that becomes an [`Answer`].
//!
//! A recheck builds its answer from the saved evidence by the same code as a solve does from a
//! solver's, so that `verify` has only to compare the two.

mod general;
mod paper;
mod parry;
mod reduced;
mod whole_chain;

use maxchain_maxent::general::General;
use maxchain_numerics::Control;

pub(crate) use reduced::Reduced;

use crate::model::{Softness, Source, Visits};
use crate::{Answer, Assume, Error, Labyrinth, Options, Problem};

/// A problem that is ready for its solvers.
pub(crate) trait Kind {
    fn solve(&self, options: &Options, control: &Control) -> Result<Answer, Error>;

    fn decide(&self, options: &Options, control: &Control) -> Result<Answer, Error>;

    /// The answer that the evidence in `saved` supports.
    fn recheck(&self, saved: &Answer, tolerance: f64) -> Result<Answer, Error>;
}

/// Checks the problem's hypotheses, and derives what follows from them.
pub(crate) fn prepare<'a>(
    problem: &'a Problem,
    control: &Control,
) -> Result<Box<dyn Kind + 'a>, Error> {
    control.check()?;
    let beyond = |general| Box::new(general::Beyond { problem, general });
    problem.check()?;
    let facts = problem.facts();
    let unsolved = || Error::Inapplicable("no method applies to these facts".into());
    if facts.constrains_moves() || facts.prior.is_some() {
        return Err(unsolved());
    }
    Ok(match (problem.source(), &facts.visits, facts.softness) {
        (Source::Graph(graph), Visits::Every(weights), softness) => {
            let labyrinth = Labyrinth::new(graph.clone(), weights.clone())?;
            match softness {
                Softness::Hard => Box::new(Reduced::alone(problem, &labyrinth)),
                Softness::Strength(strength) => beyond(General::soft(&labyrinth, strength)?),
                Softness::Auto => return Err(unsolved()),
            }
        }
        (Source::Graph(graph), Visits::Free, _) => Box::new(parry::FreeWeights { problem, graph }),
        (Source::Table(table, assume), Visits::Free | Visits::Known(_), Softness::Hard) => {
            match assume {
                Assume::Paper => Box::new(Reduced::within(problem, table.reduce(control)?)),
                Assume::H1 => beyond(General::assuming_h1(table, control)?),
                Assume::None => beyond(General::assuming_nothing(table, control)?),
            }
        }
        _ => return Err(unsolved()),
    })
}
