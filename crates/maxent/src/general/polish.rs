//! Newton's method on the conditions for an optimum, to finish what another solver has left.
//!
//! The unknowns are V, the logarithm u of each unknown weight, and their common gain g. Balance is
//! asked of each group of the heaviest forest, as log inflow = log outflow across its edge. No heavy
//! flow enters that equation, so light states and light bridges are as accurate as any others.

use maxchain_numerics::components::UnionFind;
use maxchain_numerics::foreign::supervise;
use maxchain_numerics::{Control, Stop, dot};

use super::least_squares;
use super::light_states::used;
use super::policy::{Backup, reset_row, softmax};
use super::rules::Candidate;

/// The factorisation errs by ε over the ridge, so a smaller one gives worse steps.
const LEAST_RIDGE: f64 = 1e-7;
const MOST_STEPS: usize = 60;
const MOST_HALVINGS: i32 = 30;

struct Conditions<'a> {
    backup: &'a Backup<'a>,
    /// Whether each state carries weight.
    is_used: Vec<bool>,
    /// The moves between those states.
    moves: Vec<Move>,
}

#[derive(Clone, Copy)]
struct Move {
    from: usize,
    to: usize,
    /// The log of the known probability, or of the prior times the mass that the row has left.
    log_mass: f64,
    is_free: bool,
}

/// The moves into a group of states, and those out of it.
type Edge = [Vec<usize>; 2];

/// How far each condition is missed, and the (condition, unknown, derivative).
#[derive(Default)]
struct Linearised {
    misses: Vec<f64>,
    slopes: Vec<(usize, usize, f64)>,
}

impl Linearised {
    fn push(&mut self, miss: f64, slopes: impl IntoIterator<Item = (usize, f64)>) {
        let line = self.misses.len();
        self.slopes
            .extend(slopes.into_iter().map(|(at, slope)| (line, at, slope)));
        self.misses.push(miss);
    }

    fn error(&self) -> f64 {
        dot(&self.misses, &self.misses)
    }
}

/// Steps from `found`. Returns the candidate of least `excess`, and seeks none below 1.
pub(super) fn polish(
    backup: &Backup,
    mut found: Candidate,
    excess: impl Fn(&Candidate) -> f64,
    control: &Control,
) -> Result<Candidate, Stop> {
    let conditions = Conditions::new(backup, used(backup.rules, &found.law));
    let mut point = conditions.start(&found);
    let (mut least, mut ridge) = (excess(&found), LEAST_RIDGE);
    for _ in 0..MOST_STEPS {
        if least <= 1.0 {
            break;
        }
        let Some((halvings, next)) = conditions.step(&point, ridge, control)? else {
            break;
        };
        // Levenberg and Marquardt's rule: a step that had to be cut short calls for more ridge.
        ridge = match halvings {
            0 => LEAST_RIDGE.max(ridge / 10.0),
            _ => f64::min(1.0, ridge * 4f64.powi(halvings.clamp(2, 6) - 2)),
        };
        point = next;
        let candidate = conditions.candidate(&point);
        let miss = excess(&candidate);
        if miss < least {
            (found, least) = (candidate, miss);
        }
    }
    Ok(found)
}

impl<'a> Conditions<'a> {
    fn new(backup: &'a Backup, is_used: Vec<bool>) -> Self {
        let (rules, mut moves) = (backup.rules, Vec::new());
        for from in (0..is_used.len()).filter(|&state| is_used[state]) {
            let known = rules.known.row(from).map(|(to, p)| (to, p.ln(), false));
            let free = rules
                .free
                .row(from)
                .iter()
                .zip(&backup.logits[rules.free.range(from)]);
            let free = free.map(|(&to, logit)| (to as usize, rules.left[from].ln() + logit, true));
            let usable = known
                .chain(free)
                .filter(|&(to, ..)| to != from && rules.is_usable(from, to));
            moves.extend(usable.map(|(to, log_mass, is_free)| Move {
                from,
                to,
                log_mass,
                is_free,
            }));
        }
        Self {
            backup,
            is_used,
            moves,
        }
    }

    /// The unknowns of `found`, with the mean of its gains for g.
    fn start(&self, found: &Candidate) -> Vec<f64> {
        let logs: Vec<f64> = found
            .law
            .iter()
            .map(|weight| weight.max(1e-300).ln())
            .collect();
        let (rules, gains) = (self.backup.rules, self.backup.policy(&found.values).gains);
        let open = rules
            .live_states()
            .filter(|&at| rules.weights[at].is_none());
        let total: f64 = open
            .map(|at| found.law[at] * self.net_gain(at, gains[at], logs[at]))
            .sum();
        [
            &found.values[..],
            &logs,
            &[total / rules.rest.to_f64().value()],
        ]
        .concat()
    }

    /// A state's `gain`, less what soft weights charge for more of it.
    fn net_gain(&self, state: usize, gain: f64, log_weight: f64) -> f64 {
        let penalty = self.backup.rules.penalty();
        gain - penalty.map_or(0.0, |soft| {
            soft.strength * (log_weight - soft.log_target[state])
        })
    }

    /// How often the step was halved and where it led, unless none lowers the misses.
    fn step(
        &self,
        point: &[f64],
        ridge: f64,
        control: &Control,
    ) -> Result<Option<(i32, Vec<f64>)>, Stop> {
        let edges = self.edges(&self.log_flows(point));
        let here = self.at(point, &edges);
        let (error, unknowns) = (here.error(), point.len() + self.is_used.len());
        let job = move || {
            Ok(least_squares::solve(
                unknowns,
                &here.slopes,
                &here.misses,
                ridge,
            ))
        };
        let Some(step) = supervise(self.moves.len(), control, job)? else {
            return Ok(None);
        };
        let trial = |halvings| {
            let moved = |(value, change): (&f64, &f64)| value - change * 0.5f64.powi(halvings);
            (
                halvings,
                point.iter().zip(&step).map(moved).collect::<Vec<_>>(),
            )
        };
        let mut trials = (0..MOST_HALVINGS).map(trial);
        Ok(trials.find(|(_, trial)| self.at(trial, &edges).error() < error))
    }

