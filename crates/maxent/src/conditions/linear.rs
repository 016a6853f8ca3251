//! Solves the Newton system: by elimination where that is cheap or nothing else will do, and
//! otherwise by GMRES (Saad and Schultz, 1986) with the [`Walk`] as its preconditioner.

use maxchain_numerics::directed::krylov;
use maxchain_numerics::lu::{Lines, Lu, fill_reducing_order};
use maxchain_numerics::parallel::Blocks;
use maxchain_numerics::{Control, Real, Stop, Wide};

use super::walk::Walk;
use super::{Change, Jacobian, greatest, wide};

/// Up to this many states, elimination is the faster.
const FEW_STATES: usize = 60;
/// Up to this many, it is always afforded.
const SOME_STATES: usize = 600;
/// The products of one word that any other elimination may take.
const MOST_WORK: f64 = 2e9;
/// The most unknowns in a border that is solved densely.
const MOST_BORDER: usize = 400;
const MOST_ITERATIONS: usize = 80;
/// Past this growth from the right-hand side to the solution, the rounding of an `f64` matrix matters.
const MOST_GROWTH: f64 = 1e13;

/// Under more regularisation than this, `f64` solves the system well enough for any residual.
const WELL_CONDITIONED: f64 = 5e-10;

/// Solves a sequence of systems for one problem, and keeps what it can.
#[derive(Default)]
pub(crate) struct LinearSolver {
    walk: Option<Walk>,
    /// The order of elimination, once that is the method.
    order: Option<Vec<u32>>,
    is_elimination_refused: bool,
}

/// Solutions, and whether each is as accurate as was asked.
pub(crate) struct Solutions<R> {
    pub changes: Vec<Change<R>>,
    pub are_accurate: bool,
}

impl LinearSolver {
    /// Whether the last solve was exact, so that more right-hand sides cost little.
    pub fn eliminates<R: Real>(&self, jacobian: &Jacobian<R>) -> bool {
        let is_preferred = jacobian.data.live.count() <= FEW_STATES
            || R::BITS > f64::MANTISSA_DIGITS
            || jacobian.size() - jacobian.border() > MOST_BORDER;
        !self.is_elimination_refused && (is_preferred || self.order.is_some())
    }

    /// Solves for each of the right-hand `sides`, reducing its residual by the factor `forcing`.
    /// The `grounded` states should be the heaviest of their parts.
    pub fn solve<R: Real>(
        &mut self,
        jacobian: &Jacobian<R>,
        sides: &[Vec<R>],
        grounded: &[u32],
        forcing: f64,
        control: &Control,
    ) -> Result<Solutions<R>, Stop> {
        if self.eliminates(jacobian)
            && let Some(exact) = self.eliminate(jacobian, sides, control)?
        {
            return Ok(exact);
        }
        if jacobian.size() - jacobian.border() > MOST_BORDER {
            return Err(Stop::TooLarge(format!(
                "the means, the pairs of moves that bounds tie together and the separate parts that compete for the \
                 weight make over {MOST_BORDER} equations, on a graph too large to eliminate"
            )));
        }
        let walk = self.walk.get_or_insert_with(|| Walk::new(jacobian));
        walk.update(jacobian, grounded, control)?;
        let matrix = jacobian.matrix().map(R::rounded);
        let found = loop {
            let found = iterate(jacobian, &matrix, walk, sides, forcing, control)?;
            if found.are_accurate || !walk.strengthen() {
                break found;
            }
        };
        match found.are_accurate {
            true => Ok(found),
            false => Ok(self.eliminate(jacobian, sides, control)?.unwrap_or(found)),
        }
    }

    fn eliminate<R: Real>(
        &mut self,
        jacobian: &Jacobian<R>,
        sides: &[Vec<R>],
        control: &Control,
    ) -> Result<Option<Solutions<R>>, Stop> {
        if self.is_elimination_refused {
            return Ok(None);
        }
        let most_work = match jacobian.data.live.count() {
            ..=SOME_STATES => f64::INFINITY,
            _ => MOST_WORK / f64::from(R::BITS.div_ceil(64).pow(2)),
        };
        // Merely ordering a large graph may take longer than the solve, and it would be refused.
        if jacobian.data.live.moves.len() as f64 * 100.0 > most_work {
            self.is_elimination_refused = true;
            return Ok(None);
        }
        let matrix = jacobian.matrix();
        if self
            .order
            .as_ref()
            .is_none_or(|order| order.len() != jacobian.size())
        {
            self.order = fill_reducing_order(&matrix, most_work);
        }
        let solutions = match &self.order {
            None => None,
            Some(order)
                if jacobian.regularisation > WELL_CONDITIONED.into()
                    && R::BITS > f64::MANTISSA_DIGITS =>
            {
                let factors = Lu::new(&matrix.map(R::rounded), order, 4.0 * most_work, control)?;
                factors.map(|factors| {
                    sides
                        .iter()
                        .map(|side| in_f64(side, |side| Ok(factors.solve(side))))
                        .collect()
                })
            }
            Some(order) => {
                let factors = Lu::new(&matrix, order, 4.0 * most_work, control)?;
                factors.map(|factors| sides.iter().map(|side| Ok(factors.solve(side))).collect())
            }
        };
        self.is_elimination_refused = solutions.is_none() && most_work.is_finite();
        let solutions: Option<Vec<Vec<R>>> = Option::<Result<_, Stop>>::transpose(solutions)?;
        Ok(solutions.map(|solutions| Solutions {
            changes: solutions
                .into_iter()
                .map(|unknowns| jacobian.change(unknowns))
                .collect(),
            are_accurate: true,
        }))
    }

