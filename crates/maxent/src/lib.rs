//! Maximum-entropy solvers, and the check that judges them.
