//! Which row of an edge list is its header, and which columns hold what.

use foldhash::HashSet;

use super::Choices;
use crate::columns::{
    Columns, Values, are_foremost_ends, is_named, listed, named_ends, names_index,
};
use crate::error::shown;
use crate::label::float_as_whole;
use crate::number::all_digits;
use crate::settings::{ADJACENCY, COLUMNS, HEADER, NO_HEADER};
use crate::table::{Row, Table, Top, counts_up, is_entry, is_number, truth_value};
use crate::{Error, Result};

pub(super) struct Layout<'a> {
    pub top: Top<'a>,
    pub ends: [usize; 2],
    pub values: Values,
    /// The key of the value, if the last column holds NetworkX's attributes.
    pub attribute: Option<String>,
    /// For each end, whether its whole numbers were saved as floats.
    pub are_floats: [bool; 2],
}

/// The line of a header that shows a table to be an edge list, and not a square of states.
pub(crate) fn header_line(table: &Table) -> Result<Option<usize>> {
    let head = table.head()?;
    let is_header = |row: &&Row| {
        // In a square, the name of each column but the first is also that of a row.
        let names_row = |&end: &usize| {
            (head.iter()).any(|other| other.line > row.line && other.get(0) == row.get(end))
        };
        // R's names for the columns of a matrix, V1 and V2, are also those for an edge list's ends.
        let ends = named_ends(&row.texts()).ok().flatten();
        let ends = ends.filter(|ends| !is_named(row.get(ends[0]), "v1"));
        let has_entry = row.filled().any(|at| is_number(row.get(at)));
        is_ours(row) || ends.is_some_and(|ends| !has_entry && !ends.iter().any(names_row))
    };
    Ok(head.iter().find(is_header).map(|row| row.line))
}

fn is_ours(header: &Row) -> bool {
    header.texts() == ["from", "to", "probability"]
}

/// Finds the layout from the first rows, and from the rest where those leave a doubt.
struct Finder<'t, 'c> {
    table: &'t Table<'t>,
    choices: &'c Choices<'c>,
    head: Vec<Row<'t>>,
}

impl<'a> Layout<'a> {
    pub fn new(table: &'a Table, choices: &Choices, needs_values: bool) -> Result<Self> {
        let head = table.head()?;
        let ends_in_dict = |row: &Row| {
            let last = row.cells.last().filter(|cell| !cell.quoted);
            last.is_some_and(|cell| cell.raw == "{}" || cell.raw.starts_with("{'"))
        };
        if head.iter().all(ends_in_dict) {
            return Self::of_networkx(table.top(head, 0, false)?, table, choices);
        }
        let finder = Finder {
            table,
            choices,
            head,
        };
        let (at, is_header) = finder.start()?;
        let top = table.top(finder.head.clone(), at, is_header)?;
        let mut names = top.names();
        let refuse = |cause| table.error(top.line(), cause);
        let doubt = |cause| refuse(choices.settle(cause, format!("{COLUMNS} FROM,TO[,VALUE]")));
        let picked = match choices.columns {
            Some(columns) => {
                names.resize(names.len().max(top.rows[0].cells.len()), "");
                Some(columns.find(&names).map_err(refuse)?)
            }
            None => None,
        };
        let ends = match picked.as_deref() {
            Some(&[from, to, ..]) => [from, to],
            Some(_) => {
                return Err(refuse(format!(
                    "an edge list needs {COLUMNS} FROM,TO[,VALUE]"
                )));
            }
            None => match named_ends(&names).map_err(doubt)? {
                Some(ends) => ends,
                None => finder.unnamed_ends(&top)?,
            },
        };
        let has_numbers = |column| {
            (top.column(column)).any(|text| is_number(text) || truth_value(text).is_some())
        };
        let values = match picked {
            Some(picked) if picked.len() > 2 || !needs_values => Values {
                column: picked.get(2).copied(),
                rivals: Vec::new(),
            },
            _ => Values::choose(&names, ends, has_numbers, needs_values).map_err(doubt)?,
        };
        if choices.columns.is_none() && top.width() < top.rows[0].width() && top.rows.len() > 1 {
            let is_short = top.rows.iter().all(|row| row.width() == top.width() + 1);
            if is_short && counts_up(top.column(0)) {
                let cause = "the header is one cell short, so the first column may number the rows";
                return Err(refuse(
                    choices.settle(cause, format!("{COLUMNS} 2,3 or {COLUMNS} 1,2")),
                ));
            }
        }
        // A column with a missing value is saved as floats, and NumPy saves all columns so.
        let is_float = |end| top.column(end).all(|text| float_as_whole(text).is_some());
        let are_floats = [ends, [ends[1], ends[0]]].map(|[end, other]| {
            let is_whole = top.column(other).all(all_digits);
            is_float(end)
                && (is_whole || top.column(end).all(|text| text.contains("000e+")))
                && !top.header.as_ref().is_some_and(is_ours)
        });
        Ok(Self {
            top,
            ends,
            values,
            attribute: None,
            are_floats,
        })
    }

