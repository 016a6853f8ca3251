//! Completion where the paper's hypotheses do not fit: H1 alone, no hypothesis, and soft weights.
//!
//! All three maximise −Σ J(a, b) log(J(a, b) / π(a)) over stationary flows J that keep the known
//! entries and the known weights. [`Method::Conic`] solves each. The other methods need structure:
//!
//! | Weights known | `Auto` | `Newton` | `AlphaBeta` |
//! | --- | --- | --- | --- |
//! | all | [`scale`](crate::scale) | the same | the same |
//! | none | value iteration, then Newton if it is slow | policy iteration | does not apply |
//! | some | conic, then Newton | does not apply | does not apply |
//! | soft | Newton | Newton | does not apply |
//!
//! ```
//! use maxchain_maxent::Settings;
//! use maxchain_maxent::general::{General, Outcome};
//! use maxchain_model::{Labels, Number, PartialChain};
//!
//! let known = vec![(0, 0, Number::decimal(9, -1))];
//! let table = PartialChain::from_table(Labels::counted(0, 2), known, &[(0, 1), (1, 0), (1, 1)])?;
//! let settings = Settings::default();
//! let solved = General::assuming_nothing(&table, &settings.control)?.solve(&settings);
//! let Outcome::Optimal(best) = solved.outcome else { panic!() };
//! assert!(best.chain.get(1, 1) > 0.5);
//! # Ok::<(), maxchain_model::Error>(())
//! ```

mod certificate;
mod check;
mod cones;
mod frame;
mod free_weights;
mod known_weights;
mod least_squares;
mod light_states;
mod outcome;
mod policy;
mod polish;
mod rules;
mod simplex;
mod soft;
mod solve;
mod verdict;

use maxchain_feasibility::Flow;
use maxchain_model::{Chain, Error, Labels, Labyrinth, PartialChain};
use maxchain_numerics::{Control, Sparse, Stop};

pub use certificate::Certificate;
pub use outcome::{Assessment, Completed, Completion, Evidence, Outcome, Shift};

use crate::Method;
use crate::presolve::Hypotheses;
use check::Misses;
use frame::Frame;
use known_weights::Remainder;
use rules::{Candidate, Rules};

/// A completion problem beyond the paper's model.
#[derive(Clone, Debug)]
pub struct General {
    frame: Frame,
    rules: Rules,
    /// Present when every weight is known.
    remainder: Option<Remainder>,
}

impl General {
    /// Keeps the known entries and weights of `table`, and assumes nothing more.
    pub fn assuming_nothing(table: &PartialChain, control: &Control) -> Result<Self, Error> {
        let frame = Frame::Plain {
            labels: table.labels().clone(),
            hidden: table.hidden().to_vec(),
        };
        Self::new(frame, Rules::of_table(table, control)?)
    }

    /// Also assumes H1, that every hidden state leaves by the law π_I, but not H2.
    pub fn assuming_h1(table: &PartialChain, control: &Control) -> Result<Self, Error> {
        if table.visible().is_empty() {
            return Self::assuming_nothing(table, control);
        }
        let (frame, lumped) = frame::under_h1(table, table.visible_law(control)?)?;
        Self::new(frame, Rules::of_table(&lumped, control)?)
    }

    /// Maximises h − `strength` · KL(q ‖ π̂) over the chains on `labyrinth`, where q is the chain's
    /// stationary law. With a prior, whose rows are scaled to sum to 1, minus the relative entropy
    /// rate takes the place of h. The `strength` must be above 1.
    pub fn soft(labyrinth: &Labyrinth, strength: f64) -> Result<Self, Error> {
        if !(strength > 1.0 && strength.is_finite()) {
            return Err(Error::BadStrength(strength));
        }
        let frame = Frame::Plain {
            labels: labyrinth.labels().clone(),
            hidden: Vec::new(),
        };
        Self::new(frame, Rules::of_soft(labyrinth, strength)?)
    }

    fn new(frame: Frame, rules: Rules) -> Result<Self, Error> {
        Ok(Self {
            remainder: Remainder::of(&rules)?,
            frame,
            rules,
        })
    }

    /// The states' labels.
    pub fn labels(&self) -> &Labels {
        self.frame.labels()
    }

    /// Whether `method` can solve this problem, and if not, why.
    pub fn applies(&self, method: Method) -> Result<(), String> {
        match method {
            Method::AlphaBeta if self.remainder.is_none() => Err(
                "alpha-beta does not apply: (8) and (9) need every stationary weight to be fixed; use auto or conic".into(),
            ),
            Method::Newton if self.has_some_weights() => Err(
                "newton does not apply when only some of the weights are known; use auto or conic".into(),
            ),
            _ => Ok(()),
        }
    }

