//! Square tables: one row and one column for each state, with or without labels.

use maxchain_model::{Labels, limits};

use crate::Result;
use crate::error::shown;
use crate::label::is_total;
use crate::matrix_market::Entries;
use crate::number::Value;
use crate::table::{Row, Table, is_number, is_unknown};

/// Where a table keeps its states and entries.
pub(crate) struct Square<'a> {
    table: &'a Table<'a>,
    pub labels: Labels,
    /// The line of each state's row.
    pub lines: Vec<usize>,
    /// The column of each state.
    columns: Vec<usize>,
    width: usize,
}

fn is_entry(text: &str) -> bool {
    is_number(text) || is_unknown(text)
}

fn has_entries(row: &Row) -> bool {
    row.filled().any(|column| is_entry(row.get(column)))
}

impl<'a> Square<'a> {
    pub fn new(table: &'a Table) -> Result<Self> {
        let head = table.head()?;
        let width = (head[head.len() / 2..].iter().map(Row::width).max()).unwrap_or(0);
        let is_title = |pair: &[Row]| {
            let has_words = pair[0].filled().any(|at| !is_entry(pair[0].get(at)));
            let is_short = has_words && pair[0].filled().count() + 1 < width;
            let is_heading = |row: &Row| row.filled().count() + 1 >= width && !has_entries(row);
            is_short || is_heading(&pair[1]) || (!has_entries(&pair[0]) && !has_entries(&pair[1]))
        };
        // A row of units under the header must not turn the header into a title.
        let names_rows = |row: &Row| {
            let last = head[head.len() - 1].get(0).to_lowercase();
            !is_entry(&last)
                && row
                    .filled()
                    .any(|at| at > 0 && row.get(at).to_lowercase() == last)
        };
        let start = (head.iter().position(names_rows))
            .unwrap_or_else(|| head.windows(2).take_while(|pair| is_title(pair)).count());
        table.skip_titles(&head[..start]);

        let first = &head[start];
        let count = table.rows().count() - start;
        limits::check("cells", count.saturating_mul(width), limits::DENSE_ENTRIES)
            .map_err(|error| table.error(None, error))?;
        let is_whole = |column| first.get(column).bytes().all(|byte| byte.is_ascii_digit());
        let is_header = !has_entries(first)
            || first.get(0).is_empty()
            || (count >= width && first.filled().any(|column| !is_entry(first.get(column))))
            || (count == width + 1 && first.filled().all(is_whole))
            || (count == width && first.width() + 1 == width);
        let above = if is_header {
            table.header_rows(&head[start..], &[0])
        } else {
            0
        };
        let Some(top) = head.get(start + above) else {
            return Err(table.error(first.line, "there are no rows below the header"));
        };
        let mut square = Self {
            table,
            labels: Labels::counted(1, 0),
            lines: Vec::new(),
            columns: Vec::new(),
            width,
        };
        if is_header {
            square.read_labels(first, top, count - above)?;
        } else {
            let is_labelled = !is_entry(top.get(0));
            square.read_rows(top, is_labelled.then_some(0))?;
            square.columns = (usize::from(is_labelled)..width).collect();
        }
        match (square.lines.len(), square.columns.len()) {
            (rows, cols) if rows == cols => Ok(square),
            (rows, cols) => Err(table.error(None, maxchain_model::Error::NotSquare { rows, cols })),
        }
    }

    /// Finds the rows from `top` down, and labels them from `label_column` or by number.
    fn read_rows(&mut self, top: &Row, label_column: Option<usize>) -> Result<()> {
        let mut names = indexmap::IndexSet::<String, foldhash::fast::RandomState>::default();
        for row in self.table.rows() {
            let row = row?;
            if row.line < top.line {
                continue;
            }
            if let Some(column) = label_column {
                let name = self.table.label(&row, column)?;
                if !names.insert(name.to_string()) {
                    let cause = format!("the state {} has a second row", shown(&name));
                    return Err(self.table.error(row.line, cause));
                }
            }
            self.lines.push(row.line);
        }
        self.labels = match label_column {
            Some(_) => Labels::named(names).expect("the names differ"),
            None => Labels::counted(1, self.lines.len()),
        };
        Ok(())
    }

