//! From a [`Problem`] to what the solvers take, and back.
//!
//! | Step | File | Does |
//! | --- | --- | --- |
//! | 1 | `hypotheses`, `visible_shares` | Derives what H1 and H2 fix. |
//! | 2 | `table`, `frame` | Chooses the states and moves that are left to solve for. |
//! | 3 | `limits`, `weights` | States the bounds, means and weights on those. |
//! | 4 | `reversible` | Makes the problem symmetric, so that its optimum is. |
//! | 5 | `counts`, `margins` | Adds states that take no time, to carry counted moves or arrivals. |
//! | 6 | `remainder` | Where every weight is known, finds the transport problem that is left. |

mod counts;
mod frame;
mod hypotheses;
mod limits;
mod margins;
mod places;
mod remainder;
mod reversible;
mod table;
mod visible_shares;
mod weights;

use std::sync::Arc;

use maxchain_model::{
    Assume, Chain, Constraints, Error, Graph, Kernel, KernelValues, Labyrinth, Problem, Reduction,
    Softness, Source, Target, Transport, Visits, Weights, objective,
};
use maxchain_numerics::{Control, Pattern, Sparse, Stop, compensated_sum, pick};

use crate::Solution;
use frame::Frame;
pub use hypotheses::Hypotheses;
use limits::Limits;
use remainder::Remainder;

/// A problem in the solvers' terms, with the way back to the user's.
#[derive(Clone, Debug)]
pub struct Presolved {
    frame: Frame,
    /// The frame's moves.
    moves: Arc<Pattern>,
    /// The entry of the constraints for each of those, unless it is the same.
    entries: Option<Vec<u32>>,
    /// What each state stands for that was added after the frame's.
    added: Vec<Subject>,
    /// The offset and the factor that take each mean to the user's.
    mean_units: Vec<[f64; 2]>,
    /// `None` if the problem is a transport problem as it stands.
    constraints: Option<Constraints>,
    remainder: Option<Remainder>,
    unreached: Vec<u32>,
}

/// What a weight or a count is of, by the user's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// The visits to a state, or its departures.
    State(u32),
    /// The traffic on a move.
    Move(u32, u32),
    /// The arrivals at a destination.
    Arrival(u32),
}

/// A solution in the user's terms.
#[derive(Clone, Debug)]
pub struct Restored {
    /// The whole chain.
    pub chain: Chain,
    /// The entropy rate: h(Z) under the paper's hypotheses, and otherwise that of the chain.
    pub entropy: f64,
    /// With counts or departures, the visits to each state in their unit.
    pub visits: Option<Vec<f64>>,
    /// How many allowed moves out of visited states no feasible chain uses.
    pub forced_zeros: usize,
}

/// Derives what the hypotheses of a table fix, and rewrites every fact for the solvers. Under the
/// paper's hypotheses the caller may have the `reduction` already. A softness that is still to be
/// chosen is 1.
///
/// Facts that contradict one another outright are [`Error::Contradiction`].
pub fn presolve(
    problem: &Problem,
    reduction: Option<Reduction>,
    control: &Control,
) -> Result<Presolved, Error> {
    rewrite(problem, reduction, true, control)
}

/// As [`presolve`], but each unknown entry of a table stays a move of its own, however many there are.
pub fn presolve_in_full(problem: &Problem, control: &Control) -> Result<Presolved, Error> {
    rewrite(problem, None, false, control)
}