    /// Judges a chain, saved or just found, as the answer to this problem.
    pub fn assess(&self, chain: &Chain, evidence: &Evidence, tolerance: f64) -> Assessment {
        let law = chain.stationary();
        let mut assessment = Assessment {
            residual: f64::INFINITY,
            gap: f64::INFINITY,
            entropy: law.map_or(f64::NAN, |law| chain.entropy_rate(law)),
            divergence: None,
            forced_zeros: 0,
            unvisited: Vec::new(),
            ties: 0,
            flaw: Some("the chain or its evidence does not fit the problem".into()),
        };
        let rules = &self.rules;
        let Some(candidate) = self.frame.take_apart(rules, chain, &evidence.values) else {
            return assessment;
        };
        let visited = check::visited(rules, &candidate);
        let unvisited: Vec<u32> = (0..)
            .zip(&visited)
            .filter(|at| !at.1)
            .map(|at| at.0)
            .collect();
        assessment.unvisited = self.frame.states(&unvisited);
        if let Some(Remainder::Transport(transport)) = &self.remainder {
            let residual = check::residual(rules, &candidate);
            let matrix = Sparse::new(rules.free.clone(), candidate.shares);
            let raised_by = evidence.raised_by.as_ref();
            let scaled = crate::assess(
                transport,
                &matrix,
                &candidate.values,
                raised_by,
                tolerance,
                &Default::default(),
            )
            .expect("nothing stops it");
            let missed = || format!("the constraints are missed by {residual:.1e}");
            return Assessment {
                residual: residual.max(scaled.residual),
                gap: scaled.gap,
                forced_zeros: scaled.forced_zeros,
                flaw: scaled.flaw.or_else(|| (residual > tolerance).then(missed)),
                ..assessment
            };
        }
        let misses = Misses::of(rules, &candidate, tolerance);
        let moves = rules
            .free
            .pairs()
            .map(|(from, to)| (from as usize, to as usize));
        let forced = moves.filter(|&(from, to)| visited[from] && !rules.is_usable(from, to));
        Assessment {
            residual: misses.residual,
            gap: misses.gap,
            divergence: misses.divergence,
            forced_zeros: forced.count(),
            ties: misses.ties,
            flaw: misses.flaw(tolerance),
            ..assessment
        }
    }

    /// Confirms in exact arithmetic that `potential`, one value for each state, proves the problem
    /// infeasible.
    pub fn check_certificate(&self, potential: &[f64]) -> Result<Certificate, String> {
        let heights = self.frame.gather(&self.rules, potential);
        let heights = heights.ok_or("the potential does not fit the problem")?;
        let found = certificate::check(&self.rules, &heights);
        let found = found.ok_or("the potential need not fall, so it proves nothing")?;
        Ok(Certificate {
            potential: potential.to_vec(),
            too_heavy: self.frame.states(&found.too_heavy),
            too_light: self.frame.states(&found.too_light),
            ..found
        })
    }

    /// With soft weights, the `count` states whose weights in `chain` moved most, the greatest first.
    pub fn moved_most(&self, chain: &Chain, count: usize) -> Vec<Shift> {
        let (Some(penalty), Some(law)) = (self.rules.penalty(), chain.stationary()) else {
            return Vec::new();
        };
        let shift = |(state, (log_target, &achieved)): (u32, (&f64, &f64))| Shift {
            state,
            wanted: log_target.exp(),
            achieved,
        };
        let mut shifts: Vec<_> = (0..)
            .zip(penalty.log_target.iter().zip(law))
            .map(shift)
            .collect();
        let size = |shift: &Shift| (shift.achieved - shift.wanted).abs();
        shifts.sort_by(|a, b| size(b).total_cmp(&size(a)));
        shifts.truncate(count);
        shifts
    }

    fn complete(
        &self,
        candidate: &Candidate,
        raised_by: Option<Flow>,
        tolerance: f64,
    ) -> Result<Completion, Stop> {
        let chain = self.frame.assemble(&self.rules, candidate);
        let chain =
            chain.map_err(|error| Stop::Stalled(format!("the solver diverged: {error}")))?;
        let evidence = Evidence {
            values: self.frame.spread(&candidate.values),
            raised_by,
        };
        Ok(Completion {
            assessment: self.assess(&chain, &evidence, tolerance),
            chain,
            evidence,
        })
    }
}
