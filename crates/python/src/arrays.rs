//! Matrices, numbers and labels as Python hands them over and takes them back.
//!
//! Input is copied while the GIL is held, so the caller may change its arrays afterwards.

use maxchain::formats::parse_number;
use maxchain::model::limits;
use maxchain::{IntoNumber, Labels, Number, Pattern, Sparse};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::messages::{exception, refusal};

/// A dense matrix, or the (number of columns, row starts, columns, values) of a sparse one.
#[derive(FromPyObject)]
pub enum MatrixIn<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Compressed(
        usize,
        PyReadonlyArray1<'py, u32>,
        PyReadonlyArray1<'py, u32>,
        PyReadonlyArray1<'py, f64>,
    ),
}

impl MatrixIn<'_> {
    /// The matrix, and its `names` or else labels from 0.
    pub fn labelled(&self, names: Option<Vec<String>>) -> PyResult<(Labels, Sparse)> {
        let matrix = self.sparse()?;
        Ok((labels_or_count(names, matrix.rows())?, matrix))
    }

    fn sparse(&self) -> PyResult<Sparse> {
        match self {
            Self::Dense(dense) => {
                let dense = dense.as_array();
                limits::check("matrix entries", dense.len(), limits::MOVES).map_err(exception)?;
                let rows = (0..dense.nrows()).map(|row| {
                    let entries = dense.row(row).into_iter().copied().enumerate();
                    entries.filter(|entry| entry.1 != 0.0)
                });
                Ok(Sparse::from_sorted_rows(dense.ncols(), rows))
            }
            Self::Compressed(cols, starts, indices, values) => {
                let values = values.to_vec()?;
                limits::check("moves", values.len(), limits::MOVES).map_err(exception)?;
                Pattern::from_rows(*cols, starts.to_vec()?, indices.to_vec()?)
                    .filter(|pattern| pattern.len() == values.len())
                    .map(|pattern| Sparse::new(pattern, values))
                    .ok_or_else(|| refusal("the sparse matrix is malformed"))
            }
        }
    }
}

/// The `names`, or else `len` labels from 0.
pub fn labels_or_count(names: Option<Vec<String>>, len: usize) -> PyResult<Labels> {
    match names {
        Some(names) => Labels::named(names).map_err(exception),
        None => Ok(Labels::counted(0, len)),
    }
}

pub type Vector<'py, T> = Bound<'py, PyArray1<T>>;

/// (values, columns, row starts), as SciPy's `csr_array` takes them.
pub type MatrixOut<'py> = (Vector<'py, f64>, Vector<'py, i32>, Vector<'py, i32>);

pub fn compressed<'py>(py: Python<'py>, matrix: &Sparse) -> MatrixOut<'py> {
    let signed =
        |indices: &[u32]| PyArray1::from_iter(py, indices.iter().map(|&index| index as i32));
    let pattern = matrix.pattern();
    (
        matrix.values().to_vec().into_pyarray(py),
        signed(pattern.indices()),
        signed(pattern.starts()),
    )
}

/// Binary numbers, whole counts, or a list in which text such as `1/3` is exact.
#[derive(FromPyObject)]
pub enum NumbersIn<'py> {
    Binary(PyReadonlyArray1<'py, f64>),
    Whole(PyReadonlyArray1<'py, i64>),
    Mixed(Vec<NumberIn>),
}

#[derive(FromPyObject)]
pub enum NumberIn {
    Text(String),
    Binary(f64),
}

impl NumberIn {
    pub fn exact(&self) -> PyResult<Number> {
        match self {
            Self::Text(text) => parsed(text),
            Self::Binary(value) => value.into_number().map_err(exception),
        }
    }
}

impl NumbersIn<'_> {
    pub fn exact(&self) -> PyResult<Vec<Number>> {
        match self {
            Self::Binary(values) => (values.as_array().iter())
                .map(|value| value.into_number().map_err(exception))
                .collect(),
            Self::Whole(counts) => Ok(counts
                .as_array()
                .iter()
                .map(|&count| count.into())
                .collect()),
            Self::Mixed(items) => items.iter().map(NumberIn::exact).collect(),
        }
    }
}

fn parsed(text: &str) -> PyResult<Number> {
    parse_number(text).ok_or_else(|| refusal(format!("{text:?} is not a number")))
}

/// A cell of a table that is text: a decimal, a fraction, a percentage, or NaN for unknown.
#[pyfunction]
pub fn number(text: &str) -> PyResult<f64> {
    match maxchain::formats::is_unknown(text.trim()) {
        true => Ok(f64::NAN),
        false => Ok(parsed(text)?.to_f64()),
    }
}

pub fn names(labels: &Labels) -> Vec<String> {
    labels.iter().map(String::from).collect()
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string")
}
