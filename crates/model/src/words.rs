//! Numbers, names and tables as people read them.

use std::fmt;

use crate::Labels;

/// A number to `digits` significant digits, without trailing zeros.
pub fn rounded(value: f64, digits: usize) -> String {
    let near: f64 = format!("{value:.0$e}", digits - 1).parse().unwrap_or(value);
    if near == 0.0 || (1e-4..1e9).contains(&near.abs()) {
        format!("{}", near + 0.0)
    } else {
        format!("{near:e}")
    }
}

/// A number to six significant digits.
pub fn figure(value: f64) -> String {
    rounded(value, 6)
}

/// An entropy rate, with its units.
pub fn nats(entropy: f64) -> String {
    let bits = figure(entropy / std::f64::consts::LN_2);
    format!("{} nats ({bits} bits) a step", rounded(entropy, 10))
}

/// "1 state" or "2 states".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few `items`, and how many more there are.
pub fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 8;
    let more = items.len().saturating_sub(SHOWN);
    let shown = items.take(SHOWN).collect::<Vec<_>>().join(", ");
    match more {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A share as a percentage, to at most `digits` significant digits.
pub fn percent(share: f64, digits: usize) -> String {
    rounded(100.0 * share, digits) + "%"
}

/// The one of `all` that has this `name`, or a message that lists their names.
pub fn by_name<T: Copy>(
    name: &str,
    all: &[T],
    name_of: fn(T) -> &'static str,
) -> Result<T, String> {
    let found = all.iter().copied().find(|&one| name_of(one) == name);
    found.ok_or_else(|| {
        let names: Vec<_> = all.iter().copied().map(name_of).collect();
        format!("{name:?} is not one of {}", names.join(", "))
    })
}

/// Each (name, value) on a line, with the values aligned.
pub fn write_summary<'a>(
    f: &mut fmt::Formatter<'_>,
    rows: impl IntoIterator<Item = (&'a str, String)>,
) -> fmt::Result {
    let rows = rows.into_iter().map(|(name, value)| [name.into(), value]);
    write_columns(f, &rows.collect::<Vec<_>>())
}

/// Aligned columns, with no line end after the last row.
pub fn write_columns(f: &mut fmt::Formatter<'_>, rows: &[impl AsRef<[String]>]) -> fmt::Result {
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.as_ref().get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let line = |row: &[String]| {
        let cells = row.iter().enumerate();
        let padded: String = cells
            .map(|(column, cell)| format!("{cell:0$}  ", width(column)))
            .collect();
        padded.trim_end().to_owned()
    };
    let lines: Vec<_> = rows.iter().map(|row| line(row.as_ref())).collect();
    f.write_str(&lines.join("\n"))
}

/// Tells the user which `rows`, if any, were taken for rounded in print.
pub(crate) fn warn_of_rescaling(labels: &Labels, rows: &[u32]) {
    if !rows.is_empty() {
        log::warn!(
            "these rows missed 1 by rounding, and were rescaled: {}",
            labels.list(rows)
        );
    }
}
