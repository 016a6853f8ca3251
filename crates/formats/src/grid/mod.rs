//! Tables that hold a matrix, with or without labels.

mod rectangle;
mod square;

use maxchain_model::{Labels, limits};

use crate::Result;
use crate::edge_list::Names;
use crate::error::shown;
use crate::label::is_total;
use crate::matrix_market::Entries;
use crate::number::Value;
use crate::table::{Row, Table, is_entry, truth_value};

/// Where a table keeps its states and entries.
pub(crate) struct Grid<'a> {
    table: &'a Table<'a>,
    /// The states of the rows. The last few may have no row in the file.
    pub rows: Labels,
    pub columns: Labels,
    /// The line of each row.
    pub lines: Vec<usize>,
    /// The state and the place of each column that the file has.
    places: Vec<(usize, usize)>,
    width: usize,
    first_row: Row<'a>,
}

/// Whether `text` could be an entry of a matrix.
fn is_cell(text: &str) -> bool {
    is_entry(text) || truth_value(text).is_some_and(|_| text.len() > 3)
}

fn has_entries(row: &Row) -> bool {
    row.filled().any(|column| is_cell(row.get(column)))
}

/// A table's first rows, without its titles, and its size.
struct Outline<'a> {
    head: Vec<Row<'a>>,
    count: usize,
    width: usize,
}

impl<'a> Outline<'a> {
    fn of(table: &'a Table) -> Result<Self> {
        let mut head = table.head()?;
        let width = (head[head.len() / 2..].iter().map(Row::width).max()).unwrap_or(0);
        let is_title = |pair: &[Row]| {
            let has_words = pair[0].filled().any(|at| !is_cell(pair[0].get(at)));
            let is_short = has_words && pair[0].filled().count() + 1 < width;
            let is_heading = |row: &Row| row.filled().count() + 1 >= width && !has_entries(row);
            is_short || is_heading(&pair[1]) || (!has_entries(&pair[0]) && !has_entries(&pair[1]))
        };
        // A row of units under the header must not turn the header into a title.
        let names_rows = |row: &Row| {
            let last = head[head.len() - 1].get(0).to_lowercase();
            !is_cell(&last) && (row.filled()).any(|at| at > 0 && row.get(at).to_lowercase() == last)
        };
        let start = (head.iter().position(names_rows))
            .unwrap_or_else(|| head.windows(2).take_while(|pair| is_title(pair)).count());
        table.skip_titles(&head[..start]);
        head.drain(..start);
        let count = table.count_rows() - start;
        limits::check("cells", count.saturating_mul(width), limits::DENSE_ENTRIES)
            .map_err(|error| table.error(None, error))?;
        Ok(Self { head, count, width })
    }

    /// Takes out the header, and any row of units below it.
    fn take_header(&mut self, table: &Table) -> Result<Row<'a>> {
        let header = self.head.remove(0);
        self.count -= 1;
        if let [units, _, ..] = &self.head[..]
            && units.get(0).is_empty()
            && !has_entries(units)
        {
            table.warn(self.head.remove(0).line, "this row is skipped as units");
            self.count -= 1;
        }
        match self.head.is_empty() {
            true => Err(table.error(header.line, "there are no rows below the header")),
            false => Ok(header),
        }
    }
}

impl<'a> Grid<'a> {
    /// The grid's rows, labelled from `label_column` or by number, and as yet no columns.
    fn of_rows(
        table: &'a Table,
        outline: &Outline<'a>,
        label_column: Option<usize>,
    ) -> Result<Self> {
        let (mut names, mut lines) = (Names::default(), Vec::new());
        let first_row = outline.head[0].clone();
        table.visit_rows(&first_row, |row| {
            if let Some(column) = label_column {
                let name = table.label(row, column)?;
                if !names.insert(name.as_ref().into()) {
                    let cause = format!("the state {} has a second row", shown(&name));
                    return Err(table.error(row.line, cause));
                }
            }
            lines.push(row.line);
            Ok(())
        })?;
        Ok(Self {
            table,
            rows: match label_column {
                Some(_) => Labels::named(names).expect("the names differ"),
                None => Labels::counted(1, lines.len()),
            },
            columns: Labels::counted(1, 0),
            lines,
            places: Vec::new(),
            width: outline.width,
            first_row,
        })
    }

    /// Whether some state has no column in the file.
    pub fn lacks_columns(&self) -> bool {
        self.places.len() < self.columns.len()
    }

    /// Whether the last row is named as one of sums.
    fn ends_in_total(&self) -> bool {
        self.lines.len() > 1 && names_sums(&self.rows.get(self.lines.len() - 1))
    }

    fn drop_last_row(&mut self) {
        self.table
            .warn(self.lines.pop(), "the row of sums is skipped");
        self.rows = (self.rows).select(&Vec::from_iter(0..self.lines.len() as u32));
    }

    /// Gives `read` the row, column and text of each entry, row by row. Its error is a cause.
    pub fn for_each_cell(
        &self,
        mut read: impl FnMut(usize, usize, &str) -> std::result::Result<(), String>,
    ) -> Result<()> {
        let mut rows = 0..self.lines.len();
        self.table.visit_rows(&self.first_row, |row| {
            let Some(from) = rows.next() else {
                return Ok(());
            };
            self.table.check_width(row, self.width)?;
            self.places.iter().try_for_each(|&(to, place)| {
                read(from, to, row.get(place)).map_err(|cause| {
                    let (from, to) = (shown(&self.rows.get(from)), shown(&self.columns.get(to)));
                    (self.table).error(row.line, format!("row {from}, column {to}: {cause}"))
                })
            })
        })
    }

    /// The line of the row that a fault of the whole matrix names.
    pub fn line_of(&self, error: &maxchain_model::Error) -> Option<usize> {
        use maxchain_model::Error::{BadProbability, RowSum};
        let (RowSum { state, .. } | BadProbability { from: state, .. }) = error else {
            return None;
        };
        self.lines.get(self.rows.position(state)?).copied()
    }

    /// The entries of a table in which every cell is a number.
    pub fn entries<V: Value>(&self) -> Result<Entries<V>> {
        let mut entries = Vec::new();
        self.for_each_cell(|from, to, text| {
            let value: V = match text {
                "0" | "0.0" => return Ok(()),
                _ => self.table.amount(truth_value(text).unwrap_or(text))?,
            };
            entries.extend((!value.is_zero()).then_some((from as u32, to as u32, value)));
            Ok(())
        })?;
        Ok(Entries {
            rows: self.rows.len(),
            cols: self.columns.len(),
            pieces: vec![entries],
        })
    }
}

/// Whether a row or a column is named as one of sums, by a spreadsheet or by pandas.
fn names_sums(label: &str) -> bool {
    is_total(label) || label == "All"
}
