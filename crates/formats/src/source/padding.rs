//! Leaves long runs of empty rows, comments and spaces out of memory, and keeps count of their lines.

use super::{line_end, line_ends};

/// A file's first bytes are kept as they are.
const UNTOUCHED: usize = 1 << 20;
/// A shorter run of padding is kept, so that none inside a quoted label is taken for it.
const SHORTEST_RUN: usize = 256;

/// Where lines were left out.
#[derive(Default)]
pub(super) struct Cuts {
    /// A line of the text that was kept, and how many were left out above it in all.
    cuts: Vec<(usize, usize)>,
    /// An offset in that text, and the line ends before it.
    counted: (usize, usize),
}

impl Cuts {
    /// How many lines were left out above `line` of the text that was kept.
    #[inline]
    pub fn lines_above(&self, line: usize) -> usize {
        let above = self.cuts.partition_point(|cut| cut.0 <= line);
        above.checked_sub(1).map_or(0, |last| self.cuts[last].1)
    }

    /// Takes the padding out of the block of `text` from `start` on, if there seems to be much.
    pub fn shorten(&mut self, text: &mut Vec<u8>, start: usize) {
        if start < UNTOUCHED {
            return;
        }
        // In JSON a line with only a comma is not an empty row.
        let is_json = text[..UNTOUCHED].trim_ascii_start().starts_with(b"{");
        let blanks: &[u8] = if is_json { b"\n\r \t" } else { b"\n\r \t,;" };
        let block = &text[start..];
        let is_padded = |at: usize| {
            let next_line = line_end(block, at);
            spaces_len(&block[at..]).max(padding_len(&block[next_line..], blanks))
                >= SHORTEST_RUN / 2
        };
        if !(0..4).any(|quarter| is_padded(quarter * block.len() / 4)) {
            return;
        }
        let block = text.split_off(start);
        let mut rest = &block[..];
        while !rest.is_empty() {
            let (line, after) = rest.split_at(line_end(rest, 0));
            push_line(text, line);
            let (run, after) = after.split_at(padding_len(after, blanks));
            self.push_run(text, run);
            rest = after;
        }
    }

    /// Adds `run`, which begins and ends with a line end. A long one keeps only its ends.
    fn push_run(&mut self, text: &mut Vec<u8>, run: &[u8]) {
        if run.len() < SHORTEST_RUN {
            return text.extend_from_slice(run);
        }
        // Its first line stays, since an empty line sets paths apart and a comment does not.
        let after_end = |from: usize| {
            let at = line_end(run, from);
            (at + 1 + usize::from(run[at..].starts_with(b"\r\n"))).min(run.len())
        };
        let (head, rest) = run.split_at(after_end(after_end(0)));
        let (middle, tail) = rest.split_at(rest.len() - usize::from(rest.ends_with(b"\r")));
        push_line(text, head);
        let (offset, lines) = self.counted;
        self.counted = (text.len(), lines + line_ends(&text[offset..]));
        let above = self.cuts.last().map_or(0, |cut| cut.1);
        self.cuts
            .push((self.counted.1 + 1, above + line_ends(middle)));
        // This may be half of a CR LF that the next block ends.
        text.extend_from_slice(tail);
    }
}

fn spaces_len(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| byte == b' ').count()
}

/// Adds `line`, with one space for each long run of them.
fn push_line(text: &mut Vec<u8>, mut line: &[u8]) {
    while line.len() >= SHORTEST_RUN
        && let Some(at) = memchr::memmem::find(line, &[b' '; SHORTEST_RUN])
    {
        text.extend_from_slice(&line[..=at]);
        line = &line[at + spaces_len(&line[at..])..];
    }
    text.extend_from_slice(line);
}

/// The length of the line end that begins `text`, and of the whole lines after it that are
/// comments or hold only `blanks`.
fn padding_len(text: &[u8], blanks: &[u8]) -> usize {
    let mut at = 0;
    loop {
        while text[at..].starts_with(&[b'\n'; 32]) {
            at += 32;
        }
        at += text[at..]
            .iter()
            .take_while(|byte| blanks.contains(byte))
            .count();
        let line = memchr::memrchr2(b'\n', b'\r', &text[..at]).map_or(0, |end| end + 1);
        match text[line..] {
            [b'#' | b'%', b' ' | b'\n' | b'\r', ..] if at < text.len() => at = line_end(text, at),
            _ => return line,
        }
    }
}