fn rewrite(
    problem: &Problem,
    reduction: Option<Reduction>,
    may_add_hub: bool,
    control: &Control,
) -> Result<Presolved, Error> {
    problem.check()?;
    let facts = problem.facts();
    let (frame, mut constraints, visits) = match problem.source() {
        Source::Graph(graph) => {
            let is_stochastic = match facts.visits {
                Visits::Free => false,
                Visits::Counts { .. } => true,
                _ => graph.prior().is_some(),
            };
            let constraints = on_graph(graph, is_stochastic);
            (
                Frame::Graph(graph.clone()),
                constraints,
                facts.visits.clone(),
            )
        }
        Source::Table(table, Assume::Paper) => {
            let reduction = reduction.map_or_else(|| table.reduce(control), Ok)?;
            let labyrinth = table::labyrinth(&reduction, facts)?;
            let visits = Visits::Every(labyrinth.weights().clone());
            let constraints = on_graph(labyrinth.graph(), false);
            (Frame::Labyrinth(reduction, labyrinth), constraints, visits)
        }
        Source::Table(table, assume) => {
            let has_exits = *assume == Assume::H1 && !table.visible().is_empty();
            let visible = has_exits.then(|| table.visible_law(control)).transpose()?;
            table::constraints(table, visible, facts, may_add_hub)?
        }
    };
    let mut presolved = Presolved {
        frame,
        moves: constraints.moves.clone(),
        entries: None,
        added: Vec::new(),
        mean_units: Vec::new(),
        constraints: None,
        remainder: None,
        unreached: Vec::new(),
    };
    let strength = match facts.softness {
        Softness::Hard => None,
        Softness::Strength(strength) => Some(strength),
        Softness::Auto => Some(1.0),
    };
    if let Some((supply, demand)) =
        sums(&visits).filter(|_| strength.is_none() && !facts.constrains_moves())
    {
        let prior = match constraints.kernel.values {
            KernelValues::Binary(values) => Some(values),
            _ => None,
        };
        let transport = Transport::new(constraints.moves, prior, supply.clone(), demand.clone());
        presolved.remainder = Some(Remainder::whole(transport));
        return Ok(presolved);
    }
    let limits = Limits {
        problem,
        frame: &presolved.frame,
    };
    limits.add_bounds(&mut constraints)?;
    presolved.mean_units = limits.add_means(&mut constraints)?;
    control.check()?;
    weights::add(&mut constraints, &visits, strength);
    if facts.reversible {
        reversible::check_fixed_part(&presolved.frame)?;
        reversible::symmetrise(&mut constraints);
    }
    match &visits {
        Visits::Counts { moves, .. } => {
            counts::add_middles(&mut presolved, &mut constraints, moves, strength)?;
            presolved.unreached = counts::empty_unreached(&mut constraints, strength.is_some())?;
        }
        Visits::Margins { arrivals, .. } => {
            presolved.added = margins::close_up(&mut constraints, arrivals, strength);
        }
        _ => {}
    }
    control.check()?;
    presolved.remainder = Remainder::of(&constraints)?;
    presolved.constraints = Some(constraints);
    Ok(presolved)
}

/// The moves and kernel of a graph, with the targets still to come.
fn on_graph(graph: &Graph, is_stochastic: bool) -> Constraints {
    let values = graph.prior().cloned().map(KernelValues::Binary);
    Constraints {
        moves: graph.moves().clone(),
        kernel: Kernel {
            values: values.unwrap_or_default(),
            is_stochastic,
            reverse: None,
        },
        targets: Vec::new(),
        timed: graph.states(),
        total: None,
        bounds: Vec::new(),
        means: Vec::new(),
    }
}

fn strengthen(constraints: &mut Constraints, factor: f64) {
    for target in &mut constraints.targets {
        if let Target::Soft(_, strength) = target {
            *strength *= factor;
        }
    }
}

/// The row and column sums, where all are given.
fn sums(visits: &Visits) -> Option<(&Weights, &Weights)> {
    match visits {
        Visits::Every(weights) => Some((weights, weights)),
        Visits::Margins {
            departures,
            arrivals,
            ..
        } => Some((departures, arrivals)),
        _ => None,
    }
}

impl Presolved {
    /// The transport problem that is left, if every weight is known and nothing else is in the way.
    pub fn transport(&self) -> Option<&Transport> {
        self.remainder.as_ref().map(|rest| &rest.transport)
    }

    /// The transport problem, if its rows and columns are states with their own weights, and the
    /// graph of those states. Its verdicts then speak for themselves.
    pub fn plain_transport(&self) -> Option<(&Transport, &Graph)> {
        let graph = match &self.frame {
            Frame::Graph(graph) => graph,
            Frame::Labyrinth(_, labyrinth) => labyrinth.graph(),
            Frame::Table(_) | Frame::Lumped { .. } => return None,
        };
        let rest = self.remainder.as_ref().filter(|rest| rest.left.is_none())?;
        Some((&rest.transport, graph))
    }

    /// The general form. Only a [plain transport problem](Self::plain_transport) may lack it.
    pub fn constraints(&self) -> Option<&Constraints> {
        self.constraints.as_ref()
    }

