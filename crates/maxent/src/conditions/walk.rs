//! The Newton system as a random walk.
//!
//! Without the border, and with u eliminated, the system is I − Q for a stochastic Q on two nodes a
//! state. The walk runs forwards by P and backwards by P*, and turns round at known weights. With
//! k = 2t − 1, each state has
//!
//! ```text
//! t x − (1 − t) V − k P V   and   t V − (1 − t) x − k P* x.
//! ```
//!
//! That is exact unless a state whose weight is not known has entries that are. Those are taken as
//! free here, since the walk only preconditions.

use std::sync::Arc;

use maxchain_numerics::directed::Preconditioner;
use maxchain_numerics::lu::Lines;
use maxchain_numerics::parallel::{self, Blocks};
use maxchain_numerics::{Control, Pattern, Real, Sparse, Stop};

use super::{Jacobian, wide};

/// At t = 1/2 a state's two equations coincide, so t is kept this far above it.
const LEAST_TURN: f64 = 0.51;
/// An equation with less on its diagonal than this says little about its own unknown.
const LEAST_DIAGONAL: f64 = 0.01;
/// The least leak, which keeps every pivot positive.
const LEAST_LEAK: f64 = 1e-15;

/// An approximate inverse of the states' equations. Node 2d holds V(d), and node 2d + 1 holds x(d).
pub(super) struct Walk {
    pattern: Arc<Pattern>,
    /// The places in the pattern of each move forwards, each move backwards, and each node's link
    /// to its twin, if it has one.
    forward: Vec<u32>,
    backward: Vec<u32>,
    twin: Vec<Option<u32>>,
    /// t for each state.
    firmness: Vec<f64>,
    /// The part of each row that follows its logits.
    free_mass: Vec<f64>,
    is_inexact: bool,
    regularisation: f64,
    inverse: Option<Preconditioner>,
    side: Vec<f64>,
    solution: Vec<f64>,
}

impl Walk {
    pub fn new<R: Real>(jacobian: &Jacobian<R>) -> Self {
        let (data, live) = (jacobian.data, jacobian.data.live);
        let firmness = live.tabulate(|state| match data.softness[state][0].rounded() {
            firm if data.turns(state) => firm.max(LEAST_TURN),
            firm => firm,
        });
        let turns = |state: u32| u32::from(data.turns(state as usize));
        let forward = live
            .moves
            .pairs()
            .map(|(from, to)| (2 * from + turns(from), 2 * to));
        let backward = live
            .sources
            .pairs()
            .map(|(to, from)| (2 * to + 1 - turns(to), 2 * from + 1));
        let nodes = 2 * live.count();
        let has_twin = |node: &u32| match firmness[*node as usize / 2] {
            0.0 => data.has_limits(),
            firm => firm < 1.0,
        };
        let twins = (0..nodes as u32)
            .filter(has_twin)
            .map(|node| (node, node ^ 1));
        let pattern = Pattern::from_pairs(
            nodes,
            nodes,
            forward.clone().chain(backward.clone()).chain(twins),
        );
        let place =
            |(from, to): (u32, u32)| pattern.find(from as usize, to as usize).map(|at| at as u32);
        let (forward, backward) = parallel::join(
            live.moves.len(),
            || forward.filter_map(place).collect(),
            || backward.filter_map(place).collect(),
        );
        Self {
            forward,
            backward,
            twin: (0..nodes as u32)
                .map(|node| place((node, node ^ 1)))
                .collect(),
            pattern: pattern.into(),
            firmness,
            free_mass: Vec::new(),
            is_inexact: false,
            regularisation: 0.0,
            inverse: None,
            side: vec![0.0; nodes],
            solution: vec![0.0; nodes],
        }
    }

    /// Takes the rates of `jacobian`. The walk also ends at the `grounded` states.
    pub fn update<R: Real>(
        &mut self,
        jacobian: &Jacobian<R>,
        reversed: &[R],
        grounded: &[u32],
        control: &Control,
    ) -> Result<(), Stop> {
        let (data, live, rows) = (jacobian.data, jacobian.data.live, jacobian.rows);
        self.regularisation = jacobian.regularisation.to_f64();
        self.free_mass = live.tabulate(|state| wide(jacobian.free_mass(state)).to_f64());
        self.is_inexact =
            (0..live.count()).any(|state| !data.is_hard(state) && self.free_mass[state] < 0.99);
        let (mut rates, mut leaks) = (
            vec![0.0; self.pattern.len()],
            vec![LEAST_LEAK; self.pattern.rows()],
        );
        for (state, &firm) in self.firmness.iter().enumerate() {
            let (value, row, pace) = (2 * state, 2 * state + 1, (2.0 * firm - 1.0).abs());
            if jacobian
                .point
                .standing(live, live.part_of[state] as usize)
                .is_none()
            {
                leaks[value..=row].fill(1.0);
                continue;
            }
            let mut step = |place: u32, share: R| rates[place as usize] += pace * share.rounded();
            if data.is_hard(state) {
                jacobian
                    .free_entries(state)
                    .for_each(|(entry, share)| step(self.forward[entry], share));
                leaks[row] += f64::from(
                    live.moves
                        .range(state)
                        .all(|entry| jacobian.freedom[entry] == 0.0),
                );
            } else {
                live.moves.range(state).for_each(|entry| {
                    step(self.forward[entry], R::narrow(rows.probabilities[entry]))
                });
            }
            let mut unmoved = 0.0;
            for (at, &from) in live.sources.range(state).zip(live.sources.row(state)) {
                let share = reversed[at];
                let [free, held] = match data.is_hard(from as usize) {
                    true => jacobian.split(live.arriving[at] as usize, share),
                    false => [Some(share), None],
                };
                step(self.backward[at], free.unwrap_or_default());
                unmoved += held.unwrap_or_default().rounded();
            }
            let ties = if data.turns(state) {
                [1.0 - firm; 2]
            } else {
                [firm, firm + pace * unmoved]
            };
            for (node, rate) in [value, row].into_iter().zip(ties) {
                self.twin[node]
                    .into_iter()
                    .for_each(|place| rates[place as usize] += rate);
            }
            let leak = pace
                * (self.regularisation
                    + f64::from(grounded.binary_search(&(state as u32)).is_ok()));
            leaks[value] += leak;
            leaks[row] += if data.turns(state) { 0.0 } else { leak };
        }
        let log_law = live.tabulate(|state| [wide(jacobian.point.law[state]).ln(); 2]);
        let (rates, weights) = (
            Sparse::new(self.pattern.clone(), rates),
            Some(log_law.as_flattened()),
        );
        match &mut self.inverse {
            Some(inverse) => inverse.update(&rates, &leaks, weights, control)?,
            None => self.inverse = Some(Preconditioner::new(&rates, &leaks, weights, control)?),
        }
        Ok(())
    }

