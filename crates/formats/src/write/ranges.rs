//! The ranges of entries, one move a row.

use std::io::{self, Write};

use maxchain_model::Labels;

use super::{cells, push_number, write_rows};

/// One entry of a completed chain, and how far the facts let it vary.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The state that the move leaves.
    pub from: u32,
    /// The state that it enters.
    pub to: u32,
    /// Its value in the answer.
    pub probability: f64,
    /// Its least value in any completion.
    pub least: f64,
    /// Its greatest.
    pub greatest: f64,
}

/// Writes `from,to,probability,least,greatest` rows. `labels` are those of the rows and the columns.
pub fn write_ranges(
    out: &mut dyn Write,
    labels: [&Labels; 2],
    ranges: &[Range],
    separator: u8,
) -> io::Result<()> {
    let header = ["from", "to", "probability", "least", "greatest"];
    writeln!(out, "{}", header.join(&char::from(separator).to_string()))?;
    let [from, to] = labels.map(cells);
    write_rows(out, ranges.len(), 3 * ranges.len(), |row, text| {
        let range = ranges[row];
        text.extend_from_slice(from[range.from as usize].as_bytes());
        text.push(separator);
        text.extend_from_slice(to[range.to as usize].as_bytes());
        for value in [range.probability, range.least, range.greatest] {
            text.push(separator);
            push_number(text, value);
        }
        text.push(b'\n');
    })
}
