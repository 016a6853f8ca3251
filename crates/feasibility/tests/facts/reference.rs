//! The facts as one dense linear program over the flows, solved in rationals by Bland's rule.

use dashu_ratio::RBig;
use maxchain_model::{Constraints, Mean, Relation, Target};

pub type Linear = Vec<RBig>;

#[derive(Clone)]
pub struct Program {
    moves: usize,
    /// Each is Σ coefficient·x ≤ side, or = side if the flag is set.
    lines: Vec<(Linear, RBig, bool)>,
}

pub fn zero(constraints: &Constraints) -> Linear {
    vec![RBig::ZERO; constraints.moves.len()]
}

pub fn flow(constraints: &Constraints, entry: usize) -> Linear {
    let mut line = zero(constraints);
    line[entry] = RBig::ONE;
    line
}

pub fn visits(constraints: &Constraints, state: usize) -> Linear {
    let mut line = zero(constraints);
    line[constraints.moves.range(state)].fill(RBig::ONE);
    line
}

pub fn time(constraints: &Constraints) -> Linear {
    let timed = (0..constraints.timed).map(|state| visits(constraints, state));
    timed.fold(zero(constraints), |sum, one| {
        minus(&sum, &RBig::NEG_ONE, &one)
    })
}

pub fn cost(constraints: &Constraints, mean: &Mean) -> Linear {
    let mut line = zero(constraints);
    for (entry, cost) in mean.costs.iter() {
        line[*entry as usize] = cost.to_ratio();
    }
    line
}

pub fn excess(constraints: &Constraints, mean: &Mean) -> Linear {
    minus(
        &cost(constraints, mean),
        &mean.value.to_ratio(),
        &time(constraints),
    )
}

/// J(d, e) − `share`·π(d).
pub fn above(constraints: &Constraints, entry: usize, share: &RBig) -> Linear {
    let (state, _) = constraints.moves.pairs().nth(entry).unwrap();
    minus(
        &flow(constraints, entry),
        share,
        &visits(constraints, state as usize),
    )
}

pub fn minus(a: &Linear, factor: &RBig, b: &Linear) -> Linear {
    a.iter().zip(b).map(|(a, b)| a - factor * b).collect()
}

pub fn negated(line: &Linear) -> Linear {
    line.iter().map(|x| -x).collect()
}

impl Program {
    /// Each hard target and each mean's limit may be off by `leeway` of itself.
    pub fn new(constraints: &Constraints, leeway: &RBig) -> Self {
        let mut lines = Vec::new();
        for (state, target) in constraints.targets.iter().enumerate() {
            let out = visits(constraints, state);
            let mut balance = out.clone();
            for (entry, (_, to)) in constraints.moves.pairs().enumerate() {
                balance[entry] -= RBig::from(u8::from(to as usize == state));
            }
            lines.push((balance, RBig::ZERO, true));
            match (target, target.value().map(|value| value.to_ratio())) {
                (Target::Hard(_), Some(value)) if !leeway.is_zero() => {
                    lines.push((negated(&out), &value * leeway - &value, false));
                    lines.push((out, &value * leeway + &value, false));
                }
                (Target::Hard(_), Some(value)) => lines.push((out, value, true)),
                (_, Some(value)) if value.is_zero() => lines.push((out, value, true)),
                _ => {}
            }
        }
        if let Some(total) = &constraints.total {
            lines.push((time(constraints), total.to_ratio(), true));
        }
        // No flow at all would meet every mean.
        let is_hard = |aim: &Target| matches!(aim, Target::Hard(value) if value.sign().is_gt());
        let is_cone = constraints.total.is_none() && !constraints.targets.iter().any(is_hard);
        if is_cone && constraints.means.iter().any(|mean| !mean.is_void()) {
            lines.push((negated(&time(constraints)), RBig::NEG_ONE, false));
        }
        for bound in &constraints.bounds {
            let above = |end: RBig| above(constraints, bound.entry as usize, &end);
            lines.push((negated(&above(bound.least.to_ratio())), RBig::ZERO, false));
            lines.push((above(bound.greatest.to_ratio()), RBig::ZERO, false));
        }
        for mean in &constraints.means {
            let (excess, value) = (excess(constraints, mean), mean.value.to_ratio());
            let ease = leeway * value.clone().max(-value);
            let eased = |line| (minus(&line, &ease, &time(constraints)), RBig::ZERO, false);
            lines.extend((mean.relation != Relation::AtMost).then(|| eased(negated(&excess))));
            lines.extend((mean.relation != Relation::AtLeast).then(|| eased(excess)));
        }
        Self {
            moves: constraints.moves.len(),
            lines,
        }
    }

