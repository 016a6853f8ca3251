//! Panels: one step a row, with its subject and its time.

use foldhash::{HashMap, HashSet};

use super::{ObservedPath, Reader, Runs};
use crate::Result;
use crate::columns::{Columns, is_named, listed, names_index, where_named};
use crate::error::shown;
use crate::settings::COLUMNS;
use crate::table::{Top, counts_up, is_number};

const SUBJECTS: &str = "id subject patient ptnum person pid individual participant unit user customer \
                        visitor session sequence seq trajectory track trip run replicate chain case";
const TIMES: &str =
    "time t step timestep period wave year month week day date datetime timestamp order position";

pub(super) fn names_steps(name: &str) -> bool {
    is_named(
        name,
        "state path observed observation status node label vertex zone station stateid nodeid",
    )
}

pub(super) fn names_subjects(name: &str) -> bool {
    let name = name.to_lowercase();
    let stem = name
        .strip_suffix("id")
        .is_some_and(|stem| is_named(stem, SUBJECTS) || is_named(stem, "path"));
    stem || is_named(&name, SUBJECTS)
}

fn names_times(name: &str) -> bool {
    is_named(name, TIMES)
}

pub(super) fn names_column(name: &str) -> bool {
    names_steps(name) || names_subjects(name) || names_times(name)
}

/// Whether a column holds every path's step at one time, like `3`, `t3` or R's `V3`.
pub(super) fn names_one_time(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.len() < name.len()
        && (matches!(stem, "" | "V" | "X") || names_times(stem) || is_named(stem, "state"))
}

struct Places {
    subject: Option<usize>,
    time: Option<usize>,
    state: usize,
}

/// One row of a panel.
struct Visit {
    time: Time,
    line: usize,
    step: Option<u32>,
}

#[derive(PartialEq, PartialOrd)]
enum Time {
    Number(f64),
    /// In ISO 8601, which sorts as text.
    Date(Box<str>),
    /// Anything else. The rows are then in the order of time.
    Unsorted,
}

impl Time {
    fn of(text: &str) -> Self {
        match (text.parse::<f64>(), text.as_bytes()) {
            (Ok(time), _) if time.is_finite() => Self::Number(time),
            (
                _,
                [b'1' | b'2', _, _, _, b'-', _, _]
                | [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, ..],
            ) => Self::Date(text.into()),
            _ => Self::Unsorted,
        }
    }
}

