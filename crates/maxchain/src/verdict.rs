//! From checked evidence for or against a completion to the answer, which names the facts at fault.

use maxchain_feasibility::{self as feasibility, Conflict, Feasible, Obstruction, Side};
use maxchain_maxent::presolve::Subject;
use maxchain_model::{Assume, Reduction, Source, Visits};
use maxchain_numerics::exact::{IBig, bit_length};

use crate::prepared::Prepared;
use crate::{
    Answer, Attainable, Certificate, Change, Culprit, Fact, Model, Outcome, Problem, Refutation,
    States, Witness, explain,
};

/// The weights that H1 gives are `f64`, so a proof that rests on less than this proves nothing.
const DERIVED_ROUNDING: f64 = 1e-15;

impl Prepared<'_> {
    pub fn feasible(&self, feasible: Feasible) -> Answer {
        let forced_zeros = self.presolved.forced_moves(&feasible.forced_zeros);
        let (count, flow) = (forced_zeros.len(), feasible.flow);
        let mut answer = self.answer(Outcome::Feasible(Witness::Flow { flow, forced_zeros }));
        (answer.report.forced_zeros, answer.report.rounded) = (Some(count), feasible.rounded);
        answer
    }

    pub fn witnessed(&self, witness: feasibility::Witness, rounded: bool) -> Answer {
        let mut answer = self.answer(Outcome::Feasible(match witness {
            feasibility::Witness::Flow(flow) => Witness::Circulation(flow),
            feasibility::Witness::EndComponent => Witness::Cycle,
        }));
        answer.report.rounded = rounded;
        answer
    }

    /// The answer of an obstruction in a plain transport problem.
    pub fn obstructed(&self, obstruction: Obstruction) -> Answer {
        let plain = self.presolved.plain_transport();
        let (transport, graph) = plain.expect("only a plain transport problem is obstructed");
        let is_open = matches!(self.problem.facts().visits, Visits::Margins { .. });
        let [rows, columns] = [graph.labels(), graph.destinations()]
            .map(|labels| |states: &[u32]| States::new(labels, states.to_vec()));
        let (weight, deficit) = (obstruction.weight, obstruction.deficit);
        let certificate = match obstruction.side {
            Side::Overloaded => Certificate::Overloaded {
                overloaded: rows(&obstruction.states),
                successors: columns(&obstruction.neighbours),
                weight,
                deficit,
            },
            Side::Starved => Certificate::Starved {
                starved: columns(&obstruction.states),
                predecessors: rows(&obstruction.neighbours),
                weight,
                deficit,
            },
        };
        let mut explanation = match is_open {
            true => explain::margins(&obstruction, transport, graph),
            false => explain::obstruction(&obstruction, transport, graph.labels()),
        };
        if transport.moves().len() < graph.moves().len() {
            explanation.insert_str(
                0,
                "Only the moves that detailed balance and the bounds leave open count here.\n",
            );
        }
        let proof = Refutation {
            farkas: (!is_open).then(|| obstruction.farkas(transport)),
            ..Refutation::in_words(explanation)
        };
        self.answer(Outcome::Infeasible(proof))
            .certified(certificate)
    }

    pub fn conflicting(&self, conflict: Conflict) -> Answer {
        let (problem, presolved) = (self.problem, &self.presolved);
        // H1's weights are derived in floating point, whether or not the frame lumps their states.
        let is_derived = match problem.source() {
            Source::Table(table, assume) => *assume != Assume::None && !table.visible().is_empty(),
            Source::Graph(_) => false,
        };
        if is_derived && conflict.fall < DERIVED_ROUNDING {
            let why = "the facts conflict by less than the rounding of the weights that H1 gives, so they may be on the very edge";
            return Answer::stopped(problem, crate::Stop::Stalled(why.into()));
        }
        let facts = problem.facts();
        let means = conflict
            .means
            .iter()
            .filter_map(|&mean| facts.means.get(mean as usize));
        let mut culprits: Vec<_> = means
            .map(|mean| Culprit::new(Fact::Mean, Change::Looser, [mean.name.clone()]))
            .collect();
        let mut is_balance_used = culprits.len() < conflict.means.len();
        // The proof against a mean leans on nearly every weight, so they say little there.
        if culprits.is_empty() {
            culprits = self.targets(&conflict.too_heavy, &conflict.too_light);
        }
        let bounds = conflict
            .bounds
            .iter()
            .map(|&place| self.constraints().bounds[place as usize].entry);
        for (from, to) in bounds.filter_map(|entry| presolved.move_of(entry)) {
            let is_bounded = |ends| {
                facts
                    .bounds
                    .binary_search_by_key(&ends, |bound| bound.0)
                    .is_ok()
            };
            let is_known = problem
                .table()
                .is_some_and(|table| !table.is_unknown(from as usize, to as usize));
            let (fact, of) = match facts.floor {
                _ if is_known => (Fact::KnownEntry, (from, to)),
                _ if is_bounded((from, to)) => (Fact::Bound, (from, to)),
                _ if facts.reversible && is_bounded((to, from)) => (Fact::Bound, (to, from)),
                Some(_) => (Fact::Floor, (from, to)),
                None => (Fact::Reversible, (from, to)),
            };
            is_balance_used |= fact == Fact::Reversible || of != (from, to);
            if fact != Fact::Reversible {
                culprits.push(Culprit::new(fact, Change::Looser, problem.ends(of.0, of.1)));
            }
        }
        if is_balance_used {
            culprits.push(Culprit::new(Fact::Reversible, Change::Looser, []));
        }
        let attainable = conflict.attainable.and_then(|extreme| {
            Some(Attainable {
                cost: facts.means.get(extreme.mean as usize)?.name.clone(),
                value: presolved.mean_of(extreme.mean as usize, extreme.value)?,
                is_least: extreme.is_least,
                is_bound: extreme.is_bound,
            })
        });
        let others = conflict
            .others
            .iter()
            .map(|clash| self.targets(&clash.too_heavy, &clash.too_light));
        let explanation =
            explain::conflict(&culprits, attainable.as_ref(), &others.collect::<Vec<_>>());
        if culprits.is_empty() && problem.model() == Model::Parry && !facts.constrains_moves() {
            let outcome = Outcome::Infeasible(Refutation::in_words(explanation));
            return self
                .answer(outcome)
                .certified(Certificate::Acyclic { acyclic: true });
        }
        let heights = &conflict.proof.potential;
        let bits = (0..heights.len())
            .map(|state| bit_length(&heights.get::<IBig>(state)))
            .max();
        let proof = Refutation {
            potential: Some(
                presolved
                    .spread(heights.to_scaled(1 - bits.unwrap_or(0) as i32))
                    .0,
            ),
            proof: Some(conflict.proof),
            ..Refutation::in_words(explanation)
        };
        let states = |states: &[u32]| States::new(problem.labels(), presolved.states(states));
        self.answer(Outcome::Infeasible(proof))
            .certified(Certificate::Drift {
                too_heavy: states(&conflict.too_heavy),
                too_light: states(&conflict.too_light),
                deficit: conflict.fall,
                facts: culprits,
                attainable,
            })
    }

    /// The user's weights or counts behind some targets.
    fn targets(&self, too_heavy: &[u32], too_light: &[u32]) -> Vec<Culprit> {
        let problem = self.problem;
        let at_state = match problem.facts().visits {
            Visits::Counts { .. } => Fact::Count,
            Visits::Margins { .. } => Fact::Departures,
            _ => Fact::Weight,
        };
        let culprit = |(&state, change): (&u32, Change)| {
            let label =
                |labels: &crate::Labels, state: u32| [labels.get(state as usize).into_owned()];
            Some(match self.presolved.subject(state)? {
                Subject::State(state)
                    if self.presolved.unreached().binary_search(&state).is_ok() =>
                {
                    return None;
                }
                Subject::State(state) => {
                    Culprit::new(at_state, change, label(problem.labels(), state))
                }
                Subject::Move(from, to) => {
                    Culprit::new(Fact::Count, change, problem.ends(from, to))
                }
                Subject::Arrival(to) => {
                    Culprit::new(Fact::Arrivals, change, label(problem.destinations(), to))
                }
            })
        };
        let heavy = too_heavy.iter().map(|state| (state, Change::Lower));
        let light = too_light.iter().map(|state| (state, Change::Higher));
        heavy.chain(light).filter_map(culprit).collect()
    }
}

impl Answer {
    /// The answer where two facts rule each other out, as these `words` say.
    pub(crate) fn contradicted(problem: &Problem, words: String) -> Self {
        let proof = Refutation::in_words(words.clone());
        let certificate = Certificate::Contradiction {
            contradiction: words,
        };
        Self::new(problem, Outcome::Infeasible(proof))
            .certified(certificate)
            .by("presolve")
    }

    /// The verdict on a labyrinth that allows every move.
    pub(crate) fn every_move(problem: &Problem, table: &Reduction) -> Self {
        let mut answer = Self::new(problem, Outcome::Feasible(Witness::EveryMove));
        answer.report.forced_zeros = Some(0);
        answer.under(table)
    }

    fn certified(mut self, certificate: Certificate) -> Self {
        self.report.certificate = Some(certificate);
        self
    }
}

impl Refutation {
    fn in_words(explanation: String) -> Self {
        Self {
            explanation,
            farkas: None,
            potential: None,
            proof: None,
        }
    }
}

impl Culprit {
    fn new(fact: Fact, should_be: Change, of: impl Into<Vec<String>>) -> Self {
        let of = of.into();
        Self {
            fact,
            of,
            should_be,
        }
    }
}
