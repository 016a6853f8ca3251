//! One class of a chain as an operator, in the coordinates where it is nearest to symmetric.

use std::cell::Cell;

use maxchain_numerics::{Control, Sparse, Stop, Wide, dot};
use nalgebra::DMatrix;

use super::vectors::{add, normalize, project_out};
use crate::classes::Part;

/// Entries this close, relatively, move no rate by more than that.
const SYMMETRY: f64 = 1e-10;

/// The operator, or its transpose.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Right,
    Left,
}

/// A = D·P·D⁻¹, where D² is the ratio of the left Perron vector to the right one: π, for a
/// recurrent class. A has P's eigenvalues, its norm is its Perron root, and it is symmetric if P is
/// reversible.
///
/// With period d the eigenvalues come d at a time, as the roots of those of Aᵈ on one cyclic class.
/// So vectors live on that class, and one [`step`](Self::step) is d moves.
pub(super) struct Block<'a> {
    pub part: &'a Part,
    pub control: &'a Control,
    /// D, over the part's true states.
    pub scales: Vec<Wide>,
    /// The first cyclic class.
    pub support: Vec<u32>,
    /// The unit eigenvector of the eigenvalue 1, if there is one. Each step takes it out.
    pub stationary: Vec<Vec<f64>>,
    pub is_symmetric: bool,
    /// The sparse term of A, and its transpose.
    sparse: [Sparse; 2],
    /// The column and the row of its rank-one term.
    shared: Option<[Vec<f64>; 2]>,
    /// The products that may still be taken.
    budget: Cell<f64>,
}

impl<'a> Block<'a> {
    /// `weights` is D², over the part's nodes.
    pub fn new(part: &'a Part, weights: &[Wide], control: &'a Control) -> Self {
        let (n, moves) = (part.states.len(), &part.moves);
        let scales: Vec<Wide> = weights.iter().map(|&weight| square_root(weight)).collect();
        let scaled = |from: usize, to: usize, chance: f64| {
            (Wide::from(chance) * scales[from] / scales[to]).to_f64()
        };
        let rows = (0..n).map(|from| {
            let own = moves.row(from).filter(|entry| entry.0 < n);
            own.map(move |(to, chance)| (to, scaled(from, to, chance)))
        });
        let right = Sparse::from_sorted_rows(n, rows);
        let left = right.transpose();
        let shared = (moves.rows() > n).then(|| {
            let entry = |from, to| scaled(from, to, moves.get(from, to));
            let column: Vec<f64> = (0..n).map(|from| entry(from, n)).collect();
            [column, (0..n).map(|to| entry(n, to)).collect()]
        });
        let agree =
            |a: &[f64], b: &[f64]| std::iter::zip(a, b).all(|(a, b)| (a - b).abs() <= SYMMETRY * a);
        let is_symmetric = right.pattern() == left.pattern()
            && agree(right.values(), left.values())
            && shared.iter().all(|[column, row]| agree(column, row));
        let support = part.first_cyclic_class();
        let stationary = part.is_recurrent.then(|| {
            let own: Vec<Wide> = maxchain_numerics::pick(&scales, &support).collect();
            let mut vector = Wide::shares(&own);
            normalize(&mut vector);
            vector
        });
        Self {
            part,
            control,
            scales: scales[..n].to_vec(),
            support,
            stationary: Vec::from_iter(stationary),
            is_symmetric,
            sparse: [right, left],
            shared,
            budget: Cell::new(0.0),
        }
    }

    /// The number of eigenvalues of a step, the stationary one aside.
    pub fn modes(&self) -> usize {
        self.support.len() - self.stationary.len()
    }

    pub fn period(&self) -> usize {
        self.part.period.unwrap_or(1)
    }

    /// About the products in one step.
    pub fn work_of_step(&self) -> f64 {
        let entries = self.part.moves.values().len() + 4 * self.scales.len() + 200;
        (entries * self.period()) as f64
    }

    /// The length by which rounding may move the step of a unit vector. Errors in a sum of m terms
    /// grow as √m (Higham and Mary 2019).
    pub fn rounding(&self) -> f64 {
        let terms = self.part.moves.values().len() as f64 / self.scales.len() as f64;
        f64::EPSILON * (4.0 + terms.sqrt()) * self.period() as f64
    }

    pub fn allow(&self, work: f64) {
        self.budget.set(work);
    }

    pub fn spend(&self, work: f64) -> Result<(), Stop> {
        self.budget.set(self.budget.get() - work);
        if self.budget.get() < 0.0 {
            return Err(Stop::TooLarge("the search ran out of work".into()));
        }
        self.control.check()
    }

    pub fn step(&self, vector: &[f64], side: Side) -> Result<Vec<f64>, Stop> {
        self.spend(self.work_of_step())?;
        let mut image = match self.period() {
            1 => self.multiply(vector, side),
            period => {
                let mut image = self.spread(vector);
                for _ in 0..period {
                    self.control.check()?;
                    image = self.multiply(&image, side);
                }
                self.gather(&image)
            }
        };
        project_out(&mut image, &self.stationary);
        Ok(image)
    }

    /// A vector on the first cyclic class, as one on all the part's nodes.
    pub fn spread(&self, vector: &[f64]) -> Vec<f64> {
        let mut whole = vec![0.0; self.part.moves.rows()];
        for (&state, &entry) in self.support.iter().zip(vector) {
            whole[state as usize] = entry;
        }
        whole
    }

    /// The reverse of [`spread`](Self::spread).
    pub fn gather(&self, whole: &[f64]) -> Vec<f64> {
        maxchain_numerics::pick(whole, &self.support).collect()
    }

    /// P on the part's true states, and on one last state that absorbs whatever leaks away.
    pub fn dense_chain(&self) -> DMatrix<f64> {
        let (n, part) = (self.scales.len(), self.part);
        let mut chain = DMatrix::from(&part.moves).resize(n + 1, n + 1, 0.0);
        let mut leaks = nalgebra::DVector::from(part.leaks.clone()).resize_vertically(n + 1, 0.0);
        let (to_hub, from_hub) = (chain.column(n).clone_owned(), chain.row(n).clone_owned());
        chain += &to_hub * from_hub;
        leaks += &to_hub * leaks[n];
        chain.set_column(n, &leaks);
        chain.row_mut(n).fill(0.0);
        chain[(n, n)] = 1.0;
        chain
    }

    fn multiply(&self, vector: &[f64], side: Side) -> Vec<f64> {
        let (own, other) = (side as usize, 1 - side as usize);
        let mut image = vec![0.0; self.scales.len()];
        self.sparse[own].multiply(vector, &mut image);
        if let Some(shared) = &self.shared {
            let component = dot(&shared[other], &vector[..image.len()]);
            add(&mut image, component, &shared[own]);
        }
        image
    }
}

fn square_root(value: Wide) -> Wide {
    let (mantissa, exponent): (f64, i64) = value.into();
    let mantissa = mantissa * (1 + exponent.rem_euclid(2)) as f64;
    Wide::try_from((mantissa.sqrt(), exponent.div_euclid(2))).unwrap_or(Wide::ONE)
}
