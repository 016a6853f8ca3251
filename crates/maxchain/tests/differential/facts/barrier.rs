//! The optimal flows in 150 digits, by a primal-dual barrier method (Forsgren, Gill and Wright, 2002).
//!
//! It starts from the exact program's interior point, and never sees the answer under test. At the
//! centre for μ the objective is within μ of its least value for each inequality.

use dashu_ratio::RBig;
use maxchain::Wide;
use maxchain_numerics::{Field, LongFloat, Real};

use super::program::Program;

pub type Long = LongFloat<8>;

/// The flows are found for both. What differs between them is on its way to 0, or as good as 0.
const LAST_WEIGHTS: [f64; 2] = [1e-48, 1e-56];
const MOST_STEPS: usize = 1500;

/// Coefficients of the directions of the feasible set.
type Form = Vec<(usize, Long)>;

/// weight · s (log(s/c) − 1), for a sum s of flows. The objective is a sum of these.
struct Term {
    members: Vec<usize>,
    form: Form,
    weight: Long,
    log_c: Long,
}

struct Path {
    /// How each flow and slack moves.
    forms: Vec<Form>,
    terms: Vec<Term>,
    dimension: usize,
    point: Point,
    multipliers: Vec<Long>,
    steps: usize,
}

/// Flows and slacks, with the objective there, and each term's sum and slope.
#[derive(Default)]
struct Point {
    values: Vec<Long>,
    objective: Long,
    terms: Vec<(Long, Long)>,
    is_precise: bool,
}

pub fn long(value: &RBig) -> Long {
    Long::whole(value.numerator()) / Long::whole(value.denominator().as_ibig())
}

/// The flows at each of the [`LAST_WEIGHTS`], or `None` if Newton's steps do not vanish there.
pub fn optimum(program: &Program, interior: &[RBig]) -> Option<[Vec<f64>; 2]> {
    let count = program.case.moves.len();
    let is_open = |&col: &usize| col != count && !interior[col].is_zero();
    let open: Vec<usize> = (0..interior.len()).filter(is_open).collect();
    let mut path = Path::new(program, interior, &open);
    let (mut mu, mut shrink) = (0.1 * path.size(), 0.1f64);
    path.centre(mu, 0.5)?;
    let [first, second] = LAST_WEIGHTS.map(|last| {
        while mu > last {
            let before = path.steps;
            mu = last.max(mu * shrink);
            path.centre(mu, 0.5)?;
            shrink = match path.steps - before {
                ..=2 => (shrink * shrink).max(1e-12),
                3 | 4 => shrink,
                _ => shrink.sqrt().min(0.1),
            };
        }
        // The multipliers of an earlier μ shorten the first step, so only the second proves anything.
        path.centre(mu, 1e-11)?;
        path.centre(mu, 1e-11)?;
        let mut flows = vec![0.0; interior.len()];
        for (&col, value) in open.iter().zip(&path.point.values) {
            flows[col] = value.rounded();
        }
        flows.truncate(count);
        Some(flows)
    });
    Some([first?, second?])
}

impl Path {
    fn new(program: &Program, interior: &[RBig], open: &[usize]) -> Self {
        let case = program.case;
        let directions = program.cone.directions(case.moves.len() + 1, open);
        let form = |members: &[usize]| -> Form {
            let rates = directions.iter().map(|direction| {
                super::cone::sum(members.iter().map(|&member| &direction[member]))
            });
            let rates = rates.enumerate().filter(|(_, rate)| !rate.is_zero());
            rates.map(|(at, rate)| (at, long(&rate))).collect()
        };
        let term = |moves: &[usize], weight: f64, c: &RBig| {
            let place = |at: &usize| open.binary_search(at).ok();
            let members: Vec<usize> = moves.iter().filter_map(place).collect();
            let form = form(&members);
            (!form.is_empty()).then(|| Term {
                members,
                form,
                weight: weight.into(),
                log_c: Long::logarithm(long(c)),
            })
        };
        let kernel = program.kernel();
        let of_moves = (0..kernel.len()).filter_map(|at| term(&[at], 1.0, &kernel[at]));
        let of_states = (0..case.states).filter_map(|at| term(&case.leaving(at), -1.0, &RBig::ONE));
        let penalties = program.targets.iter();
        let penalties = penalties.filter_map(|aim| term(&aim.moves, aim.strength?, &aim.value));
        let mut path = Self {
            forms: (0..open.len()).map(|at| form(&[at])).collect(),
            terms: of_moves.chain(of_states).chain(penalties).collect(),
            dimension: directions.len(),
            point: Point::default(),
            multipliers: vec![Long::default(); open.len()],
            steps: 0,
        };
        path.point = path.at(
            open.iter().map(|&col| long(&interior[col])).collect(),
            false,
        );
        path
    }

    /// The size of the objective's terms.
    fn size(&self) -> f64 {
        let terms = self.terms.iter().zip(&self.point.terms);
        let sizes = terms.map(|(term, (sum, _))| (term.weight * *sum).rounded().abs());
        sizes.sum::<f64>().max(1.0)
    }

