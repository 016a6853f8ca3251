//! Every method of scaling against a brute force in exact arithmetic and a solve in high precision.
//! The other models are in `facts`.
//!
//! A quick slice runs by default. `MAXCHAIN_SEEDS=0..100000` runs any range, and `--nocapture`
//! shows how often each method stopped.

mod brute_force;
mod cases;
mod facts;
mod precise;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use brute_force::{Problem, Truth};
use cases::Case;
use dashu_int::IBig;
use maxchain_feasibility::{Backend, Flow, Obstruction, Test, Verdict, decide_by};
use maxchain_maxent::{Method, Outcome, Settings, Solution, scale};
use maxchain_model::Transport;
use maxchain_numerics::{Control, Stop};

/// Near the boundary the paper's iteration takes millions of sweeps, so it is cancelled here.
const MOST_SWEEPS: usize = 5_000;
/// An optimal entry may be off by this many tolerances of itself: the check allows 100 on each
/// move of a spanning tree.
const LATITUDE: f64 = 2_000.0;

/// What a method did: `Ok` with a word for the tally, or `Err` with its fault.
type Finding = Result<&'static str, String>;

struct Trial {
    transport: Transport,
    problem: Problem,
    truth: Truth,
    is_narrow: bool,
    /// The last problem that was solved in high precision, and its answer.
    reference: Option<(Problem, Vec<f64>)>,
}

impl Trial {
    fn new(case: &Case) -> Self {
        let transport = case.transport();
        let moves = transport.moves().pairs();
        let problem = Problem {
            moves: moves
                .map(|(from, to)| (from as usize, to as usize))
                .collect(),
            supply: case.weights.clone(),
            demand: case.weights.clone(),
        };
        Self {
            truth: problem.truth(),
            is_narrow: case.is_narrow(),
            reference: None,
            transport,
            problem,
        }
    }

    fn decide(&self, test: Test, backend: Backend) -> Finding {
        match decide_by(&self.transport, test, backend, &Control::default()) {
            Verdict::Stopped(why) => self.judge_stop(&why, test == Test::Flow),
            Verdict::Infeasible(found) => self.judge_set(&found, test == Test::Flow),
            Verdict::Feasible(found) => {
                self.raised(&found.flow)?;
                let (_, forced) = self.solved(found.rounded.then_some(&found.flow))?;
                ensure(found.forced_zeros == forced, "wrong forced zeros").and(Ok("feasible"))
            }
        }
    }

    fn solve(&mut self, method: Method) -> Finding {
        let mut settings = Settings {
            method,
            ..Settings::default()
        };
        if method == Method::AlphaBeta {
            let handle = settings.control.clone();
            settings.control = settings.control.with_observer(move |progress| {
                if progress.iteration > MOST_SWEEPS {
                    handle.cancel();
                }
            });
        }
        match scale(&self.transport, &settings).outcome {
            Outcome::Stopped { why, .. } => {
                self.judge_stop(&why, method == Method::Auto && self.is_narrow)
            }
            Outcome::Infeasible(found) => self.judge_set(&found, true),
            Outcome::Conflict(found) => panic!("scaling gave {found:?}"),
            Outcome::Optimal(found) => self.judge_matrix(&found, settings.tolerance()),
        }
    }

    fn judge_stop(&self, why: &Stop, must_finish: bool) -> Finding {
        ensure(
            !must_finish && !why.to_string().is_empty(),
            &format!("stopped: {why}"),
        )?;
        Ok(match self.is_narrow {
            true => "stopped, within 12 orders",
            false => "stopped, beyond 12 orders",
        })
    }

    fn judge_set(&self, found: &Obstruction, is_canonical: bool) -> Finding {
        let Truth::Infeasible(worst) = &self.truth else {
            return Err("a feasible problem was called infeasible".into());
        };
        ensure(
            self.problem.is_violated(found.side, &found.states),
            "the set is in balance",
        )?;
        let is_worst = !is_canonical || worst.is_empty() || *worst == found.states;
        ensure(is_worst, "not the smallest worst set").and(Ok("infeasible"))
    }

