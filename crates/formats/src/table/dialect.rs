//! Finds how a table separates its cells and marks its comments.

use foldhash::HashSet;

use crate::label::trimmed;
use crate::source::line_end;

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
    #[inline]
    pub fn cell_end(self, text: &str) -> usize {
        let ends = match self {
            Self::Byte(separator) => [separator; 2],
            Self::Spaces => [b' ', b'\t'],
            Self::None => [b'\n'; 2],
        };
        let is_end = |byte| byte == ends[0] || byte == ends[1] || byte == b'\n' || byte == b'\r';
        text.bytes().position(is_end).unwrap_or(text.len())
    }
}

#[derive(Debug)]
pub(super) struct Dialect {
    pub separator: Separator,
    /// Whether a quote that begins a cell encloses it. If not, quotes are plain text.
    pub has_quoting: bool,
    /// Cells like `#1` that are known as labels, or stand later in some row.
    marked_labels: HashSet<String>,
}

/// What a line is, to judge by how it begins.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Line {
    Row,
    Comment,
    /// A mark with no space after it, which begins a comment or a label.
    Marked,
}

impl Dialect {
    pub fn of(text: &str) -> Self {
        Self::with_separator(text, declared(text).unwrap_or_else(|| likeliest(text)))
    }

    pub fn with_separator(text: &str, separator: Separator) -> Self {
        let mut dialect = Self {
            separator,
            has_quoting: separator != Separator::Byte(b'\t') || !has_plain_quotes(text),
            marked_labels: HashSet::default(),
        };
        let mut marks = memchr::memchr2_iter(b'#', b'%', text.as_bytes());
        if !marks.any(|at| begins(text, at, &['\n', '\r']) && !is_remark(&text[at..])) {
            return dialect;
        }
        let lines = text.split(['\n', '\r']).map(trimmed);
        for line in lines.filter(|line| line.contains(COMMENT_MARKS) && !is_remark(line)) {
            let (first, mut rest) = line.split_at(separator.cell_end(line));
            while let Some(next) = rest.get(1..) {
                let (cell, after) = next.split_at(separator.cell_end(next));
                // In a row of hashtags the first is one too.
                if dialect.note_label(trimmed(cell).trim_matches('"')) {
                    dialect.note_label(trimmed(first));
                }
                rest = after;
            }
        }
        dialect
    }

    /// Returns whether `label` begins with a comment's mark.
    pub fn note_label(&mut self, label: &str) -> bool {
        let is_marked = label.starts_with(COMMENT_MARKS) && !is_remark(label);
        if is_marked {
            self.marked_labels.insert(label.into());
        }
        is_marked
    }

    /// What the line that begins `text` is.
    #[inline]
    pub fn line(&self, text: &str) -> Line {
        match text.as_bytes().first() {
            Some(b'#' | b'%') => self.marked_line(text),
            Some(b'`') if text.starts_with("```") => Line::Comment,
            Some(b's') if declared(text).is_some() => Line::Comment,
            _ => Line::Row,
        }
    }

    fn marked_line(&self, text: &str) -> Line {
        if is_remark(text) {
            return Line::Comment;
        }
        let (first, rest) = text.split_at(self.separator.cell_end(text));
        let heads_row_numbers = first == "#" && rest.starts_with([',', ';']);
        let is_label = is_url_encoded(first) || self.marked_labels.contains(trimmed(first));
        match heads_row_numbers || is_label {
            true => Line::Row,
            false => Line::Marked,
        }
    }
}

/// Whether only spaces stand between byte `at` and one of `ends`, or the start of the text.
fn begins(text: &str, at: usize, ends: &[char]) -> bool {
    let before = text[..at].trim_end_matches([' ', '\u{feff}']);
    before.is_empty() || before.ends_with(ends)
}

/// Whether the line that begins `text` is a comment whatever the labels are: marks, then a space
/// or nothing.
pub(super) fn is_remark(text: &str) -> bool {
    let rest = text.trim_start_matches(COMMENT_MARKS);
    rest.len() < text.len() && (rest.is_empty() || rest.starts_with([' ', '\n', '\r']))
}

/// Whether `cell` begins like `%C3%89ire` or `%22Heroes%22`, and not like `%date`.
fn is_url_encoded(cell: &str) -> bool {
    let [b'%', high, low, rest @ ..] = cell.as_bytes() else {
        return false;
    };
    let is_upper = !high.is_ascii_lowercase() && !low.is_ascii_lowercase();
    (high.is_ascii_hexdigit() && low.is_ascii_hexdigit())
        && (is_upper || high.is_ascii_digit() || rest.starts_with(b"%"))
}

