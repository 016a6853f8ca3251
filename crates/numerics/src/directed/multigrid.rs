//! Aggregation multigrid (Notay 2010) with a W-cycle, for a walk that need not be reversible.
//!
//! A coarse node is a group of fine ones, and its row is the mean of theirs under the weights, so
//! every level is a directed Laplacian and is formed without a subtraction. The weights are the
//! time that walkers from all nodes spend at each. Unlike the stationary measure they exist for any
//! walk and span few orders under a drift. Each update refines them by one cycle of aggregation
//! and disaggregation (Horton and Leutenegger 1994).

use std::cell::RefCell;
use std::sync::Arc;

use super::aggregation::aggregate;
use super::krylov::{self, Solution};
use super::level::Level;
use super::rows::{Arranged, Rows};
use crate::m_matrix::{Factors, Plan};
use crate::{Control, NONE, Pattern, Sparse, Stop, pick};

/// A level of this little work is solved by elimination.
const COARSEST_WORK: usize = 3_000;
/// Constants on groups make too stiff a coarse level for diffusion, so its corrections are
/// stretched (Braess 1995). Round one-way cycles that can overshoot.
const STRETCH: f64 = 1.3;
/// Sweeps on the weights of each level in one update.
const WEIGHT_SWEEPS: usize = 2;
/// The logarithm of the range over which a given stationary measure outweighs the walkers.
const TRUSTED_RANGE: f64 = 60.0;

pub(super) struct Multigrid {
    pattern: Arc<Pattern>,
    /// Where each node stands in the finest level.
    position: Vec<u32>,
    /// The entry of the pattern behind each entry of that level.
    origin: Vec<u32>,
    top: Grid,
    /// Whether the groups have been made anew, without a stretch, for the present values.
    is_regrouped: bool,
    stretch: f64,
    rhs: Vec<f64>,
    x: Vec<f64>,
}

/// A level and all that lie below it.
struct Grid {
    level: Level,
    below: Below,
}

enum Below {
    /// The next update finds out.
    Unknown,
    /// Sweeps are left to do the work.
    Nothing,
    /// The level is eliminated, or swept if it is singular to working precision.
    Exact(Plan, Option<Factors>),
    Coarser(Box<Coarser>),
}

struct Coarser {
    /// The coarse node of each fine one.
    group: Vec<u32>,
    /// The coarse entry of each fine one, or `NONE` within a group.
    slot: Vec<u32>,
    /// Each fine node's share of its group's weight.
    shares: Vec<f64>,
    grid: Grid,
    /// Whether a cycle visits the coarse level twice.
    is_cheap: bool,
    rhs: Vec<f64>,
    /// What the two visits find. The first ends as the whole correction.
    found: [Vec<f64>; 2],
}

impl Multigrid {
    /// The nodes are stored in about the given `order`. There are no values until the first update.
    pub fn new(pattern: &Arc<Pattern>, order: &[u32]) -> Self {
        let Arranged {
            rows,
            position,
            origin,
        } = Rows::arrange(pattern.starts(), pattern.indices(), order);
        Self {
            pattern: pattern.clone(),
            rhs: vec![0.0; position.len()],
            x: vec![0.0; position.len()],
            position,
            origin,
            top: Grid {
                level: Level::new(rows),
                below: Below::Unknown,
            },
            is_regrouped: false,
            stretch: STRETCH,
        }
    }

    pub fn update(
        &mut self,
        rates: &[f64],
        leaks: &[f64],
        log_weights: Option<&[f64]>,
        control: &Control,
    ) -> Result<(), Stop> {
        let level = &mut self.top.level;
        for (rate, given) in level.rows.rates.iter_mut().zip(pick(rates, &self.origin)) {
            *rate = given;
        }
        scatter(leaks, &self.position, &mut level.leaks);
        level.sources.fill(1.0);
        if let Some(log_weights) = log_weights {
            // Starting as much at each node as leaks there keeps a stationary measure in place.
            let floor = log_weights.iter().copied().fold(f64::MIN, f64::max) - TRUSTED_RANGE;
            for (&place, log_weight) in self.position.iter().zip(log_weights) {
                let (place, weight) = (place as usize, (log_weight - floor).exp().max(0.0));
                level.weights[place] = weight;
                level.sources[place] += weight * level.leaks[place];
            }
        }
        self.is_regrouped = false;
        self.top.update(control)
    }

