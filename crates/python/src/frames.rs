//! The rules by which the columns of a file are told apart, for frames.

use maxchain::formats::columns::{Values, named_ends};
use maxchain::formats::{self, Columns};
use maxchain::{Error, Labels};
use pyo3::prelude::*;

use crate::messages::refusal;
use crate::work::run;

pub fn picked(columns: Option<Vec<String>>) -> PyResult<Option<Columns>> {
    columns.map(Columns::new).transpose().map_err(refusal)
}

/// The places of a move's two ends, of its value, and of the columns that could as well hold that.
type EdgeColumns = ([usize; 2], Option<usize>, Vec<usize>);

/// The columns of an edge list, or `None` if their `names` do not show it to be one.
#[pyfunction]
pub fn edge_columns(
    names: Vec<String>,
    has_numbers: Vec<bool>,
    needs_values: bool,
    columns: Option<Vec<String>>,
) -> PyResult<Option<EdgeColumns>> {
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let doubt = |cause| refusal(format!("{cause}; give columns=(FROM, TO, VALUE)"));
    let places = picked(columns)?.map(|columns| columns.find(&names));
    let ends = match places.transpose().map_err(refusal)?.as_deref() {
        Some(&[from, to, value]) => return Ok(Some(([from, to], Some(value), Vec::new()))),
        Some(&[from, to]) if !needs_values => return Ok(Some(([from, to], None, Vec::new()))),
        Some(&[from, to]) => Some([from, to]),
        Some(_) => return Err(doubt("a move has two ends".into())),
        None => named_ends(&names).map_err(doubt)?,
    };
    let has_numbers = |column| has_numbers.get(column) == Some(&true);
    let with_values = |ends| {
        let values = Values::choose(&names, ends, has_numbers, needs_values).map_err(doubt)?;
        Ok((ends, values.column, values.rivals))
    };
    ends.map(with_values).transpose()
}

/// The places of the labels and of the weights in the CSV `text` of a frame.
#[pyfunction]
pub fn weight_columns(py: Python, text: String, labels: Vec<String>) -> PyResult<[usize; 2]> {
    run(py, labels.len(), |_| {
        let labels = Labels::named(labels)?;
        Ok::<_, Error>(formats::weight_columns("the frame", &text, &labels)?)
    })
}