    /// Rows like `a b {'weight': 2}`, which have no header.
    fn of_networkx(top: Top<'a>, table: &Table, choices: &Choices) -> Result<Self> {
        if top.width() != 3 {
            let cause =
                "a label holds the separator; in NetworkX, write the file with delimiter=\"\\t\"";
            return Err(table.error(top.line(), cause));
        }
        let ends = match choices
            .columns
            .map(|columns| columns.first(2).find(&["", ""]))
        {
            None => [0, 1],
            Some(Ok(ends)) if ends.len() == 2 => [ends[0], ends[1]],
            Some(_) => {
                return Err(table.error(None, format!("here the form is {COLUMNS} 1,2,ATTRIBUTE")));
            }
        };
        let (column, key) = match choices.columns.map(Columns::picks) {
            Some([_, _]) => (None, "weight"),
            Some([_, _, key]) if key != "3" => (Some(2), &**key),
            _ => (Some(2), "weight"),
        };
        Ok(Self {
            top,
            ends,
            values: Values {
                column,
                rivals: Vec::new(),
            },
            attribute: Some(key.into()),
            are_floats: [false; 2],
        })
    }
}

impl Finder<'_, '_> {
    /// The first row that is no title, and whether it is a header.
    fn start(&self) -> Result<(usize, bool)> {
        let Self { table, head, .. } = self;
        let told = self.choices.header;
        if let Some(columns) = self.choices.columns.filter(|columns| columns.has_names()) {
            if told == Some(false) {
                return Err(
                    table.error(None, format!("with {NO_HEADER}, give {COLUMNS} by number"))
                );
            }
            let named = head
                .iter()
                .position(|row| columns.find(&row.texts()).is_ok());
            return Ok((named.map_or_else(|| self.first_wide(), Ok)?, true));
        }
        let named = (head.iter().enumerate()).find_map(|(at, row)| {
            let has_entry = row.filled().any(|column| is_number(row.get(column)));
            let ends = named_ends(&row.texts()).transpose()?;
            (told != Some(false) && (at == 0 || !has_entry)).then_some((at, ends.ok()))
        });
        if let Some((at, ends)) = named
            && ends.map_or(Ok(true), |ends| self.is_named_header(at, ends))?
        {
            return Ok((at, true));
        }
        let at = self.first_wide()?;
        Ok((at, told.map_or_else(|| self.is_unnamed_header(at), Ok)?))
    }

    /// The first row with two cells. Those above it are titles, unless they begin with a state.
    fn first_wide(&self) -> Result<usize> {
        let Self { table, head, .. } = self;
        let Some(at) = head.iter().position(|row| row.filled().count() > 1) else {
            let cause = "an edge list needs two columns, separated by a comma, a semicolon, a tab or spaces";
            return Err(table.error(head[0].line, cause));
        };
        for row in &head[..at] {
            let word = row.get(0).split([' ', '\t', ',', ';']).next().unwrap_or("");
            if self.recurs(&[word], row, [0, 1]) {
                return Err(table.error(row.line, "this row has one cell, but a move has two"));
            }
        }
        Ok(at)
    }

    /// Whether one of `texts` names a state below `row`, other than in a copy of that row.
    fn recurs(&self, texts: &[&str], row: &Row, ends: [usize; 2]) -> bool {
        self.table.any_row(texts, |other| {
            other.line > row.line
                && ends.iter().any(|&end| texts.contains(&other.get(end)))
                && other.texts() != row.texts()
        })
    }