impl Reader<'_> {
    pub(super) fn panel(&self, top: &Top, columns: Option<&Columns>) -> Result<Vec<ObservedPath>> {
        let table = self.table;
        let picked = columns
            .map(|columns| columns.find(&top.names()))
            .transpose();
        let Places {
            subject,
            time,
            state,
        } = match picked
            .map_err(|cause| table.error(top.line(), cause))?
            .as_deref()
        {
            Some(&[subject, time, state]) => Places {
                subject: Some(subject),
                time: Some(time),
                state,
            },
            Some(&[subject, state]) => Places {
                subject: Some(subject),
                time: None,
                state,
            },
            Some(&[state]) => Places {
                subject: None,
                time: None,
                state,
            },
            _ => self.places(top)?,
        };
        let (mut runs, mut subjects) = (Runs::default(), Vec::<Vec<Visit>>::new());
        let mut numbers = HashMap::<Box<str>, usize>::default();
        // With no subjects, an empty line sets two paths apart where the time starts again.
        let mut last_time = String::new();
        table.for_each_row(&top.rows[0], |row| {
            table.check_width(row, top.width())?;
            let step = self.checked_step(row, state)?;
            if subject.is_none() && time.is_none() {
                runs.push(row, step);
                return Ok(());
            }
            if let Some(column) = subject
                .into_iter()
                .chain(time)
                .find(|&at| row.get(at).is_empty())
            {
                let column = listed(&top.names(), [column]);
                return Err(table.error(row.line, format!("column {column} is empty")));
            }
            let text = time.map_or("", |column| row.get(column));
            let number = match subject.map(|column| row.get(column)) {
                Some(name) => numbers.get(name).copied().unwrap_or_else(|| {
                    numbers.insert(name.into(), subjects.len());
                    subjects.len()
                }),
                None if row.follows_gap && Time::of(text) <= Time::of(&last_time) => subjects.len(),
                None => subjects.len().saturating_sub(1),
            };
            text.clone_into(&mut last_time);
            subjects.resize_with(subjects.len().max(number + 1), Vec::new);
            let (time, line) = (Time::of(text), row.line);
            subjects[number].push(Visit { time, line, step });
            Ok(())
        })?;
        if subjects.is_empty() {
            return Ok(runs.into_paths(table));
        }
        let in_order = listed(&[], subject.into_iter().chain([state])).replace(' ', "");
        self.sort_by_time(&mut subjects).map_err(|(line, cause)| {
            let advice =
                format!("to take the rows as steps in their order, give {COLUMNS} {in_order}");
            table.error(line, format!("{cause}; {advice}"))
        })?;
        let steps = |visits: Vec<Visit>| visits.into_iter().map(|visit| visit.step).collect();
        Ok(subjects.into_iter().map(steps).collect())
    }

    /// Puts each subject's visits in order. Times that are numbers must be evenly spaced, since a
    /// chain's step has one length. An error is a line and a cause.
    fn sort_by_time(
        &self,
        subjects: &mut [Vec<Visit>],
    ) -> std::result::Result<(), (usize, String)> {
        let kind = |visit: &Visit| std::mem::discriminant(&visit.time);
        if let Some(odd) = subjects
            .iter()
            .flatten()
            .find(|visit| kind(visit) != kind(&subjects[0][0]))
        {
            return Err((odd.line, "this time is not written as the first is".into()));
        } else if subjects[0][0].time == Time::Unsorted {
            return Ok(());
        }
        for visits in subjects.iter_mut() {
            visits.sort_by(|a, b| a.time.partial_cmp(&b.time).expect("no time is NaN"));
        }
        let pairs = || subjects.iter().flat_map(|visits| visits.windows(2));
        if let Some(pair) = pairs().find(|pair| pair[0].time == pair[1].time) {
            let cause = format!(
                "line {} has the same time; if they are two paths, add a column \"subject\"",
                pair[0].line
            );
            return Err((pair[1].line, cause));
        }
        let gaps = pairs().filter_map(|pair| match (&pair[0].time, &pair[1].time) {
            (Time::Number(before), Time::Number(after)) => Some((pair[1].line, after - before)),
            _ => None,
        });
        let least = gaps.clone().map(|gap| gap.1).fold(f64::INFINITY, f64::min);
        match gaps.clone().find(|gap| gap.1 > 1.5 * least) {
            None => Ok(()),
            Some((line, gap)) => Err((
                line,
                format!(
                    "the time moves on by {gap} here, but by {least} elsewhere; add a row with ? for each step that was not seen"
                ),
            )),
        }
    }

    /// The columns that the header names, or that their content leaves in no doubt.
    fn places(&self, top: &Top) -> Result<Places> {
        let names = top.names();
        let refuse = |cause: String| {
            let advice = "or head the columns \"subject\", \"time\" and \"state\"";
            self.table.error(
                top.line(),
                format!("{cause}; give {COLUMNS} [SUBJECT,[TIME,]]STATE, {advice}"),
            )
        };
        let only = |places: Vec<usize>, what: &str| match places[..] {
            [] | [_] => Ok(places.first().copied()),
            _ => Err(refuse(format!(
                "several columns may hold the {what}: {}",
                listed(&names, places)
            ))),
        };
        let is_index = |at: usize| top.header.is_some() && names_index(names[at]);
        let mut states = where_named(&names, |name| is_named(name, "state"));
        if states.is_empty() {
            states = (0..names.len())
                .filter(|&at| self.holds_steps(top, at))
                .collect();
            states.retain(|&at| {
                !is_index(at) && !names_subjects(names[at]) && !names_times(names[at])
            });
        }
        if states.iter().any(|&at| names_steps(names[at])) {
            states.retain(|&at| names_steps(names[at]));
        }
        let Some(state) = only(states, "states")? else {
            let last = top.rows[0].get(top.rows[0].width().saturating_sub(1));
            let cause = format!(
                "no column holds states: {} is neither a state nor ?",
                shown(last)
            );
            return Err(self.table.error(top.rows[0].line, cause));
        };
        let mut subjects = where_named(&names, names_subjects);
        // An id that never comes twice numbers the rows.
        subjects.retain(|&at| at != state && self.repeats(top, at));
        let subject = only(subjects, "subjects")?;
        let time = only(where_named(&names, names_times), "times")?;
        if subject.is_none() {
            let is_other = |&at: &usize| at != state && Some(at) != time;
            let may_be_subject = |&at: &usize| {
                let first = top.rows[0].get(at);
                let is_measure = top
                    .column(at)
                    .any(|text| is_number(text) && text.contains(['.', ',']));
                !is_measure
                    && self.repeats(top, at)
                    && self
                        .table
                        .rows()
                        .flatten()
                        .any(|row| row.line > top.rows[0].line && row.get(at) != first)
            };
            if let Some(other) = (0..names.len()).filter(is_other).find(may_be_subject) {
                return Err(refuse(format!(
                    "column {} may tell paths apart",
                    listed(&names, [other])
                )));
            }
        }
        Ok(Places {
            subject,
            time,
            state,
        })
    }

    /// Whether some text comes twice in a column.
    pub(super) fn repeats(&self, top: &Top, column: usize) -> bool {
        let cells = || {
            let rows = self
                .table
                .rows()
                .flatten()
                .filter(|row| row.line >= top.rows[0].line);
            rows.map(|row| row.get(column).to_owned())
        };
        let mut seen = HashSet::default();
        !counts_up(cells()) && cells().any(|text| !text.is_empty() && !seen.insert(text))
    }
}