    fn judge_matrix(&mut self, found: &Solution, tolerance: f64) -> Finding {
        let (problem, forced) = self.solved(found.raised_by.as_ref())?;
        ensure(
            found.assessment.forced_zeros == forced.len(),
            "wrong forced zeros",
        )?;
        if self
            .reference
            .as_ref()
            .is_none_or(|known| known.0 != problem)
        {
            let kernel = self.transport.kernel().map(|kernel| &kernel[..]);
            let shares = precise::optimum(&problem, &forced, kernel, &found.log_beta);
            self.reference = Some((problem, shares.ok_or("no optimum lies near the answer")?));
        }
        let (problem, shares) = self.reference.as_ref().unwrap();
        for (&(from, to), &share) in problem.moves.iter().zip(shares) {
            let uniform = 1.0 / self.transport.moves().row(from).len() as f64;
            let wanted = if problem.supply[from].is_zero() {
                uniform
            } else {
                share
            };
            let entry = found.matrix.get(from, to);
            let is_near = (entry - wanted).abs() <= LATITUDE * tolerance * wanted + 1e-280;
            ensure(
                is_near,
                &format!("P({from}, {to}) is {entry:e}, not {wanted:e}"),
            )?;
        }
        Ok("optimal")
    }

    /// The sums that a feasible answer must meet, and their forced zeros.
    fn solved(&self, raised_by: Option<&Flow>) -> Result<(Problem, Vec<u32>), String> {
        match (&self.truth, raised_by) {
            (Truth::Feasible(forced), None) => Ok((self.problem.clone(), forced.clone())),
            (Truth::Rounded, Some(flow)) => {
                let raised = self.raised(flow)?;
                match raised.truth() {
                    Truth::Feasible(forced) => Ok((raised, forced)),
                    _ => unreachable!("a flow has these sums"),
                }
            }
            (truth, flow) => Err(format!("solved, with {flow:?}, but the truth is {truth:?}")),
        }
    }

    fn raised(&self, flow: &Flow) -> Result<Problem, String> {
        let amounts = flow.amounts.times(&IBig::ONE);
        let moves = flow.moves.iter().map(|&entry| entry as usize).zip(amounts);
        let raised = self.problem.raised(moves, &flow.scale);
        raised.ok_or("the flow has the wrong sums".into())
    }
}

fn ensure(holds: bool, fault: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| fault.into())
}

/// Runs every method on every case, prints the tally, and fails with the faults.
fn run(cases: impl Iterator<Item = (u64, Case)>) -> BTreeMap<(String, &'static str), usize> {
    let (mut tally, mut faults) = (BTreeMap::new(), Vec::new());
    for (number, case) in cases {
        let mut trial = Trial::new(&case);
        let kind = match &trial.truth {
            Truth::Feasible(forced) if forced.is_empty() => "interior",
            Truth::Feasible(_) => "forced zeros",
            Truth::Rounded => "rounded",
            Truth::Infeasible(_) => "infeasible",
        };
        let mut note = |name: String, attempt: &mut dyn FnMut() -> Finding| {
            let finding = catch_unwind(AssertUnwindSafe(attempt));
            let word = finding
                .unwrap_or(Err("panicked".into()))
                .unwrap_or_else(|fault| {
                    faults.push(format!("case {number}, {name}: {fault}; {case}"));
                    "FAULT"
                });
            *tally.entry((name, word)).or_default() += 1;
        };
        note("all cases".into(), &mut || Ok(kind));
        note("flow".into(), &mut || {
            trial.decide(Test::Flow, Backend::default())
        });
        for &backend in Backend::ALL {
            for test in [Test::Lp, Test::Farkas] {
                let name = format!("{} by {}", test.name(), backend.name());
                note(name, &mut || trial.decide(test, backend));
            }
        }
        for method in Method::ALL {
            note(method.name().into(), &mut || trial.solve(method));
        }
    }
    for ((name, word), count) in &tally {
        println!("{name:<20}{word:<28}{count:>7}");
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    tally
}

/// The range in `MAXCHAIN_SEEDS`, or the first `usual` seeds.
fn seeds(usual: u64) -> Range<u64> {
    let range = std::env::var("MAXCHAIN_SEEDS").unwrap_or(format!("0..{usual}"));
    let (first, end) = range.split_once("..").expect("a range such as 0..100000");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn seeded_hard_problems() {
    run(seeds(1000).map(|seed| (seed, Case::seeded(seed))));
}

#[test]
fn every_graph_on_three_states() {
    let graphs = (0..512).flat_map(|graph: u32| {
        let moves = (0..9).filter(move |bit| graph >> bit & 1 == 1);
        let moves = moves.map(|bit| (bit / 3, bit % 3));
        [[1, 1, 1], [2, 1, 1], [3, 4, 5], [1, 2, 3], [7, 1, 0]]
            .map(|weights| Case::new(moves.clone().collect(), weights.map(IBig::from).into()))
    });
    let tally = run((0..).zip(graphs));
    assert!(!tally.keys().any(|(_, word)| word.starts_with("stopped")));
}
