//! Edge lists: one move a row.

use maxchain_model::Labels;

use crate::Result;
use crate::error::shown;
use crate::label::is_total;
use crate::matrix_market::{Entries, Entry};
use crate::number::Value;
use crate::table::{Row, Table, column_name, is_number, is_unknown, names_values};

pub(crate) type Names = indexmap::IndexSet<Box<str>, foldhash::fast::RandomState>;

/// The usual names of the two columns, once words like "node" and "id" are taken out.
const FROM: &str = "from source src origin orig tail start init u current parent sender 1 row";
const TO: &str = "to target tgt dst dest destination head end term v next child receiver recipient \
                  2 col column";

/// The moves of an edge list, between states numbered as they first appear.
pub(crate) struct EdgeList<V> {
    pub names: Names,
    /// The line on which each state first appears.
    pub lines: Vec<usize>,
    pub moves: Vec<Entry<V>>,
    /// The column of departures, without immediate repeats.
    departures: Vec<u32>,
}

struct Layout<'a> {
    /// The number of rows above the moves.
    start: usize,
    header: Option<Row<'a>>,
    ends: [usize; 2],
    values: Option<usize>,
}

/// The columns that `row` names as the two ends of a move.
fn named_ends(row: &Row) -> Option<[usize; 2]> {
    let find = |known: &str| {
        row.filled().find(|&column| {
            let full = column_name(row.get(column));
            let fillers = [
                "node", "state", "vertex", "name", "label", "zone", "station", "id",
            ];
            let name = (fillers.iter()).fold(full.clone(), |name, word| name.replace(word, ""));
            // "node1" is a column's name, but "1" and "state1" are states.
            let is_state = name.parse::<u8>().is_ok() && !full.starts_with(['n', 'v']);
            !is_state && known.split(' ').any(|known| known == name)
        })
    };
    Some([find(FROM)?, find(TO)?])
}

/// The line of a header that shows a table to be an edge list, and not a square of states.
pub(crate) fn header_line(table: &Table) -> Result<Option<usize>> {
    let head = table.head()?;
    let is_header = |row: &&Row| {
        let is_state = |&end: &usize| {
            head.iter()
                .any(|other| other.line > row.line && other.get(0) == row.get(end))
        };
        is_ours(row) || named_ends(row).is_some_and(|ends| !ends.iter().any(is_state))
    };
    Ok(head.iter().find(is_header).map(|row| row.line))
}

fn is_ours(header: &Row) -> bool {
    (0..4)
        .map(|column| header.get(column))
        .eq(["from", "to", "probability", ""])
}

/// Whether the rows are as many as the columns and hold numbers, labels apart.
fn looks_like_matrix(table: &Table, rows: &[Row]) -> bool {
    let (first, last) = (&rows[0], &rows[rows.len() - 1]);
    let is_entry = |text: &str| is_number(text) || is_unknown(text);
    let holds_entries = |from: usize| {
        (rows[1..].iter()).all(|row| (from..last.width()).all(|at| is_entry(row.get(at))))
    };
    if rows.len() < 2 || last.width() < 2 || !holds_entries(1) {
        return false;
    }
    let count = table.rows().flatten().filter(|row| row.line >= first.line);
    let (count, width) = (count.take(last.width() + 2).count(), last.width());
    let is_labelled =
        (rows[1..].iter()).all(|row| first.filled().any(|at| first.get(at) == row.get(0)));
    let ends = || rows.iter().flat_map(|row| [row.get(0), row.get(1)]);
    let has_fractions = ends().any(|text| is_entry(text) && text.parse::<u64>().is_err());
    match width {
        // Rows 0,1 and 1,0 are the same graph either way.
        2 if count == 2 => {
            holds_entries(0)
                && (has_fractions || ends().all(|text| text == "0" || text == "1"))
                && ends().ne(["0", "1", "1", "0"])
        }
        _ if count == width => is_labelled || holds_entries(0) || first.get(0).is_empty(),
        _ if count == width + 1 => {
            holds_entries(0)
                && (width > 3 || has_fractions || (width == 3 && !is_number(first.get(0))))
        }
        _ => count + 1 == width && width > 3,
    }
}

/// Whether `text` names a state in some row below `line`.
fn recurs(table: &Table, text: &str, line: usize, ends: [usize; 2]) -> bool {
    let mut below = table.rows().flatten().filter(|row| row.line > line);
    below.any(|row| ends.iter().any(|&end| row.get(end) == text))
}

