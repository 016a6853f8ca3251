//! Seeded chains on which a small residual hides a wrong figure.

use maxchain_model::{Chain, Labels, RankOne};
use maxchain_numerics::Sparse;
use nalgebra::{DMatrix, DVector};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

type Rates = DMatrix<f64>;
type Family = fn(&mut Draw) -> Rates;

const FAMILIES: [(&str, Family); 8] = [
    ("sparse", Draw::sparse),
    ("light bridges", Draw::bridged),
    ("near ties", Draw::tied),
    ("periodic", Draw::periodic),
    ("reducible", Draw::reducible),
    ("biased path", Draw::biased),
    ("streak", Draw::streak),
    ("reversible", Draw::reversible),
];

pub struct Draw {
    pub rng: Xoshiro256PlusPlus,
    /// About how many states a chain has at most.
    size: usize,
}

impl Draw {
    pub fn new(seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let size = if rng.random_bool(0.02) { 64 } else { 14 };
        Self { rng, size }
    }

    /// The family's name, and the chain.
    pub fn chain(&mut self) -> (&'static str, Chain) {
        let (name, family) = FAMILIES[self.rng.random_range(0..FAMILIES.len())];
        let rates = family(self);
        let n = rates.nrows();
        let mut order: Vec<usize> = (0..n).collect();
        order.shuffle(&mut self.rng);
        let mut rates = rates.select_rows(&order).select_columns(&order);
        let density = if self.rng.random_bool(0.15) { 0.3 } else { 0.0 };
        let mut factor = |scale: f64| DVector::from_fn(n, |_, _| scale * self.maybe(density));
        let (mut left, right) = (factor(if n % 2 == 0 { 1e-9 } else { 1.0 }), factor(1.0));
        for from in 0..n {
            let total = rates.row(from).sum() + left[from] * right.sum();
            if total > 0.0 {
                rates.row_mut(from).unscale_mut(total);
                left[from] /= total;
            }
        }
        let term = RankOne {
            left: left.data.into(),
            right: right.data.into(),
        };
        let chain = Chain::from_parts(Labels::counted(0, n), Sparse::from(&rates), Some(term));
        (name, chain.unwrap())
    }

    pub fn maybe(&mut self, chance: f64) -> f64 {
        f64::from(self.rng.random_bool(chance)) * self.rng.random_range(0.1..1.0)
    }

    fn tiny(&mut self) -> f64 {
        10f64.powf(-self.rng.random_range(2.0..40.0))
    }

    fn count(&mut self, least: usize, parts: usize) -> usize {
        self.rng.random_range(least..=least.max(self.size / parts))
    }

    fn irreducible(&mut self, n: usize) -> Rates {
        let chance = self.rng.random_range(0.0..0.6);
        Rates::from_fn(n, n, |a, b| {
            self.maybe(if b == (a + 1) % n { 1.0 } else { chance })
        })
    }

    fn sparse(&mut self) -> Rates {
        let n = self.count(1, 1);
        self.irreducible(n)
    }

    /// The blocks on a diagonal, and where each begins.
    fn side_by_side(blocks: &[Rates]) -> (Rates, Vec<usize>) {
        let n = blocks.iter().map(Rates::nrows).sum();
        let (mut rates, mut starts) = (Rates::zeros(n, n), vec![0]);
        for block in blocks {
            let first = starts[starts.len() - 1];
            rates
                .view_mut((first, first), block.shape())
                .copy_from(block);
            starts.push(first + block.nrows());
        }
        (rates, starts)
    }

    fn clusters(&mut self) -> (Rates, Vec<usize>) {
        let count = self.rng.random_range(2..=4);
        let block = |_| {
            let n = self.count(1, count);
            self.irreducible(n)
        };
        Self::side_by_side(&(0..count).map(block).collect::<Vec<_>>())
    }

    fn link(&mut self, rates: &mut Rates, starts: &[usize], blocks: [usize; 2], rate: f64) {
        let [from, to] = blocks.map(|at| self.rng.random_range(starts[at]..starts[at + 1]));
        rates[(from, to)] += rate;
    }

    fn bridged(&mut self) -> Rates {
        let (mut rates, starts) = self.clusters();
        let (count, usual) = (starts.len() - 1, self.tiny());
        for from in 0..count {
            let scale = if self.rng.random_bool(0.7) {
                usual
            } else {
                self.tiny()
            };
            let rate = scale * self.maybe(1.0);
            self.link(&mut rates, &starts, [from, (from + 1) % count], rate);
        }
        rates
    }

    /// Copies of one cluster, joined alike, so that eigenvalues tie or all but tie.
    fn tied(&mut self) -> Rates {
        let count = self.rng.random_range(2..=4);
        let n = self.count(1, count);
        let (mut rates, _) = Self::side_by_side(&vec![self.irreducible(n); count]);
        let (rate, is_ring) = (self.tiny().sqrt(), self.rng.random_bool(0.5));
        for from in 0..count {
            for to in (0..count).filter(|&to| to == (from + 1) % count || !is_ring) {
                rates[(from * n, to * n)] += rate;
            }
        }
        rates[(0, n)] *= 1.0 + self.tiny().sqrt();
        rates
    }

    /// Exactly periodic, or so but for one light move.
    fn periodic(&mut self) -> Rates {
        let period = self.rng.random_range(2..=5);
        let n = period * self.count(1, period);
        let mut rates = Rates::from_fn(n, n, |a, b| match (a + 1) % period == b % period {
            true => self.maybe(if b == (a + 1) % n { 1.0 } else { 0.5 }),
            false => 0.0,
        });
        if self.rng.random_bool(0.6) {
            let rate = self.tiny();
            self.link(&mut rates, &[0, n], [0, 0], rate);
        }
        rates
    }

    fn reducible(&mut self) -> Rates {
        let (mut rates, starts) = self.clusters();
        let count = starts.len() - 1;
        for from in 0..count {
            for to in from + 1..count {
                let scale = if self.rng.random_bool(0.5) {
                    1.0
                } else {
                    self.tiny()
                };
                let rate = scale * self.maybe(0.6);
                self.link(&mut rates, &starts, [from, to], rate);
            }
        }
        if self.rng.random_bool(0.15) {
            rates.row_mut(0).fill(0.0);
        }
        rates
    }

    /// Far from normal, though a diagonal similarity mends it unless it can also skip a state.
    fn biased(&mut self) -> Rates {
        let n = self.count(2, 1);
        let (back, stay, skip) = (self.tiny().powf(0.1), self.maybe(0.5), self.maybe(0.3));
        let mut rates = Rates::zeros(n, n);
        for from in 0..n {
            let moves = [
                (from.saturating_sub(1), back),
                (from, stay),
                (from + 1, 1.0),
                (from + 2, skip),
            ];
            for (to, rate) in moves {
                rates[(from, to.min(n - 1))] += rate;
            }
        }
        rates
    }

    /// Defective, or nearly so.
    fn streak(&mut self) -> Rates {
        let (n, reset, stay) = (self.count(2, 1), self.maybe(1.0), self.maybe(0.3));
        let mut rates = Rates::identity(n, n) * stay;
        for from in 0..n {
            rates[(from, 0)] += reset;
            rates[(from, (from + 1).min(n - 1))] += 1.0 - reset;
        }
        let rate = self.tiny() * self.maybe(0.5);
        self.link(&mut rates, &[0, n], [0, 0], rate);
        rates
    }

    fn reversible(&mut self) -> Rates {
        let width = self.rng.random_range(0.0..0.6);
        let rates = self.sparse().map(|rate| rate * self.tiny().powf(width));
        &rates + rates.transpose()
    }
}
