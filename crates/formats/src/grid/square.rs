//! Square tables: one row and one column for each state.

use maxchain_model::Labels;

use super::{Grid, Outline, has_entries, is_cell, names_sums};
use crate::Result;
use crate::error::shown;
use crate::label::{find, float_as_whole};
use crate::number::all_digits;
use crate::table::{Row, Table, counts_up};

impl<'a> Grid<'a> {
    pub fn square(table: &'a Table) -> Result<Self> {
        Self::over_states(table, false)
    }

    /// A square in which the end states may have no row, or else the first states no column.
    pub fn of_chain(table: &'a Table) -> Result<Self> {
        Self::over_states(table, true)
    }

    fn over_states(table: &'a Table, may_lack: bool) -> Result<Self> {
        let mut outline = Outline::of(table)?;
        let Outline { count, width, .. } = outline;
        let (first, second) = (&outline.head[0], outline.head.get(1));
        let is_whole = |at| all_digits(first.get(at)) || float_as_whole(first.get(at)).is_some();
        let is_header = !has_entries(first)
            || first.get(0).is_empty()
            || (count >= width && first.filled().any(|column| !is_cell(first.get(column))))
            || (!is_cell(first.get(0)) && second.is_some_and(|row| is_cell(row.get(0))))
            || (count == width + 1 && first.filled().all(is_whole))
            || (count == width && first.width() + 1 == width);
        let mut square = if is_header {
            let header = outline.take_header(table)?;
            Self::under_header(table, &outline, &header, may_lack)?
        } else {
            let is_labelled = !is_cell(first.get(0));
            let mut square = Self::of_rows(table, &outline, is_labelled.then_some(0))?;
            square.places = (usize::from(is_labelled)..width).enumerate().collect();
            square.check_square()?;
            square
        };
        square.columns = square.rows.clone();
        Ok(square)
    }

    fn check_square(&self) -> Result<()> {
        match (self.lines.len(), self.places.len()) {
            (rows, cols) if rows == cols => Ok(()),
            (rows, cols) => {
                Err((self.table).error(None, maxchain_model::Error::NotSquare { rows, cols }))
            }
        }
    }

    fn under_header(
        table: &'a Table,
        outline: &Outline<'a>,
        header: &Row,
        may_lack: bool,
    ) -> Result<Self> {
        let Outline { count, width, .. } = *outline;
        let top = &outline.head[0];
        let heads = |column: usize| {
            let name = top.get(column).to_lowercase();
            (header.filled()).any(|at| header.get(at).to_lowercase() == name)
        };
        let mut texts = top.filled().filter(|&column| !is_cell(top.get(column)));
        let has_numbered_rows = header.get(0).is_empty()
            || (count < width && (heads(0) || top.get(0).is_empty()))
            || (count + 1 == width
                && outline.head.iter().all(|row| all_digits(row.get(0)))
                && !counts_up(header.texts()))
            || (!is_cell(header.get(0)) && is_cell(header.get(1)) && count < width);
        let label_column = (texts.clone().find(|&column| heads(column)))
            .or((has_numbered_rows || texts.next() == Some(0)).then_some(0));
        // R, and tables laid out with spaces, have no cell above the row labels.
        let shift = usize::from(
            label_column == Some(0) && !header.get(0).is_empty() && header.width() < width,
        );
        let mut square = Self::of_rows(table, outline, label_column)?;
        square.width = header.width().max(label_column.map_or(0, |at| at + 1)) + shift;
        let headed = header
            .filled()
            .filter(|at| Some(at + shift) != label_column);
        if label_column.is_none() {
            square.places = headed.clone().enumerate().collect();
            square.check_square()?;
            square.rows = Labels::named(headed.map(|column| header.label(column)))
                .map_err(|error| table.error(header.line, error))?;
            return Ok(square);
        }
        let names = headed.map(|at| Ok((table.label(header, at)?.into_owned(), at + shift)));
        let mut names = names.collect::<Result<Vec<_>>>()?;
        square.harmonise(&mut names);
        square.match_columns(names, header.line, may_lack)?;
        Ok(square)
    }

