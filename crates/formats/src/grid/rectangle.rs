//! Tables whose rows and columns have labels of their own.

use maxchain_model::Labels;

use super::{Grid, Outline, has_entries, is_cell, names_sums};
use crate::Result;
use crate::error::shown;
use crate::table::{Table, counts_up};

impl<'a> Grid<'a> {
    /// Rows or columns with no labels are numbered from 1.
    pub fn rectangle(table: &'a Table) -> Result<Self> {
        let mut outline = Outline::of(table)?;
        let (first, last) = (&outline.head[0], &outline.head[outline.head.len() - 1]);
        let has_words = first
            .filled()
            .any(|at| is_cell(last.get(at)) && !is_cell(first.get(at)));
        let is_header = !has_entries(first)
            || has_words
            || first.get(0).is_empty()
            || first.width() + 1 == outline.width;
        let after_corner =
            &first.texts()[usize::from(!is_cell(first.get(0)))..first.width().max(1)];
        if !is_header && after_corner.len() > 2 && counts_up(after_corner) && outline.count > 1 {
            let cause = "this row may hold labels or entries; give the table both a header and a \
                         column of labels, with an empty cell in the corner";
            return Err(table.error(first.line, cause));
        }
        let header = is_header.then(|| outline.take_header(table)).transpose()?;
        let shift = (header.as_ref()).is_some_and(|header| header.width() + 1 == outline.width);
        let has_corner = (header.as_ref()).is_some_and(|header| {
            header.get(0).is_empty() || (!is_cell(header.get(0)) && is_cell(header.get(1)))
        });
        let is_labelled = shift || has_corner || !is_cell(outline.head[0].get(0));
        let mut grid = Self::of_rows(table, &outline, is_labelled.then_some(0))?;
        if grid.ends_in_total() {
            grid.drop_last_row();
        }
        let places = usize::from(is_labelled)..outline.width;
        let Some(header) = header else {
            grid.places = places.enumerate().collect();
            grid.columns = Labels::counted(1, grid.places.len());
            return Ok(grid);
        };
        let mut names = Vec::new();
        for place in places.start..outline.width.max(header.width()) {
            let name = table.label(&header, place - usize::from(shift))?;
            if names_sums(&name) || !outline.head.iter().any(|row| is_cell(row.get(place))) {
                table.warn(
                    header.line,
                    format!("the column {} is skipped", shown(&name)),
                );
            } else {
                grid.places.push((names.len(), place));
                names.push(name);
            }
        }
        grid.columns = Labels::named(names).map_err(|error| table.error(header.line, error))?;
        Ok(grid)
    }
}