    /// Whether the problem is too large to eliminate, so that more digits in the residual are all that can be had.
    pub fn is_elimination_refused(&self) -> bool {
        self.is_elimination_refused
    }
}

/// Solves in `f64` for a `side` in any digits, scaled so that its greatest entry is 1.
fn in_f64<R: Real>(
    side: &[R],
    solve: impl FnOnce(&[f64]) -> Result<Vec<f64>, Stop>,
) -> Result<Vec<R>, Stop> {
    let unit = greatest(side.iter().copied()) + Wide::power_of_two(-1 << 20);
    let scaled: Vec<f64> = side
        .iter()
        .map(|&value| (wide(value) / unit).to_f64())
        .collect();
    let restore = |value: f64| {
        R::narrow((Wide::from(if value.is_finite() { value } else { 0.0 }) * unit).into())
    };
    Ok(solve(&scaled)?.into_iter().map(restore).collect())
}

fn iterate<R: Real>(
    jacobian: &Jacobian<R>,
    matrix: &Lines<f64>,
    walk: &mut Walk,
    sides: &[Vec<R>],
    forcing: f64,
    control: &Control,
) -> Result<Solutions<R>, Stop> {
    let border = Border::new(matrix, jacobian.border(), walk, control)?;
    let blocks = Blocks::even(matrix.count(), matrix.entries());
    let mut found = Solutions {
        changes: Vec::new(),
        are_accurate: true,
    };
    for side in sides {
        let unknowns = in_f64(side, |side| {
            let solution = krylov::solve(
                |x, out| blocks.fill(out, |line| product(matrix, line, x)),
                |side, out| border.apply(matrix, walk, side, out),
                side,
                forcing,
                MOST_ITERATIONS,
                control,
            )?;
            log::trace!(
                "{} iterations reached {:.1e}",
                solution.iterations,
                solution.reached
            );
            let growth = greatest(solution.x.iter().copied()).to_f64();
            found.are_accurate &= solution.reached <= forcing && growth <= MOST_GROWTH;
            Ok(solution.x)
        })?;
        found.changes.push(jacobian.change(unknowns));
    }
    Ok(found)
}

/// One line times `x`, as far as `x` goes.
#[inline]
fn product(matrix: &Lines<f64>, line: usize, x: &[f64]) -> f64 {
    matrix
        .line(line)
        .map(|(at, value)| value * x.get(at).unwrap_or(&0.0))
        .sum()
}

/// The border's Schur complement, with the walk in place of the states' equations.
struct Border {
    first: usize,
    /// What the states' unknowns make of each of the border's; empty if nothing.
    responses: Vec<Vec<f64>>,
    complement: Option<Lu<f64>>,
}

impl Border {
    fn new(
        matrix: &Lines<f64>,
        first: usize,
        walk: &mut Walk,
        control: &Control,
    ) -> Result<Self, Stop> {
        let size = matrix.count() - first;
        let mut responses = vec![Vec::new(); size];
        for line in 0..first {
            for (at, value) in matrix.line(line).filter(|entry| entry.0 >= first) {
                let column: &mut Vec<f64> = &mut responses[at - first];
                column.resize(first, 0.0);
                column[line] += value;
            }
        }
        for column in responses.iter_mut().filter(|column| !column.is_empty()) {
            control.check()?;
            walk.apply(matrix, &column.clone(), column);
        }
        let mut complement = Lines::with_capacity(size * size);
        for line in first..matrix.count() {
            for (at, response) in responses.iter().enumerate() {
                complement.push(at, -product(matrix, line, response));
            }
            matrix
                .line(line)
                .filter(|entry| entry.0 >= first)
                .for_each(|(at, value)| complement.push(at - first, value));
            complement.end_line();
        }
        let order: Vec<u32> = (0..size as u32).collect();
        let complement = Lu::new(&complement, &order, f64::INFINITY, control)?;
        Ok(Self {
            first,
            responses,
            complement,
        })
    }

    fn apply(&self, matrix: &Lines<f64>, walk: &mut Walk, side: &[f64], out: &mut [f64]) {
        let (states, border) = out.split_at_mut(self.first);
        walk.apply(matrix, side, states);
        let left: Vec<f64> = (self.first..matrix.count())
            .map(|line| side[line] - product(matrix, line, states))
            .collect();
        border.copy_from_slice(
            &self
                .complement
                .as_ref()
                .map_or(left.clone(), |complement| complement.solve(&left)),
        );
        for (response, amount) in self.responses.iter().zip(border) {
            states
                .iter_mut()
                .zip(response)
                .for_each(|(state, response)| *state -= *amount * response);
        }
    }
}