    /// Makes new groups from the present rates and weights. False if that has been tried.
    pub fn regroup(&mut self, control: &Control) -> Result<bool, Stop> {
        if self.is_regrouped {
            return Ok(false);
        }
        (self.top.below, self.is_regrouped, self.stretch) = (Below::Unknown, true, 1.0);
        self.top.update(control).map(|()| true)
    }

    /// The rates and the leaks, as they were given but for the diagonal.
    pub fn laplacian(&self) -> (Sparse, Vec<f64>) {
        let (level, mut rates) = (&self.top.level, vec![0.0; self.pattern.len()]);
        scatter(&level.rows.rates, &self.origin, &mut rates);
        (
            Sparse::new(self.pattern.clone(), rates),
            pick(&level.leaks, &self.position).collect(),
        )
    }

    pub fn apply(&mut self, rhs: &[f64], out: &mut [f64]) {
        scatter(rhs, &self.position, &mut self.rhs);
        self.top.cycle(&self.rhs, self.stretch, &mut self.x);
        for (out, x) in out.iter_mut().zip(pick(&self.x, &self.position)) {
            *out = x;
        }
    }

    /// GMRES on M itself, in the order in which it is stored.
    pub fn solve(
        &mut self,
        rhs: &[f64],
        relative_residual: f64,
        most_iterations: usize,
        control: &Control,
    ) -> Result<Solution, Stop> {
        scatter(rhs, &self.position, &mut self.rhs);
        let top = RefCell::new(&mut self.top);
        let operator = |x: &[f64], out: &mut [f64]| {
            out.fill(0.0);
            top.borrow().level.subtract_image(-1.0, x, out);
        };
        let cycle = |rhs: &[f64], x: &mut [f64]| top.borrow_mut().cycle(rhs, self.stretch, x);
        let found = krylov::solve(
            operator,
            cycle,
            &self.rhs,
            relative_residual,
            most_iterations,
            control,
        )?;
        Ok(Solution {
            x: pick(&found.x, &self.position).collect(),
            ..found
        })
    }
}

fn scatter(values: &[f64], places: &[u32], out: &mut [f64]) {
    places
        .iter()
        .zip(values)
        .for_each(|(&place, &value)| out[place as usize] = value);
}

impl Grid {
    fn update(&mut self, control: &Control) -> Result<(), Stop> {
        control.check()?;
        let level = &mut self.level;
        level.total_rows();
        level.relax_weights(WEIGHT_SWEEPS);
        if matches!(self.below, Below::Unknown) {
            log::trace!(
                "a level of {} nodes and {} rates",
                level.nodes(),
                level.rows.rates.len()
            );
            let below = match level.work() <= COARSEST_WORK {
                true => {
                    Plan::if_possible(&level.rows.to_sparse()).map(|plan| Below::Exact(plan, None))
                }
                false => Coarser::new(level).map(|coarser| Below::Coarser(coarser.into())),
            };
            self.below = below.unwrap_or(Below::Nothing);
        }
        match &mut self.below {
            Below::Unknown | Below::Nothing => {}
            Below::Exact(plan, factors) => {
                *factors = super::eliminate(plan, &level.rows.to_sparse(), &level.leaks, control)?;
                if let Some(factors) = factors {
                    level.weights.clone_from(&level.sources);
                    factors.solve_transposed(&mut level.weights);
                    level
                        .weights
                        .iter_mut()
                        .for_each(|weight| *weight = weight.min(Level::HEAVIEST));
                }
            }
            Below::Coarser(coarser) => {
                coarser.restrict(level);
                coarser.grid.update(control)?;
                let totals = pick(&coarser.grid.level.weights, &coarser.group);
                for ((weight, share), total) in
                    level.weights.iter_mut().zip(&coarser.shares).zip(totals)
                {
                    *weight = share * total;
                }
            }
        }
        Ok(())
    }

