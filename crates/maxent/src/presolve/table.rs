//! A table as moves, with each known entry as a bound that leaves no room.

use std::sync::Arc;

use dashu_ratio::RBig;
use maxchain_model::{
    Bound, Constraints, Cost, Error, Facts, Graph, Kernel, KernelValues, Labyrinth, Number,
    PartialChain, Reduction, Softness, Violation, VisibleLaw, Visits, limits,
};
use maxchain_numerics::{Pattern, Sparse, compensated_sum};

use super::frame::Frame;
use super::weights::{binary, rest_of};

/// An open block with no more entries than this is written out, and needs no hub.
const SMALL_BLOCK: usize = 100_000;
/// So is one of up to this size where every weight is known, since scaling then solves it.
const SCALED_BLOCK: usize = 10_000_000;
/// γ is derived in floating point, so known entries may miss it by this much of it.
const GAMMA_ROUNDING: f64 = 1e-12;

/// One row: its known entries, and the columns of its unknown ones.
type Row = (Vec<(u32, Number)>, Vec<u32>);

/// The paper's labyrinth with every move written out, and with the table's prior if it has one.
pub(super) fn labyrinth(reduction: &Reduction, facts: &Facts) -> Result<Labyrinth, Error> {
    let (labyrinth, hidden) = (reduction.to_labyrinth()?, reduction.partial().hidden());
    let Some(prior) = &facts.prior else {
        return Ok(labyrinth);
    };
    let graph: Graph = labyrinth
        .graph()
        .weighted_by(&prior.select(hidden, hidden))?;
    Labyrinth::new(graph, labyrinth.weights().clone())
}

