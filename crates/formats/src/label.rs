//! Labels in and out of tables.
//!
//! Reading drops padding and composes accents. A label that this would change, or that a
//! spreadsheet would run as a formula, is written after an apostrophe and read back as it was.

use std::borrow::Cow;

use maxchain_model::Labels;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::error::shown;
use crate::parse_number;

#[inline]
pub(crate) fn trimmed(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')),
    }
}

/// The whole number that `text` writes as a float, as in `7.0` or `7.000e+00`.
pub(crate) fn float_as_whole(text: &str) -> Option<i64> {
    let value: f64 = text.parse().ok().filter(|_| text.contains('.'))?;
    (value.fract() == 0.0 && value.abs() < 2f64.powi(53)).then_some(value as i64)
}

/// The state that `text` names. Where no label is that very text, `7.0` and `7` find each other,
/// since a column with a missing value is saved as floats.
#[inline]
pub(crate) fn find(labels: &Labels, text: &str) -> Option<u32> {
    let in_another_form = || match float_as_whole(text) {
        Some(whole) => labels.position(&whole.to_string()),
        None => labels.position(&format!("{}.0", text.parse::<i64>().ok()?)),
    };
    (labels.position(text).or_else(in_another_form)).map(|state| state as u32)
}

/// Why `text` finds none of `labels`.
pub(crate) fn no_such_state(labels: &Labels, text: &str) -> String {
    let text = shown(text);
    match labels.len() {
        len @ 1.. if labels.is_counted() => {
            let (first, last) = (labels.get(0), labels.get(len - 1));
            format!("{text} is not a state: they are numbered from {first} to {last}")
        }
        _ => format!("{text} is not a state"),
    }
}

/// `text` with each accented letter as one character.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

fn needs_guard(label: &str) -> bool {
    let bare = label.trim_start_matches('\'');
    // A spreadsheet does not know Fortran's exponents.
    let is_number = || parse_number(label).is_some() && !label.contains(['d', 'D']);
    let formula = bare.starts_with(['=', '+', '-', '@']) && !is_number();
    formula || matches!(bare, "" | "?") || composed(trimmed(bare)) != bare
}

/// The label that a cell's text stands for.
#[inline]
pub(crate) fn from_cell(text: &str) -> Cow<'_, str> {
    match text.strip_prefix('\'') {
        Some(guarded) if needs_guard(guarded) => guarded.into(),
        _ => composed(trimmed(text)),
    }
}

/// `label` as a cell of a table with any separator.
pub(crate) fn to_cell(label: &str) -> Cow<'_, str> {
    quoted_if(
        label,
        label.contains(|c: char| c.is_whitespace() || "\",;#%{".contains(c)),
    )
}

/// `label` alone on a line.
pub(crate) fn to_line(label: &str) -> Cow<'_, str> {
    quoted_if(
        label,
        label.contains(['\n', '\r']) || label.starts_with(['"', '#', '%', '{']),
    )
}

fn quoted_if(label: &str, is_special: bool) -> Cow<'_, str> {
    let guard = if needs_guard(label) { "'" } else { "" };
    if is_special || !guard.is_empty() || label.starts_with("sep=") || label.starts_with("```") {
        format!("\"{guard}{}\"", label.replace('"', "\"\"")).into()
    } else {
        label.into()
    }
}

/// Whether a label is a spreadsheet's name for a row or column of sums.
pub(crate) fn is_total(label: &str) -> bool {
    let name = label.trim_end_matches(':').to_lowercase();
    ["total", "totals", "grand total", "sum", "row sum"].contains(&&*name)
}
