//! Power iteration, shifted so that it converges on periodic matrices too.

use super::{NARROW, extremes};
use crate::parallel::Blocks;
use crate::{Control, Sparse, Stop};

/// The share of each entry that a sweep leaves in place.
const LAZINESS: f64 = 0.2;
/// Sweeps between two looks at the bounds.
const BATCH: usize = 8;
/// Sweeps are given up once more than this many seem to remain.
const MOST_REMAINING: f64 = 400.0;
/// Entries are held above this share of the greatest, far from underflow.
const FLOOR: f64 = 1e-200;

/// Where the sweeps ended.
pub(super) struct Swept {
    /// Positive.
    pub vector: Vec<f64>,
    pub has_converged: bool,
}

/// The map x ↦ (1 − `LAZINESS`)·A·x / root + `LAZINESS`·x, which fixes the Perron vector.
struct Sweep<'a> {
    matrix: &'a Sparse,
    blocks: Blocks,
    spare: Vec<f64>,
}

impl<'a> Sweep<'a> {
    fn new(matrix: &'a Sparse) -> Self {
        Self {
            matrix,
            blocks: matrix.pattern().blocks(),
            spare: vec![0.0; matrix.rows()],
        }
    }

    /// Applies the map `times` times.
    fn apply(&mut self, x: &mut Vec<f64>, root: f64, times: usize) {
        let scale = (1.0 - LAZINESS) / root;
        for _ in 0..times {
            self.blocks.fill(&mut self.spare, |row| {
                scale * self.matrix.row_times(row, x) + LAZINESS * x[row]
            });
            std::mem::swap(x, &mut self.spare);
        }
    }

    /// A·`x`.
    fn image(&mut self, x: &[f64]) -> &[f64] {
        self.blocks
            .fill(&mut self.spare, |row| self.matrix.row_times(row, x));
        &self.spare
    }
}

/// Sweeps from equal entries for as long as the bounds close fast.
pub(super) fn run(matrix: &Sparse, control: &Control) -> Result<Swept, Stop> {
    let mut sweep = Sweep::new(matrix);
    let mut x = vec![1.0; matrix.rows()];
    let (mut previous, mut done) = (f64::INFINITY, 0);
    loop {
        let image = sweep.image(&x);
        let (lower, upper) = extremes(image.iter().zip(&x).map(|(image, x)| image / x));
        let root = image.iter().sum::<f64>() / x.iter().sum::<f64>();
        let width = if upper == 0.0 {
            0.0
        } else {
            (upper / lower).ln()
        };
        control.step("perron", done, Some(width))?;
        let remaining = BATCH as f64 * (width / f64::EPSILON).ln() / (previous / width).ln();
        let is_fast = done < 4 * BATCH || (width < previous && remaining <= MOST_REMAINING);
        if width <= NARROW / 2.0 || !is_fast || !root.is_normal() {
            return Ok(Swept {
                vector: x,
                has_converged: width <= NARROW,
            });
        }
        let mut next = x.clone();
        sweep.apply(&mut next, root, BATCH);
        let (_, most) = extremes(next.iter().copied());
        if most.is_finite() {
            x.iter_mut()
                .zip(next)
                .for_each(|(x, next)| *x = (next / most).max(FLOOR));
        }
        (previous, done) = (width, done + BATCH);
    }
}
