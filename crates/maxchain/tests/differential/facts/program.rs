//! The facts as a convex program over the flows J, with no presolve.

use dashu_ratio::RBig;
use maxchain::Relation;
use maxchain_numerics::components::UnionFind;

use super::case::{Case, Visits};
use super::cone::{Cone, Linear, add, sum};

/// Σ J log(J/(πK)) and the penalties, over a cone. Its variables are the flows, and then the unit
/// in which the targets are met.
pub struct Program<'a> {
    pub case: &'a Case,
    pub cone: Cone,
    pub targets: Vec<Target>,
    /// One flow here is this much in the user's unit.
    pub unit: RBig,
}

/// What the flows on some moves are to sum to.
pub struct Target {
    pub moves: Vec<usize>,
    pub value: RBig,
    pub strength: Option<f64>,
}

impl<'a> Program<'a> {
    /// Each hard target and each mean's limit may be off by `leeway` of itself.
    pub fn new(case: &'a Case, leeway: &RBig) -> Self {
        let (targets, unit) = targets(case);
        let (mut cone, count) = (Cone::default(), case.moves.len());
        let line = |moves: &[usize]| indicator(count, moves);
        let (whole, one) = (line(&Vec::from_iter(0..count)), line(&[count]));
        let mut limit = |line: Linear, relation, value: &RBig, of: &Linear, leeway: &RBig| {
            let ease = leeway * value.clone().max(-value);
            if relation == Relation::Equal && ease.is_zero() {
                return cone.equal.push(less(&line, value, of));
            }
            if relation != Relation::AtLeast {
                cone.at_most.push(less(&line, &(value + &ease), of));
            }
            if relation != Relation::AtMost {
                let excess = less(&line, &(value - &ease), of);
                cone.at_most.push(excess.iter().map(|x| -x).collect());
            }
        };
        let (exactly, equal) = (&RBig::ZERO, Relation::Equal);
        if !matches!(case.visits, Visits::Margins(..)) {
            for state in 0..case.states {
                let (out, into) = (line(&case.leaving(state)), line(&case.entering(state)));
                limit(out, equal, &RBig::ONE, &into, exactly);
            }
        }
        if !matches!(case.visits, Visits::Counts(_)) {
            limit(whole.clone(), equal, &RBig::ONE, &one, exactly);
        }
        for target in &targets {
            if target.strength.is_none() || target.value.is_zero() {
                limit(line(&target.moves), equal, &target.value, &one, leeway);
            }
        }
        for (at, step) in case.moves.iter().enumerate() {
            let visits = line(&case.leaving(step.from));
            let mut share = |relation, value| limit(line(&[at]), relation, value, &visits, exactly);
            // Under H1 a move into a visible state has that state's weight.
            let is_exit = step.from >= case.visible && step.to < case.visible;
            let exit = is_exit.then(|| &case.derived[step.to]);
            if let Some(known) = step.known.as_ref().or(exit) {
                share(equal, known);
            }
            if let Some(floor) = case.floor.as_ref().filter(|_| step.known.is_none()) {
                share(Relation::AtLeast, floor);
            }
            if let Some([least, greatest]) = &step.bounds {
                if !least.is_zero() {
                    share(Relation::AtLeast, least);
                }
                if !greatest.is_one() {
                    share(Relation::AtMost, greatest);
                }
            }
            if case.is_reversible {
                let back = case.moves_where(|other| (other.to, other.from) == (step.from, step.to));
                limit(line(&[at]), equal, &RBig::ONE, &line(&back), exactly);
            }
        }
        for mean in &case.means {
            let costs = [&mean.costs[..], &[RBig::ZERO]].concat();
            limit(costs, mean.relation, &mean.value, &whole, leeway);
        }
        Self {
            case,
            cone,
            targets,
            unit,
        }
    }

    /// Flows, the unit 1 and slacks that are 0 only where they must be. `None` if no chain exists.
    pub fn interior(&mut self) -> Option<Linear> {
        let count = self.case.moves.len();
        let mut point = self.cone.interior(count + 1);
        if matches!(self.case.visits, Visits::Counts(_)) {
            let parts = self.parts(|at| !point[at].is_zero());
            let unreached: Vec<_> = self.without_target(parts).concat();
            if !unreached.is_empty() {
                self.cone.equal.push(indicator(count, &unreached));
                point = self.cone.interior(count + 1);
            }
        }
        let is_chain = !point[count].is_zero() && !sum(&point[..count]).is_zero();
        is_chain.then(|| point.iter().map(|x| x / &point[count]).collect())
    }