/// The frame of a table under no hypothesis, or under H1 if it has a `visible` law. The visits are
/// returned by the frame's states.
pub(super) fn constraints(
    table: &PartialChain,
    visible: Option<VisibleLaw>,
    facts: &Facts,
    may_add_hub: bool,
) -> Result<(Frame, Constraints, Visits), Error> {
    let is_counted = matches!(facts.visits, Visits::Counts { .. });
    // The kernel of a prior or of counts tells the exits of different states apart.
    let has_kernel = is_counted || facts.prior.is_some();
    let frame = match visible.clone().filter(|_| !has_kernel) {
        None => Frame::Table(table.clone()),
        Some(visible) => {
            let mut places = vec![table.hidden().len() as u32; table.states()];
            for (place, &state) in (0..).zip(table.hidden()) {
                places[state as usize] = place;
            }
            let table = table.clone();
            Frame::Lumped {
                table,
                visible,
                places,
            }
        }
    };
    let timed = frame
        .fixed_part()
        .map_or(table.states(), |_| table.hidden().len() + 1);
    let visits = match &facts.visits {
        Visits::Known(known) => {
            let is_sought = |state: u32| visible.is_none() || table.is_hidden()[state as usize];
            let sought = known.iter().filter(|weight| is_sought(weight.0));
            let placed = sought
                .filter_map(|(state, weight)| Some((frame.place(*state)? as u32, weight.clone())));
            Visits::Known(placed.collect())
        }
        visits => visits.clone(),
    };

    let is_open = |&state: &u32| match table.is_hidden()[state as usize] {
        true => table.open().labyrinth,
        false => table.open().exits && visible.is_none(),
    };
    let open: Vec<u32> = (0..table.states() as u32).filter(is_open).collect();
    let block = open.len().saturating_mul(table.hidden().len());
    let is_weighed = facts.softness == Softness::Hard
        && matches!(&visits, Visits::Known(known) if rest_of(known, timed).is_some());
    let has_hub = block
        > if is_weighed {
            SCALED_BLOCK
        } else {
            SMALL_BLOCK
        }
        && may_add_hub
        && !has_kernel
        && !tells_moves_apart(facts, |from, to| {
            table.is_hidden()[from as usize] && is_open(&to)
        });
    let exits = table.visible().len() * usize::from(has_kernel && visible.is_some());
    let written = if has_hub { 0 } else { block } + exits.saturating_mul(table.hidden().len());
    limits::check("unknown entries", written, limits::DENSE_ENTRIES)?;

    let placed = |state: u32| frame.place(state).unwrap_or_default() as u32;
    let open: Vec<u32> = open.into_iter().map(placed).collect();
    let lump = frame
        .fixed_part()
        .map(|(_, visible)| lump_row(visible, &visits));
    let exit = lump.as_ref().map(|row| &row[row.len() - 1]);
    let row_of = |state: u32| -> Result<Row, Error> {
        let (values, left) = table.exact_row(state as usize);
        let columns = table.known().pattern().row(state as usize).iter().copied();
        let mut known: Vec<_> = columns.zip(values).collect();
        let mut unknown = table.listed_unknown().row(state as usize).to_vec();
        let (is_hidden, mut has_room) = (table.is_hidden(), left.sign().is_gt());
        if let Some(visible) = visible.as_ref().filter(|_| is_hidden[state as usize]) {
            known.retain(|entry| is_hidden[entry.0 as usize]);
            unknown.retain(|&to| is_hidden[to as usize]);
            has_room =
                has_room_under_h1(table, visible, state, &known, unknown.len() + open.len())?;
            known.iter_mut().for_each(|entry| entry.0 = placed(entry.0));
            unknown.iter_mut().for_each(|to| *to = placed(*to));
            let weights = visible.weights.iter().map(|&weight| binary(weight));
            match exit {
                Some(exit) => known.push(exit.clone()),
                None => known.extend(table.visible().iter().copied().zip(weights)),
            }
            if !has_room {
                let sum = Number::sum(known.iter().map(|entry| &entry.1));
                known
                    .iter_mut()
                    .for_each(|entry| entry.1 = (entry.1.to_ratio() / &sum).into());
            }
        }
        match is_hidden[state as usize] {
            true if has_hub => unknown.push(timed as u32),
            true => unknown.extend(&open),
            false => {}
        }
        let prior = facts.prior.as_deref();
        unknown.retain(|&to| {
            has_room && prior.is_none_or(|prior| prior.get(state as usize, to as usize) > 0.0)
        });
        Ok((known, unknown))
    };
    let own = (0..timed as u32)
        .filter_map(|place| frame.state(place))
        .map(row_of);
    let lump = lump.clone().map(|known| Ok((known, Vec::new())));
    let hub = has_hub.then(|| Ok((Vec::new(), open.clone())));
    let mut constraints = of_rows(own.chain(lump).chain(hub))?;
    constraints.timed = timed;
    constraints.kernel = Kernel {
        values: facts
            .prior
            .as_ref()
            .map_or(KernelValues::Ones, |prior| kernel(&constraints, prior)),
        is_stochastic: is_counted && facts.prior.is_none(),
        reverse: None,
    };
    Ok((frame, constraints, visits))
}

/// Whether some fact is about a single one of the moves that are `in_block`.
fn tells_moves_apart(facts: &Facts, in_block: impl Fn(u32, u32) -> bool) -> bool {
    let has_cost = |cost: &Cost| match cost {
        Cost::ByState(_) => false,
        Cost::ByMove(costs) => costs.iter().any(|&((from, to), _)| in_block(from, to)),
    };
    facts.reversible
        || facts.floor.is_some()
        || facts
            .bounds
            .iter()
            .any(|&((from, to), _)| in_block(from, to))
        || facts.means.iter().any(|mean| has_cost(&mean.cost))
}