    fn at(&self, values: Vec<Long>, is_precise: bool) -> Point {
        let mut objective = Long::default();
        let evaluate = |term: &Term| {
            let sum: Long = term.members.iter().map(|&at| values[at]).sum();
            let log = match is_precise {
                true => Long::logarithm(sum),
                false => Wide::from(sum).ln().into(),
            };
            let slope = term.weight * (log - term.log_c);
            objective = objective + sum * (slope - term.weight);
            (sum, slope)
        };
        let terms = self.terms.iter().map(evaluate).collect();
        Point {
            values,
            objective,
            terms,
            is_precise,
        }
    }

    /// Steps until one changes no flow or slack by more than `tolerance` of itself.
    fn centre(&mut self, mu: f64, tolerance: f64) -> Option<()> {
        // Logarithms in `f64` are enough while μ is far above their rounding.
        if !self.point.is_precise && mu < 1e-9 * self.size() {
            self.point = self.at(self.point.values.clone(), true);
        }
        while self.steps < MOST_STEPS {
            self.steps += 1;
            if self.step(mu.into())? < tolerance {
                return Some(());
            }
        }
        None
    }

    fn step(&mut self, mu: Long) -> Option<f64> {
        let (zero, one) = (Long::default(), Long::from(1.0));
        let mut hessian = vec![vec![zero; self.dimension]; self.dimension];
        let mut descent = vec![zero; self.dimension];
        let mut include = |form: &Form, slope: Long, curvature: Long| {
            for (index, &(row, rate)) in form.iter().enumerate() {
                descent[row] = descent[row] - slope * rate;
                let bend = curvature * rate;
                for &(col, rate) in &form[..=index] {
                    hessian[row][col] = hessian[row][col] + bend * rate;
                }
            }
        };
        for (term, &(sum, slope)) in self.terms.iter().zip(&self.point.terms) {
            include(&term.form, slope, term.weight / sum);
        }
        let inverses: Vec<Long> = self.point.values.iter().map(|&x| one / x).collect();
        for ((form, &inverse), z) in self.forms.iter().zip(&inverses).zip(&mut self.multipliers) {
            let push = mu * inverse;
            *z = if *z < push { push } else { *z };
            include(form, -push, *z * inverse);
        }
        let step = solve(hessian, descent.clone())?;
        let gain: Long = step.iter().zip(&descent).map(|(&a, &b)| a * b).sum();
        let gain = (gain / mu).rounded();
        let change = |(form, &inverse): (&Form, &Long)| {
            form.iter().map(|&(at, rate)| rate * step[at]).sum::<Long>() * inverse
        };
        let changes: Vec<Long> = self.forms.iter().zip(&inverses).map(change).collect();
        let least = |least: f64, &change: &Long| least.min((one + change).rounded());
        let left = changes.iter().fold(1.0, least);
        // A whole step may go as near to the boundary as the fall in μ calls for.
        let is_whole = (changes.iter().zip(&inverses).zip(&self.multipliers))
            .all(|((&change, &inverse), &z)| (one + change) * z > mu * inverse * 0.01.into());
        let mut length = if is_whole {
            1.0
        } else {
            0.99 / (1.0 - left).max(0.99)
        };
        loop {
            let factors = changes.iter().map(|&change| one + change * length.into());
            let room: f64 = factors.clone().map(|factor| factor.rounded().ln()).sum();
            let values = factors
                .zip(&self.point.values)
                .map(|(factor, &x)| factor * x);
            let next = self.at(values.collect(), self.point.is_precise);
            let rise = ((next.objective - self.point.objective) / mu).rounded() - room;
            if gain < 1e-2 || rise < -1e-4 * length * gain {
                self.point = next;
                break;
            }
            length *= 0.5;
            (length > 1e-30).then_some(())?;
        }
        for ((z, &change), &inverse) in self.multipliers.iter_mut().zip(&changes).zip(&inverses) {
            *z = *z + (mu * inverse - *z * (one + change)) * length.into();
        }
        let sizes = changes.iter().map(|change| change.rounded().abs());
        Some(sizes.fold(0.0, f64::max))
    }
}

/// Gaussian elimination on the lower half of a positive definite system.
fn solve(mut matrix: Vec<Vec<Long>>, mut side: Vec<Long>) -> Option<Vec<Long>> {
    for pivot in (0..side.len()).rev() {
        let (above, row) = matrix.split_at_mut(pivot);
        let row = &mut row[0];
        (row[pivot] > Long::default()).then_some(())?;
        let (inverse, whole) = (Long::from(1.0) / row[pivot], row.clone());
        side[pivot] = side[pivot] * inverse;
        for (at, other) in above.iter_mut().enumerate() {
            row[at] = row[at] * inverse;
            side[at] = side[at] - whole[at] * side[pivot];
            for (entry, &factor) in other.iter_mut().zip(&whole[..=at]) {
                *entry = *entry - factor * row[at];
            }
        }
    }
    for (pivot, row) in matrix.iter().enumerate() {
        let known = row.iter().zip(&side[..pivot]).map(|(&a, &b)| a * b);
        side[pivot] = side[pivot] - known.sum::<Long>();
    }
    Some(side)
}