    /// Gives rows and columns the same names where a program or a custom makes them differ.
    fn harmonise(&mut self, names: &mut [(String, usize)]) {
        let is_row = |name: &(String, usize)| find(&self.rows, &name.0).is_some();
        if names.iter().any(is_row)
            || names
                .iter()
                .take(2)
                .any(|name| self.state_named(&name.0).is_some())
        {
            return;
        }
        let after = |word: &str, name: &str| {
            let rest = name
                .get(word.len()..)
                .filter(|_| name[..word.len()].eq_ignore_ascii_case(word))?;
            let bare = rest.trim_start_matches([' ', '_', '.', ':', '-']);
            (!bare.is_empty() && bare.len() < rest.len()).then(|| bare.to_owned())
        };
        let bare_rows = self.rows.iter().map(|label| after("from", &label));
        if let Some(Ok(rows)) = bare_rows.collect::<Option<Vec<_>>>().map(Labels::named) {
            self.rows = rows;
        }
        // R puts an X before a name that begins with a digit, and a V before a column's number.
        let numbers = |name: &str| name.trim_start_matches(['V', 'X']).to_owned();
        let is_numbered =
            names.len() == self.rows.len() && counts_up(names.iter().map(|name| numbers(&name.0)));
        let is_by_number = names
            .iter()
            .all(|name| find(&self.rows, &numbers(&name.0)).is_some());
        for (state, (name, _)) in names.iter_mut().enumerate() {
            if is_by_number {
                *name = numbers(name);
            } else if is_numbered {
                *name = self.rows.get(state).into_owned();
            } else if let Some(bare) = after("to", name) {
                *name = bare;
            }
        }
    }

    /// Finds the row of each column, given as its name and place in the header on `line`.
    fn match_columns(
        &mut self,
        names: Vec<(String, usize)>,
        line: usize,
        may_lack: bool,
    ) -> Result<()> {
        let table = self.table;
        let refuse =
            |name: &str, cause| table.error(line, format!("the column {} {cause}", shown(name)));
        let (mut places, mut rowless) = (vec![None; self.rows.len()], Vec::new());
        for (name, place) in names {
            match self.state_named(&name) {
                Some(state) if places[state].replace(place).is_none() => {}
                Some(_) => return Err(refuse(&name, "comes twice")),
                None if names_sums(&name) || !is_cell(self.first_row.get(place)) => {
                    table.warn(line, format!("the column {} is skipped", shown(&name)));
                }
                None if may_lack => rowless.push((name, place)),
                None => return Err(refuse(&name, "has no row of that name")),
            }
        }
        if self.ends_in_total() {
            let last = places.len() - 1;
            if places[last].is_none() || self.has_margins(&places) {
                self.drop_last_row();
                places.pop();
            } else {
                table.warn(self.lines[last], "this row is read as a state, not as sums");
            }
        }
        // With both a row and a column left over, one may be a slip for the other.
        if let Some(state) = places.iter().position(Option::is_none) {
            let name = shown(&self.rows.get(state));
            if let Some((column, _)) = rowless.first() {
                let cause = format!(
                    "has no row of that name, and the row {name} no column; \
                     if they are two states, add a column of zeros for the second"
                );
                return Err(refuse(column, &cause));
            } else if !may_lack {
                let cause = format!("the row {name} has no column of that name");
                return Err(table.error(self.lines[state], cause));
            }
        }
        if !rowless.is_empty() {
            places.extend(rowless.iter().map(|column| Some(column.1)));
            let all = self
                .rows
                .iter()
                .chain(rowless.iter().map(|column| (&column.0).into()));
            self.rows = Labels::named(all).map_err(|error| table.error(line, error))?;
        }
        let places = places.into_iter().enumerate();
        self.places = places
            .filter_map(|(state, place)| Some((state, place?)))
            .collect();
        Ok(())
    }

    /// Whether the last row and the last of these columns hold the sums of the others.
    fn has_margins(&self, places: &[Option<usize>]) -> bool {
        let is_sum = |cells: &[f64]| {
            let (sum, parts) = cells.split_last().unwrap_or((&0.0, &[]));
            (parts.iter().sum::<f64>() - sum).abs() <= 1e-2 * sum
        };
        let mut rows: Vec<Vec<f64>> = Vec::new();
        let _ = self.table.visit_rows(&self.first_row, |row| {
            let cell = |&place: &usize| self.table.amount(row.get(place)).unwrap_or(f64::NAN);
            rows.push(places.iter().flatten().map(cell).collect());
            Ok(())
        });
        let column = |at: usize| Vec::from_iter(rows.iter().map(|row| row[at]));
        rows.len() > 2
            && rows.iter().all(|row| is_sum(row))
            && (0..rows[0].len()).all(|at| is_sum(&column(at)))
    }

    /// The state with this label, or the only one with it in another case.
    fn state_named(&self, name: &str) -> Option<usize> {
        find(&self.rows, name)
            .map(|state| state as usize)
            .or_else(|| {
                let name = name.to_lowercase();
                let mut alike = (0..self.rows.len())
                    .filter(|&state| self.rows.get(state).to_lowercase() == name);
                alike.next().filter(|_| alike.next().is_none())
            })
    }
}