    /// Multiplies the strength of every soft target by `factor`.
    pub fn strengthen(&mut self, factor: f64) {
        self.constraints
            .iter_mut()
            .for_each(|all| strengthen(all, factor));
    }

    /// Makes K this `value` on each of the frame's moves.
    pub fn flatten(&mut self, value: f64) {
        if let Some(Constraints { kernel, moves, .. }) = &mut self.constraints {
            let mut values = vec![value; self.moves.len()];
            values.resize(moves.len(), 1.0);
            (kernel.values, kernel.is_stochastic) = (KernelValues::Binary(values.into()), false);
        }
    }

    /// The constraints, [strengthened](Self::strengthen) by `factor`, with nothing known of the
    /// weights of some `states`. `None` if that leaves no count.
    pub fn without(&self, states: &[u32], factor: f64) -> Option<Constraints> {
        let mut constraints = self.constraints.clone()?;
        strengthen(&mut constraints, factor);
        states
            .iter()
            .for_each(|&state| constraints.targets[state as usize] = Target::Free);
        if constraints.total.is_none() {
            counts::empty_unreached(&mut constraints, true).ok()?;
        }
        Some(constraints)
    }

    /// The paper's reduction of a table, and its labyrinth.
    pub fn reduction(&self) -> Option<(&Reduction, &Labyrinth)> {
        match &self.frame {
            Frame::Labyrinth(reduction, labyrinth) => Some((reduction, labyrinth)),
            _ => None,
        }
    }

    /// The states in parts of the graph that no count reaches. They are given no traffic.
    pub fn unreached(&self) -> &[u32] {
        &self.unreached
    }

    /// The user's chain, from a solution of the [transport problem](Self::transport) if it has no
    /// law, and otherwise of the [constraints](Self::constraints). Its matrix and law are taken.
    pub fn restore(&self, problem: &Problem, solution: &mut Solution) -> Result<Restored, Error> {
        let nothing = Sparse::from_triplets(0, 0, []);
        let found = std::mem::replace(&mut solution.matrix, nothing);
        let (mut forced_zeros, is_scaled) =
            (solution.assessment.forced_zeros, solution.law.is_empty());
        let remainder = self.remainder.as_ref().filter(|_| is_scaled);
        let is_whole = self.constraints.is_none();
        let (values, visits) = match (remainder, &self.constraints) {
            (Some(rest), Some(constraints)) => {
                forced_zeros += rest.closed_moves(constraints).count();
                (
                    rest.restore(constraints, found.values()),
                    rest.visits.clone(),
                )
            }
            (Some(rest), None) => (
                found.into_parts().1,
                rest.transport.supply().shares().to_vec(),
            ),
            (None, _) => {
                let values = match &self.entries {
                    Some(entries) => pick(found.values(), entries).collect(),
                    None => found.values()[..self.moves.len()].to_vec(),
                };
                (values, solution.law[..self.moves.rows()].to_vec())
            }
        };
        let matrix = Sparse::new(self.moves.clone(), values);
        let timed = self
            .constraints
            .as_ref()
            .map_or(visits.len(), |all| all.timed);
        let total = if is_whole {
            1.0
        } else {
            compensated_sum(visits[..timed].iter().copied())
        };
        if !total.is_normal() {
            let why = "the traffic that was found is too small or too great to write down";
            return Err(Error::Stopped(Stop::Stalled(why.into())));
        }
        let law: Vec<f64> = visits.iter().map(|visits| visits / total).collect();
        if !self.added.is_empty() {
            let is_closed =
                |&(from, _, value): &(u32, u32, f64)| value == 0.0 && law[from as usize] > 0.0;
            forced_zeros = forced_zeros.min(matrix.triplets().filter(is_closed).count());
        }
        let mut entropy = match is_whole {
            true => solution.assessment.entropy,
            false => objective::entropy_rate(&matrix, &law),
        };
        let visits = match problem.facts().visits {
            Visits::Counts { .. } => Some(visits),
            Visits::Margins { total, .. } => Some(law.iter().map(|share| share * total).collect()),
            _ => None,
        };
        let is_stationary = !matches!(problem.facts().visits, Visits::Margins { .. });
        let is_checked = solution.assessment.flaw.is_none();
        let chain = self
            .frame
            .assemble(matrix, is_stationary.then_some(law), is_checked)?;
        if let (Frame::Lumped { .. }, Some(law)) = (&self.frame, chain.stationary()) {
            entropy = chain.entropy_rate(law);
        }
        Ok(Restored {
            chain,
            entropy,
            visits,
            forced_zeros,
        })
    }

