//! A start for the Parry chain of a long, thin graph, on which sweeps get nowhere.

use maxchain_numerics::layers::{Layers, Shape};
use maxchain_numerics::{Control, Sparse, Wide, perron};

use crate::conditions::{Data, Point};

/// Up to this many states, Newton's method soon finds its own way.
const FEW_STATES: usize = 600;

/// `guess` with β the right Perron vector and π the product of both, where that is the whole problem
/// and is cheap. Nothing bounds their error yet.
pub(crate) fn improve(data: &Data<f64>, guess: Point<f64>, control: &Control) -> Point<f64> {
    let live = data.live;
    let is_parry = matches!(&live.parts[..], [part] if !part.has_target)
        && data.has_rest
        && !data.has_limits()
        && data.means.is_empty();
    if !is_parry || live.count() <= FEW_STATES || Layers::of(&live.moves).shape != Shape::Thin {
        return guess;
    }
    let kernel: Vec<f64> = (0..live.moves.len())
        .map(|entry| data.kernel(entry).to_f64())
        .collect();
    let vectors = kernel
        .iter()
        .all(|value| value.is_normal())
        .then(|| perron::right_and_left(&Sparse::new(live.moves.clone(), kernel), control));
    let Some(Ok([right, left])) = vectors else {
        return guess;
    };
    let law: Vec<Wide> = live.tabulate(|state| right.vector[state] * left.vector[state]);
    Point {
        values: live.tabulate(|state| right.vector[state].ln()),
        law,
        ..guess
    }
}
