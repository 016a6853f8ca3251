//! Solves the Newton system: by elimination where that is cheap or nothing else will do, and
//! otherwise by GMRES (Saad and Schultz, 1986) with the [`Walk`] as its preconditioner.

use maxchain_numerics::directed::krylov;
use maxchain_numerics::layers::{Layers, Shape};
use maxchain_numerics::lu::{Lines, Lu, fill_reducing_order};
use maxchain_numerics::parallel::{self, Blocks};
use maxchain_numerics::{Control, Real, Stop, Wide, dot};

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
/// More iterations than this for each digit are a sign that the multigrid is stale.
const STALE_PACE: f64 = 4.0;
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
    /// Whether the last solve was so slow that the walk has changed since its inverse was laid out.
    is_stale: bool,
    /// The iterations for each digit just after it was last laid out anew.
    fresh_pace: f64,
}

/// Solutions, and whether each is as accurate as was asked.
pub(crate) struct Solutions<R> {
    pub changes: Vec<Change<R>>,
    pub are_accurate: bool,
    iterations: usize,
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
        let (reversed, is_stale) = (jacobian.reversed(), self.is_stale);
        let (updated, matrix) = parallel::join(
            reversed.len(),
            || {
                walk.update(jacobian, &reversed, grounded, control)
                    .map(|()| is_stale && walk.strengthen())
            },
            || jacobian.matrix(&reversed).map(R::rounded),
        );
        updated?;
        let found = loop {
            let found = iterate(jacobian, &matrix, walk, sides, forcing, control)?;
            if found.are_accurate || !walk.strengthen() {
                break found;
            }
        };
        let pace = found.iterations as f64 / -forcing.log10();
        if is_stale {
            self.fresh_pace = pace;
        }
        self.is_stale = pace > STALE_PACE.max(1.5 * self.fresh_pace);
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
        // Merely ordering a link graph takes longer than many solves, and cannot be interrupted.
        let moves = &jacobian.data.live.moves;
        if moves.len() as f64 * 100.0 > most_work
            || moves.rows() > 3 * SOME_STATES && Layers::of(moves).shape == Shape::Expander
        {
            self.is_elimination_refused = true;
            return Ok(None);
        }
        let matrix = jacobian.matrix(&jacobian.reversed());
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
            iterations: 0,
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
    let (blocks, weights) = (
        Blocks::even(matrix.count(), matrix.entries()),
        line_weights(jacobian),
    );
    let apply = |x: &[f64], out: &mut [f64]| {
        blocks.fill(out, |line| weights[line] * product(matrix, line, x))
    };
    let mut scratch = vec![0.0; weights.len()];
    let mut found = Solutions {
        changes: Vec::new(),
        are_accurate: true,
        iterations: 0,
    };
    for side in sides {
        let unknowns = in_f64(side, |side| {
            let side: Vec<f64> = side
                .iter()
                .zip(&weights)
                .map(|(value, weight)| value * weight)
                .collect();
            let precondition = |side: &[f64], out: &mut [f64]| {
                blocks.fill(&mut scratch, |line| side[line] / weights[line]);
                border.apply(matrix, walk, &scratch, out);
            };
            let solution = krylov::solve(
                apply,
                precondition,
                &side,
                forcing,
                MOST_ITERATIONS,
                control,
            )?;
            log::trace!(
                "{} iterations reached {:.1e}",
                solution.iterations,
                solution.reached
            );
            found.iterations += solution.iterations;
            // The recurrence's figure is not evidence.
            apply(&solution.x, &mut scratch);
            scratch
                .iter_mut()
                .zip(&side)
                .for_each(|(found, wanted)| *found -= wanted);
            let is_solved = dot(&scratch, &scratch) <= (1.1 * forcing).powi(2) * dot(&side, &side);
            found.are_accurate &=
                is_solved && greatest(solution.x.iter().copied()) <= MOST_GROWTH.into();
            Ok(solution.x)
        })?;
        found.changes.push(jacobian.change(unknowns));
    }
    Ok(found)
}

/// What each equation counts for in the residual. A miss at a heavy state, or in the border, is felt by
/// as many states as it outweighs.
fn line_weights<R: Real>(jacobian: &Jacobian<R>) -> Vec<f64> {
    let (live, law) = (jacobian.data.live, &jacobian.point.law);

    let mean = law.iter().map(|&weight| wide(weight)).sum::<Wide>() / (law.len() as f64).into();
    let of_states = live.tabulate(|state| [(wide(law[state]) / mean).to_f64().sqrt().max(1.0); 3]);
    let mut weights = of_states.into_flattened();
    weights.resize(
        jacobian.size(),
        (law.len() as f64 / (jacobian.size() - jacobian.border()) as f64)
            .sqrt()
            .max(1.0),
    );
    weights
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
        let blocks = Blocks::even(states.len(), states.len() * border.len());
        blocks.run(blocks.split(states), |lines, states| {
            for (response, amount) in self
                .responses
                .iter()
                .zip(&*border)
                .filter(|pair| !pair.0.is_empty())
            {
                states
                    .iter_mut()
                    .zip(&response[lines.clone()])
                    .for_each(|(state, response)| *state -= amount * response);
            }
        });
    }
}