    /// Matches the columns of `header` to the `count` rows from `top` down.
    fn read_labels(&mut self, header: &Row, top: &Row, count: usize) -> Result<()> {
        let table = self.table;
        let heads = |column: usize| {
            let name = top.get(column).to_lowercase();
            header
                .filled()
                .any(|at| header.get(at).to_lowercase() == name)
        };
        let mut texts = top.filled().filter(|&column| !is_entry(top.get(column)));
        let has_numbered_rows =
            header.get(0).is_empty() || (count < self.width && (heads(0) || top.get(0).is_empty()));
        let label_column = (texts.clone().find(|&column| heads(column)))
            .or((has_numbered_rows || texts.next() == Some(0)).then_some(0));
        // R, and tables laid out with spaces, have no cell above the row labels.
        let shift = usize::from(
            label_column == Some(0) && !header.get(0).is_empty() && header.width() < self.width,
        );
        self.width = header.width().max(label_column.map_or(0, |at| at + 1)) + shift;
        self.read_rows(top, label_column)?;
        let headed = header
            .filled()
            .filter(|at| Some(at + shift) != label_column);
        if label_column.is_none() {
            self.columns = headed.clone().collect();
            self.labels = Labels::named(headed.map(|column| header.label(column)))
                .map_err(|error| table.error(header.line, error))?;
            return Ok(());
        }

        let mut columns = vec![None; self.labels.len()];
        for at in headed {
            let name = table.label(header, at)?;
            let cause = match self.state_named(&name) {
                Some(state) if columns[state].replace(at + shift).is_none() => continue,
                Some(_) => "comes twice",
                None if is_total(&name) || !is_entry(top.get(at + shift)) => {
                    table.warn(
                        header.line,
                        format!("the column {} is skipped", shown(&name)),
                    );
                    continue;
                }
                None => "has no row of that name",
            };
            return Err(table.error(header.line, format!("the column {} {cause}", shown(&name))));
        }
        let last = columns.len() - 1;
        if is_total(&self.labels.get(last)) && last > 0 {
            if columns[last].is_some() {
                table.warn(self.lines[last], "this row is read as a state, not as sums");
            } else {
                table.warn(self.lines.pop(), "the row of sums is skipped");
                columns.pop();
                self.labels = self.labels.select(&(0..last as u32).collect::<Vec<_>>());
            }
        }
        if let Some(state) = columns.iter().position(Option::is_none) {
            let name = shown(&self.labels.get(state));
            let cause = format!("the row {name} has no column of that name");
            return Err(table.error(self.lines[state], cause));
        }
        self.columns = columns.into_iter().flatten().collect();
        Ok(())
    }

    /// The state with this label, or the only one with it in another case.
    fn state_named(&self, name: &str) -> Option<usize> {
        self.labels.position(name).or_else(|| {
            let name = name.to_lowercase();
            let mut alike = (0..self.labels.len())
                .filter(|&state| self.labels.get(state).to_lowercase() == name);
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// Gives `read` the row, column and text of each entry, row by row. Its error is a cause.
    pub fn for_each_cell(
        &self,
        mut read: impl FnMut(usize, usize, &str) -> std::result::Result<(), String>,
    ) -> Result<()> {
        let rows = self.table.rows().flatten();
        let rows = rows.skip_while(|row| row.line < self.lines[0]);
        for (from, row) in rows.take(self.lines.len()).enumerate() {
            self.table.check_width(&row, self.width)?;
            for (to, &column) in self.columns.iter().enumerate() {
                read(from, to, row.get(column)).map_err(|cause| {
                    let [from, to] = [from, to].map(|state| shown(&self.labels.get(state)));
                    (self.table).error(row.line, format!("row {from}, column {to}: {cause}"))
                })?;
            }
        }
        Ok(())
    }

    /// A fault of the matrix as a whole, on the line of the row that it names.
    pub fn blame(&self, error: maxchain_model::Error) -> crate::Error {
        use maxchain_model::Error::{BadProbability, RowSum};
        let state = match &error {
            RowSum { state, .. } | BadProbability { from: state, .. } => {
                self.labels.position(state)
            }
            _ => None,
        };
        self.table
            .error(state.map(|state| self.lines[state]), error)
    }

    /// The entries of a table in which every cell is a number.
    pub fn entries<V: Value>(&self) -> Result<Entries<V>> {
        let mut entries = Vec::new();
        self.for_each_cell(|from, to, text| {
            let value: V = self.table.amount(text)?;
            entries.extend((!value.is_zero()).then_some((from as u32, to as u32, value)));
            Ok(())
        })?;
        Ok(Entries {
            rows: self.labels.len(),
            cols: self.labels.len(),
            pieces: vec![entries],
        })
    }
}
