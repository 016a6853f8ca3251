//! Labels in and out of tables.
//!
//! Reading drops padding and composes accents. A label that this would change, or that a
//! spreadsheet would run as a formula, is written after an apostrophe and read back as it was.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::parse_number;

pub(crate) fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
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
    let formula = bare.starts_with(['=', '+', '-', '@']) && parse_number(label).is_none();
    formula || matches!(bare, "" | "?") || composed(trimmed(bare)) != bare
}

/// The label that a cell's text stands for.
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
        label.contains(['\n', '\r']) || label.starts_with(['"', '#', '%']),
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
