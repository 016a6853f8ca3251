//! The checker: confirms evidence against the problem, in exact arithmetic, trusting nothing in it.

use maxchain_model::{Transport, Weights};
use maxchain_numerics::components::UnionFind;
use maxchain_numerics::exact::{IBig, Whole, bit_length, ratio};
use maxchain_numerics::{Pattern, Stop, with_whole};

use crate::{Feasible, Flow, Obstruction, ROUNDING_PARTS, Side, forced_zeros};

/// Why evidence proves nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    /// It does not describe this problem.
    #[error("the evidence is malformed: {0}")]
    Malformed(&'static str),
    /// A flow has the wrong sum.
    #[error("the flow {direction} state number {} is not that state's weight", state + 1)]
    WrongSum {
        /// `"out of"` or `"into"`.
        direction: &'static str,
        /// The row or column.
        state: usize,
    },
    /// A set is in balance, to within rounding.
    #[error("the states of the certificate do not outweigh their neighbours")]
    NotViolated,
    /// A witness misses a fact.
    #[error("the witness fails on {0}")]
    Unmet(&'static str),
    /// The check could not be made.
    #[error(transparent)]
    Stopped(#[from] Stop),
}

/// Confirms that `flow` has the problem's sums, or sums raised by at most one part in 10¹².
pub fn check_flow(transport: &Transport, flow: Flow) -> Result<Feasible, Flaw> {
    let moves = transport.moves();
    check_shape(moves, &flow)?;
    let largest = (transport.sums().total * &flow.scale).max(flow.amounts.sum(0..flow.moves.len()));
    let rounded = with_whole!(bit_length(&largest), T => {
        let (rows, cols) = margins::<T>(moves, &flow);
        let scale = T::from_big(&flow.scale);
        is_raised(&rows, transport.supply(), &scale, "out of")? | is_raised(&cols, transport.demand(), &scale, "into")?
    });
    let mut joined = UnionFind::new(moves.rows() + moves.cols());
    for (row, col) in used_moves(moves, &flow) {
        joined.join(row as u32, (moves.rows() + col) as u32);
    }
    Ok(Feasible {
        forced_zeros: forced_zeros(transport, &joined.into_components()),
        flow,
        rounded,
    })
}

/// Confirms that `flow` puts positive amounts on some of `moves`.
pub(crate) fn check_shape(moves: &Pattern, flow: &Flow) -> Result<(), Flaw> {
    if !is_subset(&flow.moves, moves.len()) || flow.amounts.len() != flow.moves.len() {
        return Err(Flaw::Malformed(
            "a flow needs one amount for each of some allowed moves, in order",
        ));
    }
    if !Whole::is_positive(&flow.scale)
        || !(0..flow.moves.len()).all(|index| flow.amounts.is_positive(index))
    {
        return Err(Flaw::Malformed(
            "a flow's scale and amounts must be positive",
        ));
    }
    Ok(())
}

/// Confirms that `states`, in any order, outweigh their neighbours by more than one part in 10¹².
pub fn check_obstruction(
    transport: &Transport,
    side: Side,
    mut states: Vec<u32>,
) -> Result<Obstruction, Flaw> {
    let (own, other) = sides(transport, side);
    states.sort_unstable();
    if !is_subset(&states, own.len()) {
        return Err(Flaw::Malformed(
            "a certificate must list distinct states of the problem",
        ));
    }
    let (mut in_set, mut adjacent) = (vec![false; own.len()], vec![false; other.len()]);
    states
        .iter()
        .for_each(|&state| in_set[state as usize] = true);
    transport.moves().pairs().for_each(|(row, col)| {
        let (near, far) = if side == Side::Overloaded {
            (row, col)
        } else {
            (col, row)
        };
        adjacent[far as usize] |= in_set[near as usize];
    });
    let neighbours: Vec<u32> = (0..other.len() as u32)
        .filter(|&state| adjacent[state as usize])
        .collect();
    weigh(transport, side, states, neighbours).ok_or(Flaw::NotViolated)
}

/// The weights of a set on `side`, and those of its neighbours.
fn sides(transport: &Transport, side: Side) -> (&Weights, &Weights) {
    match side {
        Side::Overloaded => (transport.supply(), transport.demand()),
        Side::Starved => (transport.demand(), transport.supply()),
    }
}

/// The obstruction that `states` are, if they outweigh `neighbours`, which must be all of theirs.
pub(crate) fn weigh(
    transport: &Transport,
    side: Side,
    states: Vec<u32>,
    neighbours: Vec<u32>,
) -> Option<Obstruction> {
    let (own, other) = sides(transport, side);
    let sum = |weights: &Weights, states: &[u32]| {
        weights
            .exact()
            .sum(states.iter().map(|&state| state as usize))
    };
    let (weight, neighbour_weight) = (sum(own, &states), sum(other, &neighbours));
    if !exceeds(&weight, &neighbour_weight) {
        return None;
    }
    let share = |amount: &IBig| ratio(amount, own.total());
    let deficit = share(&(&weight - &neighbour_weight));
    Some(Obstruction {
        side,
        states,
        neighbours,
        weight: share(&weight),
        neighbour_weight: share(&neighbour_weight),
        deficit,
    })
}

/// Whether `amount` is above `bound` by more than rounding explains.
fn exceeds(amount: &IBig, bound: &IBig) -> bool {
    amount * ROUNDING_PARTS > bound * (ROUNDING_PARTS + 1)
}

/// The row and column sums of a well-formed flow.
pub(crate) fn margins<T: Whole>(moves: &Pattern, flow: &Flow) -> (Vec<T>, Vec<T>) {
    let (mut rows, mut cols) = (
        vec![T::default(); moves.rows()],
        vec![T::default(); moves.cols()],
    );
    for (index, (row, col)) in used_moves(moves, flow).enumerate() {
        let amount = flow.amounts.get::<T>(index);
        rows[row] += &amount;
        cols[col] += &amount;
    }
    (rows, cols)
}

fn used_moves(moves: &Pattern, flow: &Flow) -> impl Iterator<Item = (usize, usize)> {
    let mut row = 0;
    flow.moves.iter().map(move |&entry| {
        while moves.starts()[row + 1] <= entry {
            row += 1;
        }
        (row, moves.indices()[entry as usize] as usize)
    })
}

fn is_subset(indices: &[u32], len: usize) -> bool {
    indices.is_sorted_by(|a, b| a < b) && indices.last().is_none_or(|&last| (last as usize) < len)
}

/// Whether any of `sums` is above its weight; a flaw if one is below it, or too far above.
fn is_raised<T: Whole>(
    sums: &[T],
    weights: &Weights,
    scale: &T,
    direction: &'static str,
) -> Result<bool, Flaw> {
    let mut raised = false;
    for (state, sum) in sums.iter().enumerate() {
        let wanted = weights.exact().get::<T>(state).times(scale);
        if *sum != wanted {
            if *sum < wanted || exceeds(&sum.to_big(), &wanted.to_big()) {
                return Err(Flaw::WrongSum { direction, state });
            }
            raised = true;
        }
    }
    Ok(raised)
}