    /// Whether row `at` has a word over a column of numbers.
    fn heads_numbers(&self, at: usize) -> bool {
        let (row, below) = (&self.head[at], &self.head[at + 1..]);
        let is_entry = |text: &str| is_entry(text) || truth_value(text).is_some();
        let is_headed = |column| {
            let mut cells = below
                .iter()
                .map(|row| row.get(column))
                .filter(|text| !text.is_empty());
            !is_entry(row.get(column)) && cells.clone().next().is_some() && cells.all(is_entry)
        };
        row.filled().any(is_headed)
    }

    fn header_or_move(&self, at: usize, ends: [usize; 2]) -> Error {
        let [from, to] = ends.map(|end| shown(self.head[at].get(end)));
        let cause = format!("{from} and {to} may be column names or states");
        let cause = self
            .choices
            .settle(cause, format!("{HEADER} or {NO_HEADER}"));
        self.table.error(self.head[at].line, cause)
    }

    /// Whether row `at`, which has usual names at its `ends`, is a header. In a list without one, a
    /// move from "start" to "end" is only a move.
    fn is_named_header(&self, at: usize, ends: [usize; 2]) -> Result<bool> {
        let row = &self.head[at];
        let names = ends.map(|end| row.get(end));
        if self.choices.header.is_some() || is_ours(row) {
            return Ok(true);
        }
        let is_like_move = |above: &Row| {
            let is_linked = |end| names.contains(&above.get(end));
            above.width() == row.width()
                && (ends.into_iter().any(is_linked)
                    || self.recurs(&[above.get(ends[0])], row, ends))
        };
        let is_foremost = are_foremost_ends(names[0], names[1]);
        let has_value = row.filled().any(|column| is_number(row.get(column)));
        if self.head[..at].iter().any(is_like_move) {
            return match is_foremost {
                true => Err(self.header_or_move(at, ends)),
                false => Ok(false),
            };
        }
        let is_sure = !has_value && (self.heads_numbers(at) || row.get(0).is_empty());
        match (!is_sure && self.recurs(&names, row, ends), has_value) {
            (false, false) => Ok(true),
            // pandas heads a column of tallies with a 0.
            (false, true) if is_foremost || row.get(row.width() - 1) == "0" => Ok(true),
            (false, true) => Err(self.header_or_move(at, ends)),
            (true, false) if is_foremost => Err(self.header_or_move(at, ends)),
            (true, _) => Ok(false),
        }
    }

    /// Whether row `at`, which has no usual column names, is a header all the same.
    fn is_unnamed_header(&self, at: usize) -> Result<bool> {
        let Self { table, head, .. } = self;
        let (row, below) = (&head[at], &head[at + 1..]);
        let picked = (self.choices.columns).and_then(|columns| columns.find(&row.texts()).ok());
        let ends = match picked.as_deref() {
            Some(&[from, to, ..]) => [from, to],
            _ => [0, 1],
        };
        let has_corner = row.get(0).is_empty();
        if picked.is_none() && self.choices.may_be_matrix && looks_like_matrix(table, &head[at..]) {
            let is_header = has_corner || self.heads_numbers(at);
            let cause = format!(
                "this looks like a matrix, not an edge list: read it with {ADJACENCY}, \
                 or say that each row is a move with {}",
                if is_header { HEADER } else { NO_HEADER }
            );
            return Err(table.error(row.line, cause));
        }
        if below.is_empty() {
            return Ok(false);
        } else if has_corner || table.lacks_corner(row, below) {
            return Ok(true);
        }
        let names = ends.map(|end| row.get(end));
        if row.get(0) == "0" && counts_up(row.texts()) {
            // pandas numbers the columns of a frame that has no names.
            let is_word = |other: &Row| ends.iter().all(|&end| !is_number(other.get(end)));
            return match self.recurs(&["0"], row, ends) {
                false if below.iter().all(is_word) => Ok(true),
                true if row.width() == 2 => Ok(false),
                _ if table.is_spaced() => Ok(false),
                _ => Err(self.header_or_move(at, ends)),
            };
        }
        let has_value = row.filled().any(|column| is_number(row.get(column)));
        let may_be_names = !names.into_iter().any(is_number)
            && (row.get(row.width() - 1) == "0" || self.heads_numbers(at));
        if has_value && may_be_names && !self.recurs(&names, row, ends) {
            Err(self.header_or_move(at, ends))
        } else if has_value || names[0] == names[1] {
            Ok(false)
        } else if self.heads_numbers(at) {
            let is_value = |column| !ends.contains(&column) && is_number(below[0].get(column));
            Ok(row.filled().any(is_value) || !self.recurs(&names, row, ends))
        } else if self.recurs(&names, row, ends) {
            Ok(false)
        } else {
            Err(self.header_or_move(at, ends))
        }
    }

