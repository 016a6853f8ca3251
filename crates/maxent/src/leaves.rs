//! Peels the leaves off a scaling problem, as Karp and Sipser (1981) do for matchings.
//!
//! A row or column with one move puts all its weight there. That may leave a neighbour with one
//! move, or with no weight, which forces its other moves to zero. So dead ends, chains and trees
//! are solved exactly, and their forced zeros found with no max-flow.

use std::sync::Arc;

use maxchain_model::{Transport, Weights};
use maxchain_numerics::exact::{Whole, bit_length};
use maxchain_numerics::parallel::tabulate;
use maxchain_numerics::{Wide, pick, sum_over, with_whole};

use crate::beta::{Beta, LEAST_ENTRY};

/// A smaller problem is solved in less time than peeling would save.
const LEAST_MOVES: usize = 256;

/// What is left of a problem, and the way back. Node `rows + e` is column `e`.
pub(crate) struct Core {
    pub transport: Transport,
    /// The problem's number for each of the core's rows, columns and moves.
    rows: Vec<u32>,
    pub cols: Vec<u32>,
    entries: Vec<u32>,
    /// The sums of the core's rows, on the scale of the leaves' flows.
    supply: Vec<f64>,
    /// In the order in which they came off.
    leaves: Vec<Leaf>,
}

struct Leaf {
    node: u32,
    neighbour: u32,
    entry: u32,
    /// The flow on its move, lifted as the problem's sums are.
    flow: f64,
}

impl Core {
    /// `None` if peeling a problem with positive sums would not pay, or shows it to be infeasible.
    pub fn of(whole: &Transport) -> Option<Self> {
        let bits = bit_length(whole.sums().total) + 1;
        is_worth_peeling(whole).then(|| with_whole!(bits, T => Self::peel::<T>(whole)))?
    }

    fn peel<T: Whole>(whole: &Transport) -> Option<Self> {
        let (moves, sums) = (whole.moves(), whole.sums());
        let (rows, (sources, origin)) = (moves.rows(), moves.transpose_with_origin());
        let mut left = sums.rows.times(&T::from_small(1));
        left.extend(sums.cols.times(&T::from_small(1)));
        let ends = |node: usize| match node.checked_sub(rows) {
            None => moves.range(node),
            Some(col) => sources.range(col),
        };
        // The (neighbour, entry) at one of a node's ends.
        let across = |node: usize, end: usize| match node < rows {
            true => (rows + moves.indices()[end] as usize, end as u32),
            false => (sources.indices()[end] as usize, origin[end]),
        };
        let mut degree: Vec<usize> = (0..left.len()).map(|node| ends(node).len()).collect();
        let mut pending: Vec<usize> = (0..left.len()).filter(|&node| degree[node] <= 1).collect();
        let (mut is_kept, mut kept, mut leaves) = (vec![true; left.len()], left.len(), Vec::new());
        // A problem cannot be empty, so the last pair stays.
        while let Some(node) = pending.pop().filter(|_| kept > 2) {
            if !std::mem::take(&mut is_kept[node]) {
                continue;
            }
            kept -= 1;
            let mut amount = std::mem::take(&mut left[node]);
            for (neighbour, entry) in ends(node).map(|end| across(node, end)) {
                if !is_kept[neighbour] {
                    continue;
                }
                if amount.is_positive() {
                    (amount <= left[neighbour]).then_some(())?;
                    leaves.push(Leaf {
                        node: node as u32,
                        neighbour: neighbour as u32,
                        entry,
                        flow: amount.to_scaled(sums.lift()),
                    });
                    left[neighbour] -= &std::mem::take(&mut amount);
                }
                degree[neighbour] -= 1;
                if degree[neighbour] <= 1 || !left[neighbour].is_positive() {
                    pending.push(neighbour);
                }
            }
            (!amount.is_positive()).then_some(())?;
        }
        let [(rows, supply), (cols, demand)] = [0..rows, rows..left.len()].map(|nodes| {
            let first = nodes.start;
            let with_sum = |node: usize| ((node - first) as u32, std::mem::take(&mut left[node]));
            let kept = nodes.filter(|&node| is_kept[node]).map(with_sum);
            kept.unzip::<_, _, Vec<_>, Vec<_>>()
        });
        let [supply, demand] =
            [supply, demand].map(|sums| Weights::from_integers(T::store(sums)).ok());
        let is_usable = |weights: &Weights| weights.least_share() >= LEAST_ENTRY;
        let (supply, demand) = (supply.filter(is_usable)?, demand.filter(is_usable)?);
        let (core, entries) = moves.select(&rows, &cols);
        let kernel = whole
            .kernel()
            .map(|kernel| Arc::new(pick(kernel, &entries).collect()));
        log::debug!("peeling leaves {} of {} moves", core.len(), moves.len());
        Some(Self {
            supply: supply.exact().to_scaled(sums.lift()),
            transport: Transport::new(core.into(), kernel, supply, demand),
            rows,
            cols,
            entries,
            leaves,
        })
    }

