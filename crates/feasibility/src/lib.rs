//! Decides whether a transport problem has a solution, with evidence either way.