    pub fn is_feasible(&self) -> bool {
        self.greatest(&vec![RBig::ZERO; self.moves]).is_some()
    }

    pub fn can_be_positive(&self, line: &Linear) -> bool {
        self.greatest(line)
            .unwrap()
            .is_none_or(|most| most > RBig::ZERO)
    }

    /// The least and greatest ratio of two lines, where the second is positive.
    pub fn ratios(&self, above: &Linear, below: &Linear) -> Option<[f64; 2]> {
        let with = |line: &Linear, last: RBig| [line.clone(), vec![last]].concat();
        let cone = self
            .lines
            .iter()
            .map(|(line, side, is)| (with(line, -side), RBig::ZERO, *is));
        let cut = (with(below, RBig::ZERO), RBig::ONE, true);
        let program = Self {
            moves: self.moves + 1,
            lines: cone.chain([cut]).collect(),
        };
        let greatest = |line| {
            let most = program.greatest(&with(line, RBig::ZERO))?;
            Some(most.map_or(f64::INFINITY, |most| most.to_f64().value()))
        };
        Some([-greatest(&negated(above))?, greatest(above)?])
    }

    /// `None` if there is no solution, and `Some(None)` if there is no limit.
    pub fn greatest(&self, goal: &Linear) -> Option<Option<RBig>> {
        let (count, real) = (self.lines.len(), self.moves + self.lines.len());
        let row = |(at, (line, side, is_equal)): (usize, &(Linear, RBig, bool))| {
            let mut row = line.clone();
            row.resize(real, RBig::ZERO);
            row[self.moves + at] = u8::from(!is_equal).into();
            row.push(side.clone());
            if *side < RBig::ZERO {
                negated(&row)
            } else {
                row
            }
        };
        let mut rows: Vec<Linear> = self.lines.iter().enumerate().map(row).collect();
        let start = |at: usize| {
            if rows[at][self.moves + at].is_one() {
                self.moves + at
            } else {
                real + at
            }
        };
        let mut basis: Vec<usize> = (0..count).map(start).collect();
        let mut second = goal.clone();
        second.resize(real + 1, RBig::ZERO);
        let artificial = rows.iter().zip(&basis).filter(|at| *at.1 >= real);
        let first = artificial.fold(vec![RBig::ZERO; real + 1], |sum, at| {
            minus(&sum, &RBig::NEG_ONE, at.0)
        });
        rows.extend([first, second]);
        for objective in [count, count + 1] {
            while let Some(col) = (0..real).find(|&col| rows[objective][col] > RBig::ZERO) {
                let is_stuck = |&at: &usize| {
                    objective > count && basis[at] >= real && !rows[at][col].is_zero()
                };
                let blocking = (0..count).filter(|&at| rows[at][col] > RBig::ZERO);
                let least =
                    blocking.min_by_key(|&at| (&rows[at][real] / &rows[at][col], basis[at]));
                let Some(at) = (0..count).find(is_stuck).or(least) else {
                    return Some(None);
                };
                let pivot: Linear = rows[at].iter().map(|x| x / &rows[at][col]).collect();
                for row in rows.iter_mut().filter(|row| !row[col].is_zero()) {
                    *row = minus(row, &row[col], &pivot);
                }
                (rows[at], basis[at]) = (pivot, col);
            }
            if !rows[count][real].is_zero() {
                return None;
            }
        }
        Some(Some(-&rows[count + 1][real]))
    }
}
