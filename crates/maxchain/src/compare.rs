//! Every method on one problem.

use maxchain_maxent::Sample;
use maxchain_model::Chain;
use maxchain_numerics::Stop;
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::{Answer, Error, Method, Options, Outcome, Problem, Report, Status, solve};

/// Two optimal chains disagree if an entry differs by this many of the looser one's tolerance.
const AGREEMENT_FACTOR: f64 = 1000.0;

/// What [`compare`] found. It serialises as the object that `compare --json` prints.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// Each method that started, as it was asked for, and its answer.
    pub runs: Vec<(Method, Answer)>,
    /// Each method that cannot cope with the problem's size, and why.
    pub skipped: Vec<(Method, String)>,
    /// The greatest difference in one entry between two optimal chains, if there is such a chain.
    pub greatest_difference: Option<f64>,
    /// The verdict of the methods that finished; `Stopped` if none did, or if two disagree.
    pub status: Status,
    /// Why the status is `Stopped`, if it is.
    pub reason: Option<String>,
}

/// Solves `problem` by each of [`Options::methods`], or by every method that applies.
pub fn compare(problem: &Problem, options: &Options) -> Result<Comparison, Error> {
    let (mut runs, mut skipped) = (Vec::new(), Vec::new());
    let mut interruption = None;
    let is_asked = |method: &Method| options.methods.is_empty() || options.methods.contains(method);
    for method in Method::ALL.into_iter().filter(is_asked) {
        let options = Options {
            method,
            ..options.clone()
        };
        let answer = match solve(problem, &options) {
            Err(Error::Inapplicable(_)) if options.methods.is_empty() => continue,
            other => other?,
        };
        match answer.outcome {
            Outcome::Stopped {
                why: Stop::TooLarge(why),
                ..
            } => skipped.push((method, why)),
            _ => runs.push((method, answer)),
        }
        interruption = options.control.check().err();
        if interruption.is_some() {
            break;
        }
    }
    let (greatest_difference, verdict) = judge(&runs);
    let verdict = interruption.map_or(verdict, |why| Err(why.to_string()));
    Ok(Comparison {
        runs,
        skipped,
        greatest_difference,
        status: *verdict.as_ref().unwrap_or(&Status::Stopped),
        reason: verdict.err(),
    })
}

/// The greatest difference, and the common verdict or why there is none.
fn judge(runs: &[(Method, Answer)]) -> (Option<f64>, Result<Status, String>) {
    let is_finished = |(_, answer): &&(Method, Answer)| answer.status() != Status::Stopped;
    let finished: Vec<_> = runs.iter().filter(is_finished).collect();
    let Some((_, first)) = finished.first() else {
        return (None, Err("no method finished".into()));
    };
    let (mut greatest, mut verdict) = (first.chain().map(|_| 0.0), Ok(first.status()));
    for (index, (one, a)) in finished.iter().enumerate() {
        for (other, b) in &finished[..index] {
            if let (Some(left), Some(right)) = (a.chain(), b.chain()) {
                let found = difference(left, right);
                greatest = Some(found.max(greatest.unwrap_or(0.0)));
                let tolerances = [a, b].map(|answer| answer.report.tolerance.unwrap_or(0.0));
                if found > AGREEMENT_FACTOR * tolerances[0].max(tolerances[1]) {
                    verdict = Err(format!("{other} and {one} differ by {found:.1e}"));
                }
            } else if a.status() != b.status() {
                verdict = Err(format!("{other} and {one} reach different verdicts"));
            }
        }
    }
    (greatest, verdict)
}

/// The greatest difference in one entry. A rank-one term that both share is not written out.
fn difference(a: &Chain, b: &Chain) -> f64 {
    let share_a_term = a.rank_one() == b.rank_one();
    let over_entries_of = |chain: &Chain| {
        let of_row = |from: usize| {
            let at = |(to, _)| (a.get(from, to) - b.get(from, to)).abs();
            if share_a_term {
                chain.sparse_part().row(from).map(at).fold(0.0, f64::max)
            } else {
                chain.row(from).map(at).fold(0.0, f64::max)
            }
        };
        (0..chain.states()).map(of_row).fold(0.0, f64::max)
    };
    over_entries_of(a).max(over_entries_of(b))
}

impl Serialize for Comparison {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Run<'a> {
            asked: Method,
            #[serde(flatten)]
            report: &'a Report,
            history: &'a [Sample],
        }
        #[derive(Serialize)]
        struct Skipped<'a> {
            method: Method,
            reason: &'a str,
        }
        let runs = self.runs.iter().map(|(asked, answer)| Run {
            asked: *asked,
            report: &answer.report,
            history: &answer.history,
        });
        let skipped = self.skipped.iter().map(|(method, reason)| Skipped {
            method: *method,
            reason,
        });
        let mut object = serializer.serialize_struct("Comparison", 5)?;
        object.serialize_field("status", &self.status)?;
        object.serialize_field("reason", &self.reason)?;
        object.serialize_field("greatest_difference", &self.greatest_difference)?;
        object.serialize_field("runs", &runs.collect::<Vec<_>>())?;
        object.serialize_field("skipped", &skipped.collect::<Vec<_>>())?;
        object.end()
    }
}