/// The length of the quoted cell that begins `text`, both quotes included.
pub(super) fn quoted_len(text: &str) -> Option<usize> {
    let mut end = 1;
    loop {
        end += text.as_bytes()[end..]
            .iter()
            .position(|&byte| byte == b'"')?
            + 1;
        if !text[end..].starts_with('"') {
            return Some(end);
        }
        end += 1;
    }
}

/// The length of what Python prints for a tuple or a dict, if that begins `text`. NetworkX writes
/// both without quotes.
pub(super) fn python_len(text: &str) -> Option<usize> {
    /// Keeps a long row of unclosed brackets from taking quadratic time.
    const LONGEST_TUPLE: usize = 256;
    if text.starts_with("{}") || text.starts_with("{'") {
        return Some(trimmed(&text[..line_end(text.as_bytes(), 0)]).len());
    }
    let mut depth = 0;
    let inside = text.strip_prefix('(')?.bytes().take(LONGEST_TUPLE);
    let end = (inside.take_while(|byte| !b"\t\n\r".contains(byte))).position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth < 0
    })?;
    let (tuple, after) = text.split_at(end + 2);
    let is_whole_cell = after.is_empty() || after.starts_with([' ', ',', ';', '\t', '\n', '\r']);
    (is_whole_cell && (tuple.contains(", ") || tuple.ends_with(",)"))).then_some(tuple.len())
}

/// Whether tab-separated text has a quote that no program which quotes cells would write, or two
/// that would make one cell of several rows.
fn has_plain_quotes(text: &str) -> bool {
    const ENDS: [char; 3] = ['\t', '\n', '\r'];
    let is_ours = text.starts_with('\t') || text.starts_with("from\tto\tprobability\n");
    let mut from = 0;
    while let Some(found) = memchr::memchr(b'"', &text.as_bytes()[from..]) {
        let at = from + found;
        let ends_cell = |end: &usize| {
            let after = text[*end..].trim_start_matches(' ');
            let cell = &text[at..*end];
            let spans_rows = cell.contains('\t') && cell.contains(['\n', '\r']) && !is_ours;
            (after.is_empty() || after.starts_with(ENDS)) && !spans_rows
        };
        let end = begins(text, at, &ENDS).then(|| quoted_len(&text[at..]).map(|len| at + len));
        from = match end.flatten().filter(ends_cell) {
            Some(end) => end,
            None if !(text[..at].rsplit(['\n', '\r']).take(1)).any(is_remark) => {
                // Under a header in quotes, such a quote is damage.
                let first_line = &text[..line_end(text.as_bytes(), 0)];
                return !(first_line.split('\t'))
                    .all(|cell| cell.starts_with('"') && quoted_len(cell) == Some(cell.len()));
            }
            None => line_end(text.as_bytes(), at),
        };
    }
    false
}

/// The separator of a line such as `sep=;`, which Excel reads.
fn declared(text: &str) -> Option<Separator> {
    match text.strip_prefix("sep=")?.as_bytes() {
        [byte @ (b',' | b';' | b'\t' | b'|'), b'\n' | b'\r', ..] => Some(Separator::Byte(*byte)),
        _ => None,
    }
}

/// The first lines that are neither empty nor comments, with whatever encloses separators as one
/// letter.
fn sample(text: &str) -> Vec<String> {
    let (mut lines, mut rest) = (Vec::new(), text);
    while lines.len() < SAMPLE {
        rest = rest.trim_start_matches(['\n', '\r']);
        if rest.is_empty() {
            break;
        } else if is_remark(rest) || rest.starts_with("```") {
            rest = &rest[line_end(rest.as_bytes(), 0)..];
            continue;
        }
        let mut line = String::new();
        while let Some(next) = rest.chars().next().filter(|&c| c != '\n' && c != '\r') {
            let enclosed = match next {
                _ if !(line.is_empty() || line.ends_with([',', ';', '\t', ' '])) => None,
                '"' => quoted_len(rest),
                _ => python_len(rest),
            };
            line.push(if enclosed.is_some() { '"' } else { next });
            rest = &rest[enclosed.unwrap_or(next.len_utf8())..];
        }
        if !trimmed(&line).is_empty() {
            lines.push(line);
        }
    }
    let is_marked = |line: &String| line.starts_with(COMMENT_MARKS) && !is_url_encoded(line);
    if !lines.iter().all(is_marked) {
        lines.retain(|line| !is_marked(line));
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