    /// The first two columns, after any row labels, unless something speaks for others.
    fn unnamed_ends(&self, top: &Top) -> Result<[usize; 2]> {
        let has_index = top.header.is_some() && names_index(top.name(0)) && top.width() > 2;
        let first = usize::from(has_index);
        let (ends, third) = ([first, first + 1], first + 2);
        let has_words = top.width() > 2
            && top
                .column(third)
                .any(|text| !(text.is_empty() || is_entry(text) || truth_value(text).is_some()));
        let doubt = if top.width() < 2 {
            Some(("the header has one cell", format!("{NO_HEADER}")))
        } else if is_named(top.name(first), "to target dst dest destination")
            || is_named(top.name(first + 1), "from source src origin")
        {
            Some((
                "the moves may run from the second column to the first",
                format!("{COLUMNS} FROM,TO"),
            ))
        } else if !has_index && self.numbers_rows(top) {
            Some((
                "the first column may only number the rows",
                format!("{COLUMNS} 2,3 or {COLUMNS} 1,2"),
            ))
        } else if top.header.is_none() && self.table.is_spaced() && has_words {
            Some((
                "a label may hold a space, and should then be in quotes",
                format!("{COLUMNS} 1,2"),
            ))
        } else {
            None
        };
        if let Some((cause, option)) = doubt {
            return Err(self
                .table
                .error(top.line(), self.choices.settle(cause, option)));
        }
        if top.header.is_some() && self.choices.header.is_none() {
            let [from, to] = ends.map(|end| listed(&top.names(), [end]));
            let note = format!("read as a header, with moves from column {from} to column {to}");
            self.table.warn(top.line(), note);
        }
        Ok(ends)
    }

    /// Whether the first column counts the rows, and the next two would make a graph as well.
    fn numbers_rows(&self, top: &Top) -> bool {
        if top.width() < 3 || top.rows.len() < 3 || !counts_up(top.column(0)) {
            return false;
        }
        let rows = || (self.table.rows().flatten()).filter(|row| row.line >= top.rows[0].line);
        let cells = |column| rows().map(move |row| row.get(column).to_owned());
        let [first, second, third] = [0, 1, 2].map(|at| cells(at).collect::<HashSet<_>>());
        counts_up(cells(0))
            && first != second
            && third.len() > 1
            && 2 * third.intersection(&second).count() >= third.len()
    }
}

/// Whether the rows are as many as the columns and hold numbers, labels apart.
fn looks_like_matrix(table: &Table, rows: &[Row]) -> bool {
    let (first, last) = (&rows[0], &rows[rows.len() - 1]);
    let is_entry = |text: &str| is_entry(text) || truth_value(text).is_some();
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
    let is_whole = |text: &str| all_digits(text) || float_as_whole(text).is_some();
    let has_fractions = ends().any(|text| is_entry(text) && !is_whole(text));
    let is_bit = |text: &str| matches!(text.parse(), Ok(0.0 | 1.0));
    match width {
        // Rows 0,1 and 1,0 are the same graph either way.
        2 if count == 2 => {
            holds_entries(0)
                && (has_fractions || ends().all(is_bit))
                && ends().ne(["0", "1", "1", "0"])
        }
        _ if count == width => is_labelled || holds_entries(0) || first.get(0).is_empty(),
        _ if count == width + 1 => {
            let is_headed = !is_number(first.get(0)) || counts_up(first.texts());
            holds_entries(0)
                && !first.get(0).is_empty()
                && (width > 3 || has_fractions || (width == 3 && is_headed))
        }
        _ => count + 1 == width && width > 3,
    }
}