    /// β of the `whole`, from the core's. Each leaf takes the factor that gives its move its flow.
    pub fn extend(&self, whole: &Transport, beta: &Beta) -> Beta {
        let (moves, rows) = (self.transport.moves(), whole.moves().rows());
        let kernel = |entry: u32| {
            whole
                .kernel()
                .map_or(Wide::ONE, |values| values[entry as usize].into())
        };
        let alpha = tabulate(self.rows.len(), 8, |row| {
            let term = |entry: usize| {
                kernel(self.entries[entry]) * beta.0[moves.indices()[entry] as usize]
            };
            Wide::from(self.supply[row]) / sum_over(moves.range(row), &term)
        });
        let mut factors = vec![Wide::ONE; rows + whole.moves().cols()];
        let cols = self.cols.iter().map(|&col| rows + col as usize);
        let nodes = self.rows.iter().map(|&row| row as usize).chain(cols);
        nodes
            .zip(alpha.iter().chain(&beta.0))
            .for_each(|(node, &factor)| factors[node] = factor);
        for leaf in self.leaves.iter().rev() {
            factors[leaf.node as usize] =
                Wide::from(leaf.flow) / (kernel(leaf.entry) * factors[leaf.neighbour as usize]);
        }
        Beta(factors.split_off(rows))
    }

    /// P on the moves of the `whole`, from the core's β.
    pub fn rows(&self, whole: &Transport, beta: &Beta) -> Vec<f64> {
        let (of_core, supply) = (beta.rows(&self.transport), whole.sums().lifted_rows());
        let mut probabilities = vec![0.0; whole.moves().len()];
        let mut set = |entry: u32, p: f64| {
            probabilities[entry as usize] = if p < LEAST_ENTRY { 0.0 } else { p }
        };
        for (row, (&origin, left)) in self.rows.iter().zip(&self.supply).enumerate() {
            let part = left / supply[origin as usize];
            let entries = self.transport.moves().range(row);
            entries.for_each(|entry| set(self.entries[entry], part * of_core[entry]));
        }
        for leaf in &self.leaves {
            set(
                leaf.entry,
                leaf.flow / supply[leaf.node.min(leaf.neighbour) as usize],
            );
        }
        probabilities
    }
}

/// Whether many rows have one move, or one such row takes all of a column that others lead to.
fn is_worth_peeling(whole: &Transport) -> bool {
    let (moves, supply, demand) = (
        whole.moves(),
        whole.supply().shares(),
        whole.demand().shares(),
    );
    if moves.len() < LEAST_MOVES {
        return false;
    }
    let leaves = (0..moves.rows()).filter(|&row| moves.range(row).len() == 1);
    let lengths = std::cell::LazyCell::new(|| moves.column_lengths());
    let forces_zeros = |row: usize| {
        let col = moves.row(row)[0] as usize;
        supply[row] >= demand[col] && lengths[col] > 1
    };
    4 * leaves.clone().count() >= moves.rows() || leaves.clone().any(forces_zeros)
}
