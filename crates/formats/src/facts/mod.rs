//! What is known of a graph's states and moves: counts, bounds, costs and places.
//!
//! Each reader takes the graph's labels, and returns states by their numbers.

mod costs;
mod moves;
mod prior;
mod rectangle;
mod states;

pub use costs::{CostPlaces, Costs, parse_mean, read_costs};
pub use moves::{Bound, Moves, read_bounds, read_link_counts};
pub use prior::read_prior;
pub use rectangle::{Rectangle, read_rectangle};
pub use states::{read_coordinates, read_margin, read_state_values};