    /// The least or the greatest mean of some `costs`, if there is a chain.
    pub fn extreme(&self, costs: &[RBig], is_greatest: bool) -> Option<RBig> {
        let sign = RBig::from(if is_greatest { 1 } else { -1 });
        let whole = indicator(costs.len(), &Vec::from_iter(0..costs.len()));
        // Raised above 0, the goal is greatest where the flows sum to 1.
        let lift = costs.iter().map(|cost| -cost * &sign).max()? + RBig::ONE;
        let mut goal: Linear = whole.iter().map(|x| x * &lift).collect();
        add(&mut goal, &sign, costs);
        let greatest = self.cone.greatest(&goal, &whole);
        (!greatest.is_zero()).then(|| (greatest - lift) * sign)
    }

    /// K on each move.
    pub fn kernel(&self) -> Linear {
        let case = self.case;
        let exact = |prior: Option<f64>| RBig::try_from(prior.unwrap_or(1.0)).unwrap();
        let values: Linear = case.moves.iter().map(|step| exact(step.prior)).collect();
        let is_parry = case.table.is_none() && matches!(case.visits, Visits::Free);
        let has_prior = case.moves.iter().any(|step| step.prior.is_some());
        if !matches!(case.visits, Visits::Counts(_)) && (is_parry || !has_prior) {
            return values;
        }
        let row = |state| sum(case.leaving(state).iter().map(|&at| &values[at]));
        let rows: Linear = (0..case.states).map(row).collect();
        let moves = case.moves.iter().zip(&values);
        moves
            .map(|(step, value)| value / &rows[step.from])
            .collect()
    }

    /// The moves that are used, in groups that share no state.
    pub fn parts(&self, is_used: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
        let (moves, states) = (&self.case.moves, self.case.states.max(self.case.columns()));
        let (mut joined, mut parts) = (UnionFind::new(states), vec![Vec::new(); states]);
        let used = || (0..moves.len()).filter(|&at| is_used(at));
        for at in used() {
            joined.join(moves[at].from as u32, moves[at].to as u32);
        }
        used().for_each(|at| parts[joined.find(moves[at].from as u32) as usize].push(at));
        parts.retain(|part| !part.is_empty());
        parts
    }

    /// Those of the `parts` that no weight or count is about.
    pub fn without_target(&self, mut parts: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
        let is_aimed_at = |at: &usize| self.targets.iter().any(|aim| aim.moves.contains(at));
        parts.retain(|part| !part.iter().any(is_aimed_at));
        parts
    }
}

fn targets(case: &Case) -> (Vec<Target>, RBig) {
    let (mut targets, mut unit) = (Vec::new(), RBig::ONE);
    let mut aim = |moves, value, strength| {
        targets.push(Target {
            moves,
            value,
            strength,
        })
    };
    let shares = |all: &[RBig]| Vec::from_iter(all.iter().map(|x| x / sum(all)).enumerate());
    for (state, weight) in case.derived.iter().enumerate() {
        aim(case.leaving(state), weight.clone(), None);
    }
    let of_states = match &case.visits {
        Visits::Free => Vec::new(),
        Visits::Every(all) => shares(all),
        Visits::Known(some) => some.clone(),
        Visits::Counts(some) => {
            let links = case.moves.iter().enumerate();
            let links = links.filter_map(|(at, step)| Some((at, step.count.as_ref()?)));
            let all = links.clone().map(|link| link.1);
            unit = sum(all.chain(some.iter().map(|count| &count.1)));
            links.for_each(|(at, count)| aim(vec![at], count / &unit, case.soft));
            some.iter()
                .map(|(at, count)| (*at, count / &unit))
                .collect()
        }
        Visits::Margins(departures, arrivals) => {
            unit = sum(departures);
            for (state, share) in shares(departures) {
                aim(case.leaving(state), share, None);
            }
            for (state, share) in shares(arrivals) {
                aim(case.entering(state), share, case.soft);
            }
            Vec::new()
        }
    };
    for (state, value) in of_states {
        aim(case.leaving(state), value, case.soft);
    }
    (targets, unit)
}

/// The sum of some of the `count` flows and the unit.
fn indicator(count: usize, members: &[usize]) -> Linear {
    let coefficient = |at| u8::from(members.contains(&at)).into();
    (0..=count).map(coefficient).collect()
}

/// `line` − `factor`·`other`.
fn less(line: &Linear, factor: &RBig, other: &Linear) -> Linear {
    let mut line = line.clone();
    add(&mut line, &-factor, other);
    line
}
