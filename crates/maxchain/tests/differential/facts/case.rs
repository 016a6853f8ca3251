//! A problem in exact numbers, and the same as a user would state it.

use std::fmt;

use dashu_ratio::RBig;
use maxchain::{
    Assume, Error, Graph, Labels, Number, PartialChain, Pattern, Problem, Relation, Sparse, Weights,
};

#[derive(Clone, Default)]
pub struct Case {
    pub states: usize,
    /// In the order of a matrix's entries.
    pub moves: Vec<Move>,
    /// `None` for a graph.
    pub table: Option<Assume>,
    /// What the hypotheses fix, by construction: the weights of the first states.
    pub derived: Vec<RBig>,
    /// How many of those states are visible.
    pub visible: usize,
    pub visits: Visits,
    pub soft: Option<f64>,
    pub floor: Option<RBig>,
    pub means: Vec<Mean>,
    pub is_reversible: bool,
    /// The orders of magnitude that the data were drawn over.
    pub orders: usize,
}

#[derive(Clone, Default)]
pub struct Move {
    pub from: usize,
    pub to: usize,
    pub prior: Option<f64>,
    pub known: Option<RBig>,
    pub bounds: Option<[RBig; 2]>,
    pub count: Option<RBig>,
}

#[derive(Clone, Default)]
pub enum Visits {
    #[default]
    Free,
    Every(Vec<RBig>),
    Known(Vec<(usize, RBig)>),
    /// At states. The moves hold their own.
    Counts(Vec<(usize, RBig)>),
    /// Departures and arrivals.
    Margins(Vec<RBig>, Vec<RBig>),
}

#[derive(Clone)]
pub struct Mean {
    /// One for each move.
    pub costs: Vec<RBig>,
    /// Whether the moves out of each state cost the same, and are stated so.
    pub is_by_state: bool,
    pub relation: Relation,
    pub value: RBig,
}

impl Case {
    pub fn columns(&self) -> usize {
        match &self.visits {
            Visits::Margins(_, arrivals) => arrivals.len(),
            _ => self.states,
        }
    }

    /// The moves out of a state.
    pub fn leaving(&self, state: usize) -> Vec<usize> {
        self.moves_where(|step| step.from == state)
    }

    pub fn entering(&self, state: usize) -> Vec<usize> {
        self.moves_where(|step| step.to == state)
    }

    pub fn moves_where(&self, holds: impl Fn(&Move) -> bool) -> Vec<usize> {
        let all = 0..self.moves.len();
        all.filter(|&at| holds(&self.moves[at])).collect()
    }

