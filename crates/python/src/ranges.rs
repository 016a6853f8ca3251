//! The ranges of entries over all completions.

use maxchain::Range;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::answer::Answer;
use crate::problem::Problem;
use crate::work::{Options, UNKNOWN_SIZE};

/// The answer, and the fields of the package's `Ranges`, with states by their positions.
#[pyfunction]
pub fn ranges<'py>(
    py: Python<'py>,
    problem: &Problem,
    moves: Option<Vec<(u32, u32)>>,
    options: &Options,
) -> PyResult<(Answer, Bound<'py, PyDict>)> {
    // There may be a linear program for each entry, so even a small problem can take a while.
    let found = options.run(py, UNKNOWN_SIZE, |options| {
        maxchain::ranges(&problem.0, moves.as_deref(), options)
    })?;
    let states = |of: fn(&Range) -> u32| PyArray1::from_iter(py, found.entries.iter().map(of));
    let values = |of: fn(&Range) -> f64| PyArray1::from_iter(py, found.entries.iter().map(of));
    let fields = PyDict::new(py);
    fields.set_item("rows", states(|range| range.from))?;
    fields.set_item("columns", states(|range| range.to))?;
    fields.set_item("probability", values(|range| range.probability))?;
    fields.set_item("least", values(|range| range.least))?;
    fields.set_item("greatest", values(|range| range.greatest))?;
    fields.set_item("determined", found.determined())?;
    fields.set_item("exact", found.is_exact)?;
    fields.set_item("_text", found.to_string())?;
    fields.set_item("_svg", found.plot())?;
    Ok((Answer::new(found.answer, problem), fields))
}
