//! The states of paths that come with no template.

use std::path::Path;

use foldhash::HashMap;
use maxchain_model::Labels;

use super::panel::{names_column, names_one_time, names_steps, names_subjects};
use crate::Result;
use crate::columns::{Columns, names_index, where_named};
use crate::label::{composed, float_as_whole};
use crate::settings::COLUMNS;
use crate::source::Source;
use crate::table::{Row, Table, counts_up, is_unknown};

/// The labels that some files of paths use, for [`read_paths`](super::read_paths).
#[derive(Clone, Debug, Default)]
pub struct PathStates(Vec<String>);

impl PathStates {
    /// Adds those of one file.
    pub fn read(&mut self, path: &Path, columns: Option<&Columns>) -> Result<()> {
        self.add(&Source::read(path)?, columns)
    }

    /// Adds those of `text` that messages call `name`.
    pub fn parse(&mut self, name: &str, text: &str, columns: Option<&Columns>) -> Result<()> {
        self.add(&Source::of_text(Path::new(name), text), columns)
    }

    /// The labels so far: numbers in rising order, and then the others by their text.
    pub fn into_labels(mut self) -> Labels {
        let number = |label: &str| label.parse().unwrap_or(f64::INFINITY);
        self.0
            .sort_by(|a, b| number(a).total_cmp(&number(b)).then(a.cmp(b)));
        self.0.dedup();
        Labels::named(self.0).expect("no label is left twice")
    }

    /// With no labels to go by, any text may be a state. So a layout is taken only from a header,
    /// or where the states of one row and column are seen again in others.
    fn add(&mut self, source: &Source, columns: Option<&Columns>) -> Result<()> {
        let table = Table::new(source)?;
        let head = table.head()?;
        let (start, steps) =
            layout(&head, columns).map_err(|cause| table.error(head[0].line, cause))?;
        let Some(first) = head.get(start) else {
            return Err(table.error(None, "there is no step under the header"));
        };
        // For each label, where it was first seen, and whether it is in another [row, column] too.
        let mut seen = HashMap::<String, ([usize; 2], [bool; 2])>::default();
        let (mut narrowest, mut widest, mut rows) = (usize::MAX, 0, 0);
        table.for_each_row(first, |row| {
            (narrowest, widest) = (narrowest.min(row.width()), widest.max(row.width()));
            rows += 1;
            for column in steps.start..steps.end.min(row.width()) {
                let text = row.get(column);
                if text.is_empty() || text == "None" || is_unknown(text) {
                    continue;
                }
                let (label, place) = (row.label(column), [row.line, column]);
                let whole = float_as_whole(&label).map(|whole| whole.to_string());
                let label = whole.map_or_else(|| composed(&label), Into::into);
                match seen.get_mut(label.as_ref()) {
                    Some((at, recurs)) => {
                        *recurs = [0, 1].map(|way| recurs[way] || at[way] != place[way])
                    }
                    None => drop(seen.insert(label.into_owned(), (place, [false; 2]))),
                }
            }
            Ok(())
        })?;
        table.forget_notes();
        let is_apart = |way: usize, at: usize| {
            let mut own = seen.values().filter(|found| found.0[way] == at).peekable();
            own.peek().is_some() && own.all(|found| !found.1[way])
        };
        let has_columns = columns.is_none() && widest > 1 && rows > 1;
        let doubt = match start {
            0 if rows > 1 && is_apart(0, first.line) => format!(
                "this row may be a header, since nothing in it comes again; head a column of steps \"state\", or name it with {COLUMNS}"
            ),
            0 if has_columns && narrowest == widest && is_apart(1, 0) => format!(
                "each row may be a path, or begin with a subject or a time; for a panel give {COLUMNS}, and for paths head the columns t1,t2,…"
            ),
            0 if has_columns && narrowest == 1 && table.is_spaced() => {
                "a line may be one label with spaces in it, or a path; put quotes round each label"
                    .into()
            }
            _ => {
                self.0.extend(seen.into_keys());
                return Ok(());
            }
        };
        Err(table.error(first.line, doubt))
    }
}

/// The place of the first row of steps, and the columns that hold them. An error is a cause.
fn layout(
    head: &[Row],
    columns: Option<&Columns>,
) -> std::result::Result<(usize, std::ops::Range<usize>), String> {
    let is_header = |row: &Row| match columns.filter(|columns| columns.has_names()) {
        Some(columns) => columns.find(&row.texts()).is_ok(),
        None => row.texts().into_iter().any(names_steps),
    };
    let header = head.iter().position(is_header).unwrap_or(0);
    let names = head[header].texts();
    let prefix =
        usize::from(names.len() > 1 && (names_index(names[0]) || names_subjects(names[0])));
    // A state may have the name of a column, but then it comes again.
    let recurs = |name: &str| {
        head[header + 1..]
            .iter()
            .any(|row| row.texts().contains(&name))
    };
    let is_name = |name: &str| names_column(name) && !recurs(name);
    let has_names = names.iter().any(|name| is_name(name));
    let is_time =
        |name: &&str| names_one_time(name) && !recurs(name) && name.parse::<i64>().is_err();
    let one = |column: usize| column..column + 1;
    if let Some(columns) = columns {
        let state = *columns.find(&names)?.last().expect("some column is picked");
        return Ok(match columns.has_names() || has_names {
            true => (header + 1, one(state)),
            false => (0, one(state)),
        });
    }
    let is_numbered = names[0].is_empty() && counts_up(&names[1..]);
    match where_named(&names, |name| names_steps(name) && is_name(name))[..] {
        _ if names.len() > prefix + 1 && (is_numbered || names[prefix..].iter().all(is_time)) => {
            Ok((header + 1, prefix..usize::MAX))
        }
        [state] => Ok((header + 1, one(state))),
        // One column beside its row numbers, as pandas and R save it.
        [] if names.len() == 2 && names[0].is_empty() => Ok((1, one(1))),
        [] if !has_names => Ok((0, 0..usize::MAX)),
        _ => Err(format!(
            "it is not clear which column holds the states; give {COLUMNS} [SUBJECT,[TIME,]]STATE, or head it \"state\""
        )),
    }
}
