//! Observed paths: one label a line, and `?` for a step that was not seen.

use std::io::{self, Write};
use std::path::Path;

use maxchain_model::Labels;

use crate::Result;
use crate::error::shown;
use crate::label::to_line;
use crate::source::Source;
use crate::table::{Row, Table, column_name, is_unknown, names_states};

/// Writes one step a line; `None` is a step that was not seen.
pub fn write_path(
    out: &mut dyn Write,
    labels: &Labels,
    steps: impl IntoIterator<Item = Option<usize>>,
) -> io::Result<()> {
    let lines: Vec<_> = labels
        .iter()
        .map(|label| format!("{}\n", to_line(&label)))
        .collect();
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    for step in steps {
        out.write_all(step.map_or("?\n", |state| &lines[state]).as_bytes())?;
    }
    out.flush()
}

/// Reads one path over the states of `labels`: a column of a table, or a single row.
pub fn read_path(path: &Path, labels: &Labels) -> Result<Vec<Option<u32>>> {
    let source = Source::read(path)?;
    let step = |row: &Row, column: usize| match labels.position(&row.label(column)) {
        Some(state) if row.get(column) != "?" => Some(Some(state as u32)),
        _ => is_unknown(row.get(column)).then_some(None),
    };
    let holds_steps = |rows: &[Row], column| {
        2 * rows
            .iter()
            .filter(|row| step(row, column).is_some())
            .count()
            >= rows.len()
    };
    // A label may hold a separator, so whole lines are tried first.
    let mut table = Table::of_lines(&source)?.knowing(labels);
    if !table
        .head()
        .is_ok_and(|head| holds_steps(&head[head.len() / 2..], 0))
    {
        table = Table::new(&source)?.knowing(labels);
    }
    let checked = |row: &Row, column| {
        step(row, column).ok_or_else(|| {
            let cause = format!("{} is neither a state nor ?", shown(row.get(column)));
            table.error(row.line, cause)
        })
    };
    let head = table.head()?;
    if let [row] = &head[..] {
        return (0..row.width())
            .map(|column| checked(row, column))
            .collect();
    }

    let later = &head[head.len() / 2..];
    let width = later.iter().map(|row| row.cells.len()).max().unwrap_or(1);
    let mut columns: Vec<_> = (0..width)
        .filter(|&column| holds_steps(later, column))
        .collect();
    let is_heading =
        |text: &str| names_states(text) || ["path", "observed"].contains(&&*column_name(text));
    if let Some(&named) = columns
        .iter()
        .find(|&&column| is_heading(head[0].get(column)))
    {
        columns = vec![named];
    }
    if columns.len() > 1 {
        let cause = "several columns hold states; give each path a file of its own, or head the right column \"state\"";
        return Err(table.error(later[0].line, cause));
    }
    let column = columns.first().copied().unwrap_or(0);
    let start = (head.iter().position(|row| step(row, column).is_some())).unwrap_or(0);
    let has_header = start > 0 && is_heading(head[start - 1].get(column));
    table.skip_titles(&head[..start - usize::from(has_header)]);
    let steps = table.rows().skip(start).map(|row| {
        let row = row?;
        table.check_width(&row, width)?;
        checked(&row, column)
    });
    steps.collect()
}
