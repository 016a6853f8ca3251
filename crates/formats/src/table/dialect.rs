//! Finds how a table separates its cells and marks its comments.

use foldhash::HashSet;

use crate::label::trimmed;

/// The lines looked at to find the separator.
const SAMPLE: usize = 200;
const COMMENT_MARKS: [char; 2] = ['#', '%'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Separator {
    Byte(u8),
    /// Runs of spaces and tabs.
    Spaces,
    /// Each line is one cell.
    None,
}

impl Separator {
    pub fn is_padding(self, c: char) -> bool {
        c == ' ' || c == '\u{feff}' || (c == '\t' && self != Self::Byte(b'\t'))
    }

    /// The length of the unquoted cell that begins `text`.
    pub fn cell_end(self, text: &str) -> usize {
        let ends = |byte: u8| match self {
            _ if byte == b'\n' || byte == b'\r' => true,
            Self::Byte(separator) => byte == separator,
            Self::Spaces => byte == b' ' || byte == b'\t',
            Self::None => false,
        };
        text.bytes().position(ends).unwrap_or(text.len())
    }
}

#[derive(Debug)]
pub(super) struct Dialect {
    pub separator: Separator,
    /// Cells like `#1` that are known as labels, or stand later in some row.
    marked_labels: HashSet<String>,
}

impl Dialect {
    pub fn of(text: &str) -> Self {
        Self::with_separator(text, declared(text).unwrap_or_else(|| likeliest(text)))
    }

    pub fn with_separator(text: &str, separator: Separator) -> Self {
        let mut dialect = Self {
            separator,
            marked_labels: HashSet::default(),
        };
        let lines = text.split(['\n', '\r']).map(trimmed);
        for line in lines.filter(|line| line.contains(COMMENT_MARKS) && !is_remark(line)) {
            let mut rest = &line[separator.cell_end(line)..];
            while let Some(next) = rest.get(1..) {
                let (cell, after) = next.split_at(separator.cell_end(next));
                dialect.note_label(trimmed(cell));
                rest = after;
            }
        }
        dialect
    }

    pub fn note_label(&mut self, label: &str) {
        if label.starts_with(COMMENT_MARKS) && !is_remark(label) {
            self.marked_labels.insert(label.into());
        }
    }

    /// Whether the line that begins `text` is a comment.
    pub fn is_comment(&self, text: &str) -> bool {
        if !text.starts_with(COMMENT_MARKS) {
            return text.starts_with("```") || declared(text).is_some();
        }
        let (first, rest) = text.split_at(self.separator.cell_end(text));
        let heads_row_numbers = first == "#" && rest.starts_with([',', ';']);
        !heads_row_numbers && !self.marked_labels.contains(trimmed(first))
    }
}

/// Whether `line` is a comment whatever the labels are: marks, then a space or nothing.
fn is_remark(line: &str) -> bool {
    let rest = line.trim_start_matches(COMMENT_MARKS);
    rest.len() < line.len() && (rest.is_empty() || rest.starts_with([' ', '\t']))
}

/// The separator of a line such as `sep=;`, which Excel reads.
fn declared(text: &str) -> Option<Separator> {
    match text.strip_prefix("sep=")?.as_bytes() {
        [byte @ (b',' | b';' | b'\t' | b'|'), b'\n' | b'\r', ..] => Some(Separator::Byte(*byte)),
        _ => None,
    }
}

/// The first lines that are neither empty nor comments, with each quoted stretch as one letter.
fn sample(text: &str) -> Vec<String> {
    let (mut lines, mut rest) = (Vec::new(), text);
    while !rest.is_empty() && lines.len() < SAMPLE {
        let mut line = String::new();
        let is_comment = is_remark(rest) || rest.starts_with("```");
        loop {
            let end = rest.find(|c| c == '\n' || c == '\r' || (c == '"' && !is_comment));
            let (plain, after) = rest.split_at(end.unwrap_or(rest.len()));
            line += plain;
            rest = after.get(1..).unwrap_or("");
            if !after.starts_with('"') {
                break;
            }
            if line.is_empty() || line.ends_with([',', ';', '\t', ' ', '"']) {
                rest = rest.split_once('"').map_or(rest, |(_, after)| after);
                line.push('"');
            }
        }
        if !is_comment && !trimmed(&line).is_empty() {
            lines.push(line);
        }
    }
    if !lines.iter().all(|line| line.starts_with(COMMENT_MARKS)) {
        lines.retain(|line| !line.starts_with(COMMENT_MARKS));
    }
    lines
}

/// The separator that most of the later lines hold, since the first ones may be a title.
fn likeliest(text: &str) -> Separator {
    let lines = sample(text);
    let later = &lines[lines.len() / 2..];
    let holds = |line: &&String, separator: char| match separator {
        // A tab after a comma is padding.
        '\t' => (line.match_indices('\t')).any(|(at, _)| !line[..at].ends_with([',', ';'])),
        ' ' => trimmed(line).contains([' ', '\t']),
        _ => line.contains(separator),
    };
    let count = |lines: &[String], separator| lines.iter().filter(|l| holds(l, separator)).count();
    let is_common = |separator| 2 * count(later, separator) >= later.len().max(1);
    let spaced_with_decimal_commas = later.iter().all(|line| {
        let is_number = |word: &str| crate::number::with_decimal_mark(word, ',').is_some();
        let mut words = line.split_ascii_whitespace();
        words.clone().count() >= 3 && words.all(|word| !word.contains(',') || is_number(word))
    });
    let mixes_tabs_and_spaces = later
        .iter()
        .any(|line| holds(&line, ' ') && !holds(&line, '\t'));
    // Of equals the last wins: commas may be decimal marks, and the others seldom stand in a cell.
    let best = [',', ';', '\t']
        .into_iter()
        .filter(|&c| match c {
            ',' if spaced_with_decimal_commas => false,
            '\t' if mixes_tabs_and_spaces => false,
            _ => is_common(c),
        })
        .max_by_key(|&c| (count(later, c), count(&lines, c)));
    match best {
        Some(separator) => Separator::Byte(separator as u8),
        None if is_common(' ') => Separator::Spaces,
        None => Separator::None,
    }
}
