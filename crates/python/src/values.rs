//! The values of a fact as Python hands them over: by state, by move, or in a file.

use std::path::{Path, PathBuf};

use maxchain::{Number, formats};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::arrays::NumbersIn;

#[derive(FromPyObject)]
pub enum Given<T> {
    File(PathBuf),
    Values(T),
}

impl<T> Given<T> {
    pub fn is_file(&self) -> bool {
        matches!(self, Self::File(_))
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> PyResult<U>) -> PyResult<Given<U>> {
        Ok(match self {
            Self::File(path) => Given::File(path),
            Self::Values(values) => Given::Values(convert(values)?),
        })
    }

    pub fn or_read(
        self,
        read: impl FnOnce(&Path) -> Result<T, formats::Error>,
    ) -> Result<T, formats::Error> {
        match self {
            Self::File(path) => read(&path),
            Self::Values(values) => Ok(values),
        }
    }
}

/// Some states, and their values.
#[derive(FromPyObject)]
pub struct ByStateIn<'py>(PyReadonlyArray1<'py, u32>, NumbersIn<'py>);

impl ByStateIn<'_> {
    pub fn exact(self) -> PyResult<Vec<(u32, Number)>> {
        let states = self.0.as_array();
        Ok(states.iter().copied().zip(self.1.exact()?).collect())
    }
}

/// The two ends of some moves, and their values.
#[derive(FromPyObject)]
pub struct ByMoveIn<'py>(
    PyReadonlyArray1<'py, u32>,
    PyReadonlyArray1<'py, u32>,
    NumbersIn<'py>,
);

impl ByMoveIn<'_> {
    pub fn exact(self) -> PyResult<Vec<(u32, u32, Number)>> {
        let moves = self.0.as_array().into_iter().zip(self.1.as_array());
        let values = moves.zip(self.2.exact()?);
        Ok(values
            .map(|((&from, &to), value)| (from, to, value))
            .collect())
    }
}