    fn log_flows(&self, point: &[f64]) -> Vec<f64> {
        let (rules, n) = (self.backup.rules, self.is_used.len());
        let level = |from: usize| {
            let moves = rules
                .free
                .row(from)
                .iter()
                .zip(&self.backup.logits[rules.free.range(from)]);
            softmax(
                &mut moves
                    .map(|(&to, logit)| logit + point[to as usize])
                    .collect::<Vec<_>>(),
            )
        };
        let levels: Vec<f64> = (0..n).map(level).collect();
        let log_flow = |step: &Move| {
            let log_share = if step.is_free {
                point[step.to] - levels[step.from]
            } else {
                0.0
            };
            point[n + step.from] + step.log_mass + log_share
        };
        self.moves.iter().map(log_flow).collect()
    }

    /// Joins the states along their heaviest moves first, and lists the shorter edge at each join.
    fn edges(&self, log_flows: &[f64]) -> Vec<Edge> {
        let mut order: Vec<usize> = (0..log_flows.len()).collect();
        order.sort_by(|&a, &b| log_flows[b].total_cmp(&log_flows[a]));
        let ends = |at: usize| [self.moves[at].from, self.moves[at].to];
        let mut touching = vec![Vec::new(); self.is_used.len()];
        for &at in &order {
            ends(at)
                .into_iter()
                .for_each(|state| touching[state].push(at));
        }
        let (mut sets, mut edges) = (UnionFind::new(touching.len()), Vec::new());
        for join in order {
            let mut groups = |at| ends(at).map(|state| sets.find(state as u32) as usize);
            let mut sides = groups(join);
            if sides[0] == sides[1] {
                continue;
            }
            sides.sort_by_key(|&side| touching[side].len());
            let [short, mut long] = sides.map(|side| std::mem::take(&mut touching[side]));
            let mut edge = Edge::default();
            for at in short {
                let [from, to] = groups(at);
                if from != to {
                    edge[usize::from(from == sides[0])].push(at);
                    long.push(at);
                }
            }
            edges.push(edge);
            sets.join(sides[0] as u32, sides[1] as u32);
            touching[sets.find(sides[0] as u32) as usize] = long;
        }
        edges
    }

    /// Each row's log Σ exp(V) is one more unknown here, which keeps the derivatives sparse.
    fn at(&self, point: &[f64], edges: &[Edge]) -> Linearised {
        let (rules, n) = (self.backup.rules, self.is_used.len());
        let (policy, log_flows) = (self.backup.policy(&point[..n]), self.log_flows(point));
        let (gain, level) = (2 * n, |state: usize| 2 * n + 1 + state);
        let is_open = |state: usize| rules.weights[state].is_none();
        let strength = rules.penalty().map_or(0.0, |soft| soft.strength);
        let mut system = Linearised::default();
        for edge in edges {
            let (mut miss, mut slopes) = (0.0, Vec::new());
            for (crossing, sign) in edge.iter().zip([1.0, -1.0]) {
                let mut parts: Vec<f64> = crossing.iter().map(|&at| log_flows[at]).collect();
                miss += sign * softmax(&mut parts);
                for (&at, part) in crossing.iter().zip(parts) {
                    let Move { from, to, .. } = self.moves[at];
                    let slope = sign * part;
                    slopes.extend(is_open(from).then_some((n + from, slope)));
                    if self.moves[at].is_free {
                        slopes.extend([(to, slope), (level(from), -slope)]);
                    }
                }
            }
            system.push(miss, slopes);
        }
        let used = (0..n).filter(|&state| self.is_used[state]);
        for state in used.clone() {
            let shares = rules
                .free
                .row(state)
                .iter()
                .zip(&policy.shares[rules.free.range(state)]);
            let shares = shares.map(|(&to, &share)| (to as usize, share));
            system.push(0.0, shares.chain([(level(state), -1.0)]));
            if is_open(state) {
                let onward = rules.row(&policy.shares, state).filter(|at| at.0 != state);
                let slopes = onward.flat_map(|(to, p)| [(to, p), (state, -p)]);
                let slopes = slopes.chain([(gain, -1.0), (n + state, -strength)]);
                let miss =
                    self.net_gain(state, policy.gains[state], point[n + state]) - point[gain];
                let unit = strength.max(1.0);
                system.push(miss / unit, slopes.map(|(at, slope)| (at, slope / unit)));
            }
        }
        let open = used.filter(|&state| is_open(state)).map(|state| n + state);
        let mut parts: Vec<f64> = open.clone().map(|at| point[at]).collect();
        let miss = softmax(&mut parts) - rules.rest.to_f64().value().ln();
        system.push(miss, open.zip(parts));
        system
    }

    fn candidate(&self, point: &[f64]) -> Candidate {
        let (rules, n) = (self.backup.rules, self.is_used.len());
        let values = point[..n].to_vec();
        let (mut shares, mut law) = (self.backup.policy(&values).shares, vec![0.0; n]);
        for state in 0..n {
            match self.is_used[state] {
                true => law[state] = rules.weight(state).unwrap_or(point[n + state].exp()),
                false => reset_row(rules, state, &mut shares),
            }
        }
        Candidate {
            shares,
            law,
            values,
        }
    }
}