impl<'a> Layout<'a> {
    fn new(table: &'a Table, has_header: Option<bool>, needs_values: bool) -> Result<Self> {
        let head = table.head()?;
        let named = (head.iter().enumerate())
            .filter(|_| has_header != Some(false))
            .filter_map(|(at, row)| Some((at, named_ends(row)?)))
            .take(1)
            // In a list without a header, a move from "start" to "end" is only a move.
            .find(|&(at, ends)| {
                let is_state = |&end: &usize| {
                    let above = head[..at]
                        .iter()
                        .any(|row| row.get(1 - end.min(1)) == head[at].get(end));
                    above || recurs(table, head[at].get(end), head[at].line, ends)
                };

                has_header.is_some() || is_ours(&head[at]) || !ends.iter().any(is_state)
            });
        let (top, ends, is_header) = match named {
            Some((at, ends)) => (at, ends, true),
            None => {
                let Some(at) = head.iter().position(|row| row.filled().count() > 1) else {
                    let cause = "an edge list needs two columns, separated by a comma, a semicolon, a tab or spaces";
                    return Err(table.error(head[0].line, cause));
                };
                for row in &head[..at] {
                    let word = row.get(0).split([' ', '\t', ',', ';']).next().unwrap_or("");
                    if recurs(table, word, row.line, [0, 1]) {
                        return Err(
                            table.error(row.line, "this row has one cell, but a move has two")
                        );
                    }
                }
                let is_header =
                    has_header.map_or_else(|| Self::infer_header(table, &head[at..]), Ok)?;
                // pandas writes its index under an empty name.
                let first = usize::from(is_header && head[at].get(0).is_empty());
                (at, [first, first + 1], is_header)
            }
        };
        table.skip_titles(&head[..top]);
        let header = is_header.then(|| head[top].clone());
        let third = ends[0].max(ends[1]) + 1;
        let values = match &header {
            None => Some(third),
            Some(header) => {
                let mut others = header.filled().filter(|column| !ends.contains(column));
                (others
                    .clone()
                    .find(|&column| names_values(header.get(column))))
                .or(others.clone().find(|&column| column == third))
                .or(others
                    .next()
                    .filter(|_| needs_values && others.next().is_none()))
            }
        };
        Ok(Self {
            start: top
                + if is_header {
                    table.header_rows(&head[top..], &ends)
                } else {
                    0
                },
            header,
            ends,
            values,
        })
    }

    /// Whether the first of `rows`, which has no usual column names, is a header all the same.
    fn infer_header(table: &Table, rows: &[Row]) -> Result<bool> {
        let first = &rows[0];
        if looks_like_matrix(table, rows) {
            let cause = "this looks like a matrix, not an edge list: read it with --adjacency, \
                         or say that each row is a move with --header no";
            return Err(table.error(first.line, cause));
        }
        let is_state =
            |end| is_number(first.get(end)) || recurs(table, first.get(end), first.line, [0, 1]);
        if rows.len() == 1 || first.get(0) == first.get(1) || is_state(0) || is_state(1) {
            return Ok(false);
        }
        let [from, to] = [0, 1].map(|end| shown(first.get(end)));
        let heads_numbers = |column: usize| {
            !is_number(first.get(column)) && rows[1..].iter().all(|row| is_number(row.get(column)))
        };
        if first.filled().any(heads_numbers) {
            table.warn(
                first.line,
                format!("read as a header, with moves from {from} to {to}"),
            );
            Ok(true)
        } else if is_number(first.get(2)) {
            Ok(false)
        } else {
            let cause = format!(
                "{from} and {to} may be column names or states; \
                 name the columns \"from\" and \"to\", or give --header yes or --header no"
            );
            Err(table.error(first.line, cause))
        }
    }
}