/// The row of the lump: its entrances, and last its chance π(I) of staying, which is also every
/// hidden state's exit.
fn lump_row(visible: &VisibleLaw, visits: &Visits) -> Vec<(u32, Number)> {
    let stay = compensated_sum(visible.weights.iter().copied());
    let entrances = (0..)
        .zip(&visible.inflow)
        .filter(|entrance| *entrance.1 > 0.0);
    let mut row: Vec<_> = entrances
        .map(|(to, flow)| (to, binary(flow / stay)))
        .collect();
    // The row must sum to exactly 1. Its greatest entry takes up the rounding.
    let greatest = (0..row.len()).max_by(|&a, &b| row[a].1.to_f64().total_cmp(&row[b].1.to_f64()));
    // Hidden weights that are all known, and make γ but for rounding, say what it is exactly.
    let rest = match visits {
        Visits::Known(known) => rest_of(known, visible.inflow.len() + 1),
        _ => None,
    };
    let exact = rest
        .filter(|rest| (rest.to_f64() - stay).abs() <= GAMMA_ROUNDING * stay.min(visible.gamma));
    let slack = greatest
        .filter(|_| stay < 1e-3 || exact.is_some())
        .unwrap_or(row.len());
    row.push((visible.inflow.len() as u32, exact.unwrap_or(binary(stay))));
    let miss = RBig::ONE - Number::sum(row.iter().map(|entry| &entry.1));
    row[slack].1 = (row[slack].1.to_ratio() + miss).into();
    row
}

/// H1 leaves γ of a hidden row for its moves to hidden states. Whether the `known` ones leave any.
fn has_room_under_h1(
    table: &PartialChain,
    visible: &VisibleLaw,
    state: u32,
    known: &[(u32, Number)],
    unknown: usize,
) -> Result<bool, Violation> {
    let (taken, gamma) = (
        compensated_sum(known.iter().map(|entry| entry.1.to_f64())),
        visible.gamma,
    );
    let is_full = (taken - gamma).abs() <= GAMMA_ROUNDING * gamma;
    if is_full || (taken < gamma && unknown > 0) {
        return Ok(!is_full);
    }
    let state = table.labels().get(state as usize).into_owned();
    Err(Violation::HiddenMass {
        state,
        taken,
        gamma,
    })
}

fn of_rows(rows: impl Iterator<Item = Result<Row, Error>>) -> Result<Constraints, Error> {
    let (mut starts, mut indices, mut bounds) = (vec![0], Vec::new(), Vec::new());
    for row in rows {
        let ((mut known, unknown), start) = (row?, indices.len());
        known.retain(|entry| entry.1.sign().is_gt());
        known.sort_by_key(|entry| entry.0);
        indices.extend(known.iter().map(|entry| entry.0).chain(unknown));
        indices[start..].sort_unstable();
        bounds.extend(known.into_iter().map(|(to, value)| Bound {
            entry: (start + indices[start..].partition_point(|&other| other < to)) as u32,
            least: value.clone(),
            greatest: value,
        }));
        limits::check("moves", indices.len(), limits::MOVES)?;
        starts.push(indices.len() as u32);
    }
    let moves = Pattern::from_rows(starts.len() - 1, starts, indices);
    Ok(Constraints {
        bounds,
        ..Constraints::free(Arc::new(
            moves.expect("each row is sorted, with no entry twice"),
        ))
    })
}

/// A known entry with no prior is its own. The prior's row is scaled to what those leave.
fn kernel(constraints: &Constraints, prior: &Sparse) -> KernelValues {
    let (moves, mut values) = (&constraints.moves, Vec::new());
    for from in 0..moves.rows() {
        let prior_of = |entry: usize| prior.get(from, moves.indices()[entry] as usize);
        values.extend(moves.range(from).map(|entry| binary(prior_of(entry))));
        let known = constraints.bounds_of(from).iter();
        let own = known.filter(|bound| prior_of(bound.entry as usize) == 0.0);
        let row: Vec<_> = prior.row(from).map(|entry| binary(entry.1)).collect();
        let (left, sum) = (
            RBig::ONE - Number::sum(own.clone().map(|bound| &bound.least)),
            Number::sum(&row),
        );
        for value in values[moves.range(from)]
            .iter_mut()
            .filter(|value| value.sign().is_gt())
        {
            *value = (value.to_ratio() * &left / &sum).into();
        }
        own.for_each(|bound| values[bound.entry as usize] = bound.least.clone());
    }
    KernelValues::Exact(Arc::new(values))
}
