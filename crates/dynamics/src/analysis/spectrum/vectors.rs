//! Long vectors, and orthonormal sets of them.

use maxchain_numerics::dot;
use rand::RngExt;
use rand_xoshiro::Xoshiro256PlusPlus;

pub(super) fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

pub(super) fn scale(vector: &mut [f64], factor: f64) {
    vector.iter_mut().for_each(|entry| *entry *= factor);
}

/// Adds `factor`·`term` to `vector`.
pub(super) fn add(vector: &mut [f64], factor: f64, term: &[f64]) {
    for (entry, term) in vector.iter_mut().zip(term) {
        *entry += factor * term;
    }
}

/// Scales `vector` to length 1, unless it is 0, and returns the length that it had.
pub(super) fn normalize(vector: &mut [f64]) -> f64 {
    let length = norm(vector);
    scale(vector, 1.0 / length.max(f64::MIN_POSITIVE));
    length
}

/// Takes the components along an orthonormal `basis` out of `vector`, and returns them.
pub(super) fn project_out(vector: &mut [f64], basis: &[Vec<f64>]) -> Vec<f64> {
    let component = |axis: &Vec<f64>| {
        let component = dot(axis, vector);
        add(vector, -component, axis);
        component
    };
    basis.iter().map(component).collect()
}

/// As [`project_out`], twice, so that what is left is orthogonal however short it is.
pub(super) fn orthogonalize(vector: &mut [f64], basis: &[Vec<f64>]) -> Vec<f64> {
    let mut components = project_out(vector, basis);
    add(&mut components, 1.0, &project_out(vector, basis));
    components
}

/// Independent entries of variance 1. The component along a given unit vector is shorter than δ
/// with a chance below δ (Ball 1986).
pub(super) fn random(len: usize, chance: &mut Xoshiro256PlusPlus) -> Vec<f64> {
    let reach = 3f64.sqrt();
    (0..len)
        .map(|_| chance.random_range(-reach..reach))
        .collect()
}