impl<V: Value> EdgeList<V> {
    /// Each move must have a value if `V` keeps it; otherwise only a value of 0 matters.
    pub fn read(table: &Table, has_header: Option<bool>) -> Result<Self> {
        let layout = Layout::new(table, has_header, V::KEEPS_VALUE)?;
        let mut list = Self {
            names: Names::default(),
            lines: Vec::new(),
            moves: Vec::new(),
            departures: Vec::new(),
        };
        let one = V::one();
        let mut shape = layout.header.as_ref().map(|header| 0..=header.cells.len());
        let mut zeros = 0;
        for row in table.rows().skip(layout.start) {
            let mut row = row?;
            if table.is_spaced() && row.get(2).starts_with('{') {
                row.cells.truncate(2); // NetworkX's attributes
            }
            let mut ends = layout
                .ends
                .iter()
                .map(|&end| row.get(end))
                .filter(|end| !end.is_empty());
            if ends.next().is_some_and(is_total) && ends.next().is_none() {
                table.warn(row.line, "the row of sums is skipped");
                continue;
            }
            let shape = shape.get_or_insert(row.width()..=row.cells.len());
            table.check_width(&row, *shape.end())?;
            if row.cells.len() < *shape.start() {
                let cause = format!(
                    "this row has {} cells, but the first has {}",
                    row.cells.len(),
                    shape.start()
                );
                return Err(table.error(row.line, cause));
            }
            let from = list.state(&table.label(&row, layout.ends[0])?, row.line);
            let to = list.state(&table.label(&row, layout.ends[1])?, row.line);
            if list.departures.last() != Some(&from) {
                list.departures.push(from);
            }
            let text = layout.values.map_or("", |column| row.get(column));
            let value = match text {
                "" if !V::KEEPS_VALUE => one.clone(),
                "" => return Err(table.error(row.line, "the move has no value in a third column")),
                _ => match table.amount(text) {
                    Ok(value) => value,
                    Err(_) if !V::KEEPS_VALUE => one.clone(),
                    Err(cause) => return Err(table.error(row.line, cause)),
                },
            };
            match value.is_zero() {
                true => zeros += 1,
                false => list.moves.push((from, to, value)),
            }
        }
        if list.names.is_empty() {
            return Err(table.error(None, "there are no moves below the header"));
        }
        let name = (layout.header.as_ref().zip(layout.values)).map_or("", |(row, at)| row.get(at));
        if zeros > 0 && !names_values(name) {
            let column = layout.values.unwrap_or(0) + 1;
            table.warn(
                None,
                format!("{zeros} rows with 0 in column {column} are not moves"),
            );
        }
        list.warn_of_twins(table);
        Ok(list)
    }

    fn state(&mut self, name: &str, line: usize) -> u32 {
        self.names.get_index_of(name).unwrap_or_else(|| {
            self.lines.push(line);
            self.names.insert_full(name.into()).0
        }) as u32
    }

    /// A slip in typing, or a column of floats beside one of integers, makes two states of one.
    fn warn_of_twins(&self, table: &Table) {
        let mut by_lower_case = foldhash::HashMap::default();
        for (name, &line) in self.names.iter().zip(&self.lines) {
            let bare = name.strip_suffix(".0").or(name.strip_suffix('.'));
            // Short labels, such as the genotypes Aa and AA, often differ by case alone.
            let is_word = name.len() > 3 && name.contains(char::is_alphabetic);
            let alike = is_word
                .then(|| by_lower_case.insert(name.to_lowercase(), name))
                .flatten();
            if let Some(twin) = alike.or(bare.and_then(|bare| self.names.get(bare))) {
                let (name, twin) = (shown(name), shown(twin));
                return table.warn(line, format!("{name} and {twin} are read as two states"));
            }
        }
    }

    /// The labels in the order of their first rows, which is how a chain is written, and the moves.
    pub fn into_chain(mut self) -> (Labels, Entries<V>) {
        let states = 0..self.names.len() as u32;
        let order: indexmap::IndexSet<u32, foldhash::fast::RandomState> =
            std::mem::take(&mut self.departures)
                .into_iter()
                .chain(states.clone())
                .collect();
        let new: Vec<u32> = states
            .filter_map(|state| order.get_index_of(&state))
            .map(|rank| rank as u32)
            .collect();
        let (labels, mut entries) = self.into_matrix();
        entries.renumber(&new, new.len());
        (labels.select(&Vec::from_iter(order)), entries)
    }

    /// The labels in order of first appearance, and the moves.
    pub fn into_matrix(self) -> (Labels, Entries<V>) {
        let (rows, cols) = (self.names.len(), self.names.len());
        let labels = Labels::named(self.names).expect("the names differ");
        let pieces = vec![self.moves];
        (labels, Entries { rows, cols, pieces })
    }
}
