//! `maxchain._core`: the facade over plain arrays and text labels.
//!
//! The Python package beside it converts to and from its users' containers. `_core.pyi` describes
//! everything exported here.

mod answer;
mod arrays;
mod chain;
mod estimate;
mod frames;
mod messages;
mod problem;
mod ranges;
mod values;
mod work;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::answer::{Answer, compare, feasibility, solve, solve_many, system, write_text};
    #[pymodule_export]
    use crate::arrays::number;
    #[pymodule_export]
    use crate::chain::Chain;
    #[pymodule_export]
    use crate::estimate::{estimate, path_states, read_paths, read_template};
    #[pymodule_export]
    use crate::frames::{edge_columns, weight_columns};
    #[pymodule_export]
    use crate::problem::{Problem, cost_name};
    #[pymodule_export]
    use crate::ranges::ranges;
    #[pymodule_export]
    use crate::work::Options;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::messages::start_logging(module.py())?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