    /// The solution of the transport problem that `chain` holds, if it has the right shape.
    pub fn transport_matrix(&self, chain: &Chain) -> Option<Sparse> {
        let (rest, stored) = (self.remainder.as_ref()?, chain.sparse_part());
        let moves = rest.transport.moves();
        if let (Frame::Graph(_), None) = (&self.frame, &self.constraints) {
            return (stored.pattern() == moves).then(|| stored.clone());
        }
        let share = |(from, to): (u32, u32)| {
            let left = rest.left.as_ref().map_or(1.0, |left| left[from as usize]);
            let (from, to) = (self.frame.state(from)?, self.frame.state(to)?);
            Some(chain.get(from as usize, to as usize) / (left * self.frame.scale()))
        };
        let shares = moves.pairs().map(share).collect::<Option<_>>()?;
        Some(Sparse::new(moves.clone(), shares))
    }

    /// The user's moves that a completion never makes, given those of the transport problem.
    pub fn forced_moves(&self, entries: &[u32]) -> Vec<(u32, u32)> {
        let Some(rest) = &self.remainder else {
            return Vec::new();
        };
        let free = entries.iter().map(|&entry| rest.origin(entry));
        let closed = self
            .constraints
            .iter()
            .flat_map(|all| rest.closed_moves(all));
        let mut moves: Vec<_> = free
            .chain(closed)
            .filter_map(|entry| self.move_of(entry))
            .collect();
        moves.sort_unstable();
        moves
    }

    /// The user's move that an entry of the constraints stands for.
    pub fn move_of(&self, entry: u32) -> Option<(u32, u32)> {
        let moves = self
            .constraints
            .as_ref()
            .map_or(&self.moves, |all| &all.moves);
        let from = moves.starts().partition_point(|&start| start <= entry) as u32 - 1;
        let to = moves.indices()[entry as usize];
        let to = match self.constraints {
            None => self.frame.state(to)?,
            Some(_) => match self.subject(to)? {
                Subject::State(to) | Subject::Move(_, to) | Subject::Arrival(to) => to,
            },
        };
        match self.subject(from)? {
            Subject::State(from) => Some((from, to)),
            _ => None,
        }
    }

    /// What the target of a state of the constraints is of, unless the state is only a device.
    pub fn subject(&self, state: u32) -> Option<Subject> {
        match (state as usize).checked_sub(self.moves.rows()) {
            Some(place) => self.added.get(place).copied(),
            None => self.frame.state(state).map(Subject::State),
        }
    }

    /// The user's states among some `states` of the constraints.
    pub fn states(&self, states: &[u32]) -> Vec<u32> {
        let own = states
            .iter()
            .filter(|&&state| (state as usize) < self.moves.rows());
        own.filter_map(|&state| self.frame.state(state)).collect()
    }

    /// The user's value of a mean, from its value in the constraints.
    pub fn mean_of(&self, mean: usize, value: f64) -> Option<f64> {
        let [offset, factor] = self.mean_units.get(mean)?;
        Some(offset + factor * value)
    }

    /// A value for each state of the constraints, as one for each of the user's (the hidden ones
    /// under the paper's hypotheses), and those of the added states.
    pub fn spread(&self, mut values: Vec<f64>) -> (Vec<f64>, Vec<f64>) {
        let timed = self
            .constraints
            .as_ref()
            .map_or(values.len(), |all| all.timed);
        let added = values.split_off(timed.min(values.len()));
        match &self.frame {
            Frame::Lumped { places, .. } => (pick(&values, places).collect(), added),
            _ => (values, added),
        }
    }

    /// The inverse of [`spread`](Self::spread), on its two parts in a row.
    pub fn gather(&self, values: &[f64]) -> Vec<f64> {
        match &self.frame {
            Frame::Lumped { table, .. } if values.len() >= table.states() => {
                let states = [table.hidden(), &table.visible()[..1]].concat();
                let added = values[table.states()..].iter().copied();
                pick(values, &states).chain(added).collect()
            }
            _ => values.to_vec(),
        }
    }
}