    /// Sets `x` to about M⁻¹·`rhs`. Sweeps come after the coarse correction only: that needs no
    /// residual, and leaves a small one.
    fn cycle(&mut self, rhs: &[f64], stretch: f64, x: &mut [f64]) {
        match &mut self.below {
            Below::Coarser(coarser) => {
                coarser.solve(rhs, stretch);
                let (coarse, group) = (&coarser.found[0], &coarser.group);
                self.level
                    .smooth(rhs, |node| coarse[group[node] as usize], x);
            }
            Below::Exact(_, Some(factors)) => {
                x.copy_from_slice(rhs);
                factors.solve(x);
            }
            _ => self.level.smooth(rhs, |_| 0.0, x),
        }
    }
}

impl Coarser {
    /// `None` if the groups are hardly fewer than the nodes.
    fn new(fine: &Level) -> Option<Self> {
        let groups = aggregate(fine);
        if 10 * groups.count > 9 * fine.nodes() {
            return None;
        }
        let (members, rows) = (groups.members(), &fine.rows);
        let (mut starts, mut cols) = (vec![0], Vec::new());
        let (mut slot, mut latest) = (vec![NONE; rows.rates.len()], vec![NONE; groups.count]);
        for group in 0..groups.count {
            let start = cols.len() as u32;
            for entry in members
                .row(group)
                .iter()
                .flat_map(|&node| rows.range(node as usize))
            {
                let other = groups.of[rows.cols()[entry] as usize];
                let latest = &mut latest[other as usize];
                if *latest == NONE || *latest < start {
                    *latest = cols.len() as u32;
                    cols.push(other);
                }
                slot[entry] = *latest;
            }
            starts.push(cols.len() as u32);
        }
        let order: Vec<u32> = (0..groups.count as u32).collect();
        let Arranged {
            rows,
            position,
            origin,
        } = Rows::arrange(&starts, &cols, &order);
        let mut moved = vec![NONE; cols.len()];
        (0..)
            .zip(origin)
            .for_each(|(new, old)| moved[old as usize] = new);
        slot.iter_mut()
            .for_each(|slot| *slot = moved[*slot as usize]);
        let level = Level::new(rows);
        Some(Self {
            group: pick(&position, &groups.of).collect(),
            slot,
            shares: vec![0.0; fine.nodes()],
            is_cheap: 5 * level.work() <= 2 * fine.work(),
            rhs: vec![0.0; groups.count],
            found: std::array::from_fn(|_| vec![0.0; groups.count]),
            grid: Grid {
                level,
                below: Below::Unknown,
            },
        })
    }

    /// Forms the coarse level from the `fine` one.
    fn restrict(&mut self, fine: &Level) {
        let coarse = &mut self.grid.level;
        for sums in [
            &mut coarse.weights,
            &mut coarse.sources,
            &mut coarse.leaks,
            &mut coarse.rows.rates,
        ] {
            sums.fill(0.0);
        }
        for (node, &group) in self.group.iter().enumerate() {
            coarse.weights[group as usize] += fine.weights[node];
            coarse.sources[group as usize] += fine.sources[node];
        }
        // Rates within a group go here, so that the loop needs no branch.
        let mut inside = [0.0; 8];
        for (node, &group) in self.group.iter().enumerate() {
            let share = fine.weights[node] / coarse.weights[group as usize];
            self.shares[node] = share;
            coarse.leaks[group as usize] += share * fine.leaks[node];
            let entries = fine.rows.range(node);
            for (&slot, rate) in self.slot[entries.clone()]
                .iter()
                .zip(&fine.rows.rates[entries])
            {
                *coarse
                    .rows
                    .rates
                    .get_mut(slot as usize)
                    .unwrap_or(&mut inside[node % 8]) += share * rate;
            }
        }
    }

    /// Finds the coarse correction for the fine right-hand side.
    fn solve(&mut self, fine_rhs: &[f64], stretch: f64) {
        let (rhs, [x, second]) = (&mut self.rhs, &mut self.found);
        rhs.fill(0.0);
        for ((&group, share), value) in self.group.iter().zip(&self.shares).zip(fine_rhs) {
            rhs[group as usize] += share * value;
        }
        self.grid.cycle(rhs, stretch, x);
        if self.is_cheap && matches!(self.grid.below, Below::Coarser(_)) {
            self.grid.level.subtract_image(stretch, x, rhs);
            self.grid.cycle(rhs, stretch, second);
            x.iter_mut()
                .zip(second)
                .for_each(|(x, second)| *x = stretch * (*x + *second));
        }
    }
}