    pub fn problem(&self) -> Result<Problem, Error> {
        let (rows, cols) = (self.states, self.columns());
        let [labels, destinations] = [rows, cols].map(|len| Labels::counted(0, len));
        let ends = |step: &Move| (step.from as u32, step.to as u32);
        let number = |value: &RBig| Number::from(value.clone());
        let numbers = |values: &[RBig]| values.iter().map(number).collect::<Vec<_>>();
        let by_state = |values: &[(usize, RBig)]| -> Vec<_> {
            let read = |(state, value): &(usize, RBig)| (*state as u32, number(value));
            values.iter().map(read).collect()
        };
        let by_move = |value: &dyn Fn(usize, &Move) -> Option<RBig>| -> Vec<_> {
            let read = |(at, step)| Some((ends(step).0, ends(step).1, value(at, step)?.into()));
            self.moves.iter().enumerate().filter_map(read).collect()
        };
        let mut problem = match self.table {
            None => {
                let moves = Pattern::from_pairs(rows, cols, self.moves.iter().map(ends));
                Problem::from(Graph::rectangular(labels, destinations, moves)?)
            }
            Some(assume) => {
                let unknown = self.moves.iter().filter(|step| step.known.is_none());
                let unknown: Vec<_> = unknown.map(ends).collect();
                let known: Vec<(_, _, Number)> = by_move(&|_, step| step.known.clone());
                Problem::from(PartialChain::from_table(labels, known, &unknown)?)
                    .assuming(assume)?
            }
        };
        if self.moves.iter().any(|step| step.prior.is_some()) {
            let entry = |step: &Move| Some((ends(step).0, ends(step).1, step.prior?));
            let entries = self.moves.iter().filter_map(entry);
            problem = problem.prior(Sparse::from_triplets(rows, cols, entries))?;
        }
        problem = match &self.visits {
            Visits::Free => problem,
            Visits::Every(all) => problem.stationary(Weights::from_numbers(&numbers(all))?)?,
            Visits::Known(some) => problem.known_weights(by_state(some))?,
            Visits::Counts(some) => {
                let links = by_move(&|_, step| step.count.clone());
                problem.counts(by_state(some))?.link_counts(links)?
            }
            Visits::Margins(out, into) => problem.margins(numbers(out), numbers(into))?,
        };
        let bounds = self.moves.iter().filter_map(|step| {
            let [least, greatest] = step.bounds.as_ref()?.each_ref().map(number);
            Some((ends(step).0, ends(step).1, least, greatest))
        });
        problem = problem.bounds(bounds)?;
        for (index, mean) in self.means.iter().enumerate() {
            let name = format!("cost {index}");
            problem = if mean.is_by_state {
                let cost = |state| Some((state, mean.costs[*self.leaving(state).first()?].clone()));
                let costs: Vec<_> = (0..rows).filter_map(cost).collect();
                problem.state_costs(&name, by_state(&costs))?
            } else {
                problem.move_costs(&name, by_move(&|at, _| Some(mean.costs[at].clone())))?
            };
            problem = problem.mean(&name, mean.relation, number(&mean.value))?;
        }
        if let Some(floor) = &self.floor {
            problem = problem.floor(number(floor))?;
        }
        if let Some(strength) = self.soft {
            problem = problem.soft(strength)?;
        }
        Ok(match self.is_reversible {
            true => problem.reversible(),
            false => problem,
        })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |values: &[RBig]| -> String {
            values.iter().map(|value| format!(" {value}")).collect()
        };
        let pairs = |values: &[(usize, RBig)]| -> String {
            let pair = |(state, value): &(usize, RBig)| format!(" {state}: {value}");
            values.iter().map(pair).collect()
        };
        let source = self.table.map_or("graph", Assume::name);
        write!(f, "  {source}, {} states", self.states)?;
        match &self.visits {
            Visits::Free => {}
            Visits::Every(all) => write!(f, ", stationary{}", list(all))?,
            Visits::Known(some) => write!(f, ", known weights{}", pairs(some))?,
            Visits::Counts(some) => write!(f, ", counts{}", pairs(some))?,
            Visits::Margins(out, into) => {
                write!(f, ", departures{}, arrivals{}", list(out), list(into))?
            }
        }
        let settings = [
            self.soft.map(|strength| format!(", soft {strength}")),
            self.floor.as_ref().map(|floor| format!(", floor {floor}")),
            self.is_reversible.then(|| ", reversible".into()),
        ];
        write!(
            f,
            "{}\n  moves",
            String::from_iter(settings.into_iter().flatten())
        )?;
        for step in &self.moves {
            let facts = [
                step.known.as_ref().map(|known| format!(" = {known}")),
                step.prior.map(|prior| format!(" prior {prior:e}")),
                step.bounds
                    .as_ref()
                    .map(|ends| format!(" within{}", list(ends))),
                step.count.as_ref().map(|count| format!(" count {count}")),
            ];
            let facts = String::from_iter(facts.into_iter().flatten());
            write!(f, " {}>{}{facts};", step.from, step.to)?;
        }
        for mean in &self.means {
            let (costs, symbol) = (list(&mean.costs), mean.relation.symbol());
            write!(f, "\n  mean of{costs} {symbol} {}", mean.value)?;
        }
        Ok(())
    }
}