    /// Moves to a dearer inverse, if there is one.
    pub fn strengthen(&mut self) -> bool {
        self.inverse
            .as_mut()
            .is_some_and(Preconditioner::strengthen)
    }

    /// Sets `out` to about the states' unknowns, for their equations' right-hand `side`.
    pub fn apply(&mut self, matrix: &Lines<f64>, side: &[f64], out: &mut [f64]) {
        // The right-hand sides of a state's row, gain and balance, as the walk's equations have them.
        let by_role = |state: usize, firm: f64| {
            let ([first, row, last], mass) = (side.as_chunks().0[state], self.free_mass[state]);
            let [gain, balance] = if firm > 0.5 {
                [last, first]
            } else {
                [first, last]
            };
            [
                if mass > 0.0 || firm == 1.0 { row } else { 0.0 },
                gain + (1.0 - firm) * mass * row,
                balance,
            ]
        };
        let blocks = Blocks::even(self.firmness.len(), out.len());
        blocks.fill(self.side.as_chunks_mut().0, |state| {
            let firm = self.firmness[state];
            let [row, gain, balance] = by_role(state, firm);
            let (forward, backward) = (
                firm * row - gain,
                gain - (2.0 * firm - 1.0) * balance - (1.0 - firm) * row,
            );
            if firm > 0.5 {
                [backward, forward]
            } else {
                [-forward, -backward]
            }
        });
        let inverse = self
            .inverse
            .as_mut()
            .expect("the walk is updated before it is applied");
        inverse.apply(&self.side, &mut self.solution);
        let (solution, regularisation, border) = (&self.solution, self.regularisation, out.len());
        blocks.fill(out.as_chunks_mut().0, |state| {
            let (firm, [value, x]) = (self.firmness[state], solution.as_chunks().0[state]);
            let ([row, gain, _], pace) = (by_role(state, firm), 2.0 * firm - 1.0);
            let weight = if pace.abs() > 0.5 || self.free_mass[state] == 0.0 {
                let leak = if pace < 0.0 {
                    regularisation * value
                } else {
                    0.0
                };
                (gain - (1.0 - firm) * (value - x + row)) / pace + leak
            } else {
                let values = matrix
                    .line(3 * state + 1)
                    .filter(|&(at, _)| at % 3 == 0 && at < border);
                row - x
                    - values
                        .map(|(at, share)| share * solution[at / 3 * 2])
                        .sum::<f64>()
            };
            let x = if self.free_mass[state] > 0.0 {
                x
            } else {
                side[3 * state + 1] - weight
            };
            [value, x, weight]
        });
        if self.is_inexact {
            self.relax(matrix, side, out, &blocks);
        }
    }

    /// One Gauss–Seidel pass over the true equations that the walk only approximates: the rows with
    /// held entries, then the balance of the free states, and then that of the known ones.
    fn relax(&mut self, matrix: &Lines<f64>, side: &[f64], out: &mut [f64], blocks: &Blocks) {
        let corrections = &mut self.side[..self.firmness.len()];
        for unknown in [1, 2, 0] {
            blocks.fill(corrections, |state| {
                let (line, firm) = (3 * state + unknown, self.firmness[state]);
                if ![
                    firm == 1.0,
                    firm < 1.0 && self.free_mass[state] < 1.0,
                    firm < 0.5,
                ][unknown]
                {
                    return 0.0;
                }
                let (mut miss, mut diagonal) = (side[line], 0.0);
                for (at, value) in matrix.line(line) {
                    miss -= value * out.get(at).unwrap_or(&0.0);
                    diagonal += if at == line { value } else { 0.0 };
                }
                if diagonal.abs() > LEAST_DIAGONAL {
                    miss / diagonal
                } else {
                    0.0
                }
            });
            for (unknowns, correction) in out.as_chunks_mut::<3>().0.iter_mut().zip(&*corrections) {
                unknowns[unknown] += correction;
                // A change in u leaves x + u as its row has it.
                unknowns[1] -= if unknown == 2 { *correction } else { 0.0 };
            }
        }
    }
}
