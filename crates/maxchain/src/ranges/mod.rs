//! How far each unknown entry can vary over all the chains that meet the hard facts.

mod output;

use std::time::Instant;

use maxchain_feasibility::{Decision, Hint, Verdict, decide, decide_constraints, ranges as exact};
use maxchain_maxent::presolve::{Presolved, presolve_in_full};
use maxchain_model::{Chain, Source};
use maxchain_numerics::{Control, Stop};

pub use maxchain_formats::Range;

use crate::{Answer, Error, Multipliers, Options, Outcome, Problem, solve};

/// Ends that were found in floating point are one value if they are this close.
const TOLERANCE: f64 = 1e-9;
/// An entry of the answer that strays past an exact end by at most this much of itself is put back.
const STRAY: f64 = 1e-6;

/// What [`ranges`] found. It serialises as the object that `ranges --json` prints.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ranges {
    /// The completion of greatest entropy, or why there is none.
    pub answer: Answer,
    /// The entries that were asked for, in that order. Empty unless the answer is optimal.
    pub entries: Vec<Range>,
    /// Whether every end was found in exact arithmetic, and only then rounded. Otherwise they hold
    /// to 10⁻⁹.
    pub is_exact: bool,
    /// The time taken, the solve included.
    pub seconds: f64,
}

/// Solves `problem`, and finds the least and the greatest value of some `moves`, as (from, to), or of
/// every unknown entry.
///
/// The extremes are over all chains that meet the hard facts and the hypotheses, and that visit the
/// move's state. Soft facts and the prior limit nothing. Each end rests on a witness and a dual
/// bound that were checked.
///
/// ```
/// use maxchain::nalgebra::DMatrix;
/// use maxchain::{Options, Problem, ranges};
///
/// // The first state has four fifths of the visits, so it can leave at most one time in four.
/// let problem = Problem::from_graph(&DMatrix::from_element(2, 2, 1.0), &[4.0, 1.0])?;
/// let found = ranges(&problem, Some(&[(0, 1)]), &Options::default())?;
/// assert_eq!((found.entries[0].least, found.entries[0].greatest), (0.0, 0.25));
/// # Ok::<(), maxchain::Error>(())
/// ```
///
/// A problem with no completion is not an error: see the [answer](Ranges::answer). A time limit that
/// runs out after the solve is [`Error::Stopped`].
pub fn ranges(
    problem: &Problem,
    moves: Option<&[(u32, u32)]>,
    options: &Options,
) -> Result<Ranges, Error> {
    let started = Instant::now();
    let moves = match moves {
        Some(moves) => allowed(problem, moves)?,
        None => unknown(problem)?,
    };
    options.run_on(problem, |control| {
        let within = Options {
            control: control.clone(),
            time_limit: None,
            threads: None,
            ..options.clone()
        };
        let answer = solve(problem, &within)?;
        let (entries, is_exact) = match answer.outcome() {
            Outcome::Optimal { chain, multipliers } => {
                let presolved = presolve_in_full(problem, control)?;
                find(&presolved, chain, multipliers, &moves, control)?
            }
            _ => (Vec::new(), true),
        };
        Ok(Ranges {
            answer,
            entries,
            is_exact,
            seconds: started.elapsed().as_secs_f64(),
        })
    })
}

fn unknown(problem: &Problem) -> Result<Vec<(u32, u32)>, Error> {
    Ok(match problem.source() {
        Source::Graph(graph) => graph.moves().pairs().collect(),
        Source::Table(table, _) => table.unknown()?.pairs().collect(),
    })
}

fn allowed(problem: &Problem, moves: &[(u32, u32)]) -> Result<Vec<(u32, u32)>, Error> {
    let Some(&(from, to)) = moves.iter().find(|&&(from, to)| !problem.allows(from, to)) else {
        return Ok(moves.to_vec());
    };
    let exist =
        (from as usize) < problem.labels().len() && (to as usize) < problem.destinations().len();
    Err(Error::Usage(if exist {
        let [from, to] = problem.ends(from, to);
        format!("the move from {from:?} to {to:?} is not allowed, so it has no range")
    } else {
        format!("the move ({from}, {to}) names a state that the problem does not have")
    }))
}

/// The ranges of `moves`, and whether they are exact.
fn find(
    presolved: &Presolved,
    chain: &Chain,
    multipliers: &Multipliers,
    moves: &[(u32, u32)],
    control: &Control,
) -> Result<(Vec<Range>, bool), Stop> {
    let places: Vec<_> = moves
        .iter()
        .map(|&(from, to)| presolved.entry_of(from, to))
        .collect();
    let entries: Vec<u32> = places.iter().flatten().copied().collect();
    let found = extremes(presolved, chain, multipliers, &entries, control)?;
    let mut ends = found.ends.iter();
    let range = |(&(from, to), place): (&(u32, u32), Option<u32>)| {
        let value = chain.get(from as usize, to as usize);
        let ends = place.and_then(|_| ends.next());
        let [least, greatest] = match ends.map(|ends| ends.map(|end| end * presolved.scale())) {
            Some([least, greatest]) if found.is_exact || greatest - least > TOLERANCE => {
                [least, greatest]
            }
            _ => [value; 2],
        };
        let within = value.clamp(least, greatest);
        Range {
            from,
            to,
            probability: if (within - value).abs() <= STRAY * value {
                within
            } else {
                value
            },
            least,
            greatest,
        }
    };
    Ok((
        moves.iter().zip(places).map(range).collect(),
        found.is_exact,
    ))
}

/// Starts from an exact solution near the answer.
fn extremes(
    presolved: &Presolved,
    chain: &Chain,
    multipliers: &Multipliers,
    entries: &[u32],
    control: &Control,
) -> Result<exact::Ranges, Stop> {
    let contradicted = || {
        Stop::Stalled(
            "the facts hold to the tolerance, but not exactly, so they have no ranges".into(),
        )
    };
    let Some(constraints) = presolved.constraints() else {
        let transport = presolved
            .transport()
            .expect("a problem has one form or the other");
        let shares = presolved.transport_matrix(chain);
        return match decide(
            transport,
            shares.as_ref().map(|shares| shares.values()),
            control,
        ) {
            Verdict::Feasible(feasible) => {
                exact::of_transport(transport, &feasible, entries, control)
            }
            Verdict::Infeasible(_) => Err(contradicted()),
            Verdict::Stopped(why) => Err(why),
        };
    };
    let shares = presolved.shares_of(chain);
    let hint = Some(Hint {
        shares: &shares,
        law: match multipliers {
            Multipliers::Values { law, .. } => law,
            _ => &[],
        },
        ..Hint::default()
    });
    match decide_constraints(constraints, hint, control) {
        Decision::Feasible(face) => {
            exact::of_constraints(&face.constraints, hint, entries, control)
        }
        Decision::Open(tightened) => exact::of_constraints(&tightened, hint, entries, control),
        Decision::Infeasible(_) => Err(contradicted()),
        Decision::Stopped(why) => Err(why),
    }
}
