//! The Schur form of a small matrix, by the shifted QR method (Francis 1961).
//!
//! nalgebra's cycles on matrices near a permutation, and cannot order its eigenvalues.

use nalgebra::{ComplexField, DMatrix};

pub(super) type Complex = nalgebra::Complex<f64>;

/// The QR steps that one eigenvalue may take.
const MOST_STEPS: usize = 100;

/// A = Q·T·Qᴴ, with Q unitary, T upper triangular, and the eigenvalues in falling modulus.
pub(super) struct Schur {
    triangle: DMatrix<Complex>,
    pub vectors: DMatrix<Complex>,
    /// T is kept near 1 in size, and this is its unit.
    unit: f64,
}

impl Schur {
    /// `None` if the method does not converge, or an entry is not finite.
    pub fn of(matrix: &DMatrix<f64>) -> Option<Self> {
        let (n, unit) = (matrix.nrows(), matrix.amax().max(f64::MIN_POSITIVE));
        if !matrix.iter().all(|entry| entry.is_finite()) {
            return None;
        }
        let mut schur = Self {
            triangle: matrix.map(|entry| (entry / unit).into()),
            vectors: DMatrix::identity(n, n),
            unit,
        };
        for col in 0..n {
            (col + 2..n).rev().for_each(|row| schur.clear(row, col));
        }
        for last in (1..n).rev() {
            (1..=MOST_STEPS).find(|&step| schur.deflates(last, step))?;
        }
        for next in 1..n {
            for place in (0..next).rev() {
                let [upper, lower] = [place, place + 1].map(|at| schur.triangle[(at, at)]);
                if upper.norm_sqr() >= lower.norm_sqr() {
                    break;
                }
                schur.rotate(place, schur.triangle[(place, place + 1)], lower - upper);
                schur.triangle[(place + 1, place)] = 0.0.into();
            }
        }
        Some(schur)
    }

    pub fn eigenvalues(&self) -> Vec<Complex> {
        let diagonal = self.triangle.diagonal();
        diagonal.iter().map(|value| value * self.unit).collect()
    }

    /// How many times further an eigenvalue moves than the matrix does (Wilkinson 1965): the
    /// product of the lengths of its right and left eigenvectors, scaled to meet in 1.
    pub fn condition(&self, index: usize) -> f64 {
        let (triangle, n) = (&self.triangle, self.triangle.nrows());
        let apart = |other: usize| {
            let difference = triangle[(index, index)] - triangle[(other, other)];
            match difference.modulus() > f64::EPSILON {
                true => difference,
                false => f64::EPSILON.into(),
            }
        };
        let mut vector = vec![Complex::from(1.0); n];
        for row in (0..index).rev() {
            let terms = (row + 1..=index).map(|col| triangle[(row, col)] * vector[col]);
            vector[row] = terms.sum::<Complex>() / apart(row);
        }
        for col in index + 1..n {
            let terms = (index..col).map(|row| vector[row] * triangle[(row, col)]);
            vector[col] = terms.sum::<Complex>() / apart(col);
        }
        let length = |part: &[Complex]| part.iter().map(Complex::norm_sqr).sum::<f64>().sqrt();
        let condition = length(&vector[..=index]) * length(&vector[index..]);
        condition.min(f64::MAX)
    }

    /// Whether row `last` has split from those above it. If not, takes one QR step.
    fn deflates(&mut self, last: usize, step: usize) -> bool {
        let is_negligible = |row: &usize| self.triangle[(*row, row - 1)].modulus() <= f64::EPSILON;
        let first = (1..=last).rev().find(is_negligible).unwrap_or(0);
        if first > 0 {
            self.triangle[(first, first - 1)] = 0.0.into();
        }
        if first == last {
            return true;
        }
        let corner = |row: usize, col: usize| self.triangle[(last - 1 + row, last - 1 + col)];
        let (half, product) = (
            (corner(0, 0) - corner(1, 1)) / 2.0,
            corner(0, 1) * corner(1, 0),
        );
        let root = square_root(half * half + product);
        let far = half + root * 1f64.copysign((half.conj() * root).re);
        // Wilkinson's shift, and now and then a stray one that breaks a cycle.
        let offset = match step.is_multiple_of(10) || far.norm_sqr() == 0.0 {
            true => Complex::new(0.75, 0.25) * corner(1, 0).modulus(),
            false => -product / far,
        };
        let head = self.triangle[(first, first)] - corner(1, 1) - offset;
        self.rotate(first, head, self.triangle[(first + 1, first)]);
        (first + 2..=last).for_each(|row| self.clear(row, row - 2));
        false
    }

    fn clear(&mut self, row: usize, col: usize) {
        let [above, entry] = [row - 1, row].map(|row| self.triangle[(row, col)]);
        if entry != 0.0.into() {
            self.rotate(row - 1, above, entry);
            self.triangle[(row, col)] = 0.0.into();
        }
    }

    /// Turns the axes `place` and `place + 1` until the first lies along (`a`, `b`).
    fn rotate(&mut self, place: usize, a: Complex, b: Complex) {
        let length = a.modulus().hypot(b.modulus());
        if length < f64::MIN_POSITIVE {
            return;
        }
        let (a, b, n) = (a / length, b / length, self.triangle.nrows());
        for column in self.triangle.as_mut_slice().chunks_exact_mut(n) {
            let (x, y) = (column[place], column[place + 1]);
            (column[place], column[place + 1]) = (a.conj() * x + b.conj() * y, a * y - b * x);
        }
        for matrix in [&mut self.triangle, &mut self.vectors] {
            let (left, right) = matrix.as_mut_slice()[place * n..].split_at_mut(n);
            for (x, y) in left.iter_mut().zip(right) {
                (*x, *y) = (*x * a + *y * b, *y * a.conj() - *x * b.conj());
            }
        }
    }
}

/// Either root, found without cancellation.
fn square_root(z: Complex) -> Complex {
    let greater = z.modulus().midpoint(z.re.abs()).sqrt();
    let lesser = z.im / (2.0 * greater).max(f64::MIN_POSITIVE);
    match z.re >= 0.0 {
        true => Complex::new(greater, lesser),
        false => Complex::new(lesser, greater),
    }
}

#[test]
fn a_cyclic_shift_has_the_roots_of_unity() {
    let shift = DMatrix::from_fn(7, 7, |row, col| f64::from((row + 1) % 7 == col));
    let schur = Schur::of(&shift).unwrap();
    for (index, value) in schur.eigenvalues().into_iter().enumerate() {
        assert!((value.powu(7) - 1.0).modulus() < 1e-13);
        assert!((schur.condition(index) - 1.0).abs() < 1e-13);
    }
    let rebuilt = &schur.vectors * &schur.triangle * schur.vectors.adjoint();
    assert!((rebuilt - shift.map(Complex::from)).norm() < 1e-13);
}
