//! The least and the greatest value of entries of P, over every solution that visits their state.
//!
//! Each end rests on a witness and a dual bound, which are checked. Where the facts are a network
//! and the state's weight is known, they are a flow and a cut. Otherwise they come from a linear
//! program: in exact arithmetic for a small problem, and to nine places for a large one.

mod reroute;

use std::sync::atomic::{AtomicUsize, Ordering};

use maxchain_model::{Constraints, Transport};
use maxchain_numerics::exact::{IBig, Whole, bit_length, ratio};
use maxchain_numerics::foreign::check_factorable;
use maxchain_numerics::parallel::Blocks;
use maxchain_numerics::{Control, NONE, Stop, with_whole};

use reroute::Router;

use crate::facts::network::{Circulation, is_circulation};
use crate::facts::region::Region;
use crate::facts::rows::Rows;
use crate::facts::simplex;
use crate::lp::ranges::Cone;
use crate::push_relabel::{Network, Preflow};
use crate::{Feasible, Hint};

/// Entries are shared out among at most this many jobs, each with its own copy of the solution.
const JOBS: usize = 16;
/// The entries that are worth a job.
const JOB_ENTRIES: usize = 64;
/// Up to this many states, exact arithmetic is tried before floating point.
const EXACT_STATES: usize = 24;

/// The ranges of some entries.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranges {
    /// The least and the greatest P of each. An end may be a limit that no solution quite reaches.
    pub ends: Vec<[f64; 2]>,
    /// Whether all were found in exact arithmetic, and only then rounded. Otherwise they hold to 10⁻⁹.
    pub is_exact: bool,
}

/// The ranges of P(d, e) = J(d, e) / supply(d) on some `entries` of `transport`. A row of weight 0
/// may be anything.
///
/// # Panics
/// If an entry is not one of the moves, or `feasible` is another problem's.
pub fn of_transport(
    transport: &Transport,
    feasible: &Feasible,
    entries: &[u32],
    control: &Control,
) -> Result<Ranges, Stop> {
    let (moves, flow) = (transport.moves(), &feasible.flow);
    let (network, progress) = (Network::new(moves), Progress::new(control));
    let beyond = flow.amounts.sum(0..flow.moves.len()) + IBig::ONE;
    let ends = with_whole!(bit_length(&beyond) + 2, T => {
        let mut amounts = vec![T::default(); moves.len()];
        for (index, &entry) in flow.moves.iter().enumerate() {
            amounts[entry as usize] = flow.amounts.get(index);
        }
        let flow = Preflow {
            amounts,
            capacities: vec![T::from_big(&beyond); moves.len()],
            balance: vec![T::default(); network.nodes()],
            mirrored: false,
        };
        let mut supplies = vec![T::default(); moves.rows()];
        for ((row, _), amount) in moves.pairs().zip(&flow.amounts) {
            supplies[row as usize] += amount;
        }
        let share = |row: usize, _, amount: IBig, end: usize| match supplies[row].to_big() {
            supply if supply.is_zero() => f64::from(end == 1 || moves.row(row).len() == 1),
            supply => ratio(&amount, &supply),
        };
        by_flows(&network, &flow, entries, share, &progress)?
    });
    Ok(Ranges {
        ends,
        is_exact: true,
    })
}

/// The ranges of P on some `entries` of `constraints`, which should be those of a [`Face`](crate::Face).
///
/// A row that is never visited may be anything within its bounds. Where the kernel has each move's
/// reverse, only the flows in detailed balance count, and the constraints must be symmetric. The
/// `hint` only saves time.
///
/// # Panics
/// If an entry is not one of the moves.
pub fn of_constraints(
    constraints: &Constraints,
    hint: Option<Hint>,
    entries: &[u32],
    control: &Control,
) -> Result<Ranges, Stop> {
    let (region, progress) = (&Region::new(constraints)?, &Progress::new(control));
    let mut ends = from_rows(region, entries)?;
    let mut missing: Vec<usize> = (0..entries.len())
        .filter(|&at| ends[at].is_none())
        .collect();
    missing.sort_by_key(|&at| entries[at]);
    let is_network = is_circulation(region) && constraints.kernel.reverse.is_none();
    let is_routed =
        |&at: &usize| is_network && region.weights[state_of(region, entries[at])].is_some();
    let (routed, rest): (Vec<_>, Vec<_>) = missing.into_iter().partition(is_routed);
    let picked = |places: &[usize]| places.iter().map(|&at| entries[at]).collect::<Vec<_>>();
    let (mut found, mut is_exact) = (Vec::new(), true);
    if !routed.is_empty() {
        found = by_circulation(region, hint.unwrap_or_default(), &picked(&routed), progress)?;
    }
    if !rest.is_empty() {
        let others = by_any_program(region, &picked(&rest), progress)?;
        found.extend(others.ends);
        is_exact = others.is_exact;
    }
    for (at, found) in routed.into_iter().chain(rest).zip(found) {
        ends[at] = Some(found);
    }
    Ok(Ranges {
        ends: ends.into_iter().flatten().collect(),
        is_exact,
    })
}

/// Exact arithmetic and floating point, each where the other fails.
fn by_any_program(region: &Region, entries: &[u32], progress: &Progress) -> Result<Ranges, Stop> {
    let exactly = || {
        let ends = in_jobs(entries, |entries| {
            let rows = entries.chunk_by(|&a, &b| state_of(region, a) == state_of(region, b));
            let row = |row: &[u32]| {
                progress.advance(row.len())?;
                simplex::ranges(region, state_of(region, row[0]), row, progress.control)
            };
            Ok(rows.map(row).collect::<Result<Vec<_>, Stop>>()?.concat())
        });
        ends.map(|ends| Ranges {
            ends,
            is_exact: true,
        })
    };
    if region.states() <= EXACT_STATES {
        match exactly() {
            Err(Stop::TooLarge(_)) => {}
            found => return found,
        }
    }
    match by_programs(region, entries, progress) {
        Err(Stop::Stalled(_)) if simplex::is_affordable(region) => exactly(),
        found => found.map(|ends| Ranges {
            ends,
            is_exact: false,
        }),
    }
}

fn state_of(region: &Region, entry: u32) -> usize {
    region
        .rows
        .moves
        .starts()
        .partition_point(|&start| start <= entry)
        - 1
}

/// The ranges that the bounds of a row settle alone.
///
/// That is so if they leave an entry no room, or the state is never visited. It is so too if nothing
/// limits the flow within an end component of free states, and the row's extremes are reached there:
/// a chain can return to the state whatever its row, and as much of that flow as one likes can be
/// added to any solution.
fn from_rows(region: &Region, entries: &[u32]) -> Result<Vec<Option<[f64; 2]>>, Stop> {
    let unconfined = Rows::unconfined(region.given)?;
    let is_unlimited = region.given.kernel.reverse.is_none()
        && region.active_means().next().is_none()
        && (region.total.is_none() || !region.is_anchored());
    let free = is_unlimited.then(|| {
        let mut free = region.clone();
        region
            .positive_weights()
            .for_each(|(state, _)| free.rows.live[state] = false);
        free.settle();
        free.rows
    });
    let mut last = (usize::MAX, Vec::new());
    let range = |&entry: &u32| {
        let state = state_of(region, entry);
        let rows = if region.rows.live[state] {
            &region.rows
        } else {
            &unconfined
        };
        let free = free.as_ref().filter(|free| free.live[state]);
        if last.0 != state {
            let all = [Some(rows), free].into_iter().flatten();
            last = (state, all.map(|rows| rows.sums(state)).collect());
        }
        let outer = rows.extremes(state, entry as usize, &last.1[0]);
        let is_reached = free.is_some_and(|free| {
            free.units[state] == rows.units[state]
                && free.extremes(state, entry as usize, &last.1[1]) == outer
        });
        let is_settled = outer[0] == outer[1] || !region.rows.live[state] || is_reached;
        is_settled.then(|| outer.map(|end| ratio(&end, &rows.units[state])))
    };
    Ok(entries.iter().map(range).collect())
}

fn by_circulation(
    region: &Region,
    hint: Hint,
    entries: &[u32],
    progress: &Progress,
) -> Result<Vec<[f64; 2]>, Stop> {
    let mut circulation = Circulation::new(region, hint)?;
    if circulation.balance(progress.control)?.is_some() {
        return Err(refused());
    }
    let mut places = vec![NONE; region.rows.moves.len()];
    for (place, &step) in (0..).zip(&circulation.moves).filter(|at| *at.1 != NONE) {
        places[step as usize] = place;
    }
    let entries: Vec<u32> = maxchain_numerics::pick(&places, entries).collect();
    let share = |row: usize, entry: u32, amount: IBig, _| {
        ratio(
            &(amount + &circulation.least[entry as usize]),
            &circulation.supplies[row],
        )
    };
    with_whole!(circulation.bits(), T => by_flows(&circulation.network, &circulation.preflow::<T>(), &entries, share, progress))
}

/// `share` makes P of a row, an entry, its amount, and 0 or 1 for the least or the greatest.
fn by_flows<T: Whole>(
    network: &Network,
    flow: &Preflow<T>,
    entries: &[u32],
    share: impl Fn(usize, u32, IBig, usize) -> f64 + Sync,
    progress: &Progress,
) -> Result<Vec<[f64; 2]>, Stop> {
    in_jobs(entries, |entries| {
        let mut router = Router::new(network, flow.clone());
        let range = |&entry: &u32| {
            progress.advance(1)?;
            let row = network.row_of(entry);
            let amounts = router.range(row, entry, &progress.quiet)?;
            Ok([0, 1].map(|end| share(row, entry, amounts[end].to_big(), end)))
        };
        entries.iter().map(range).collect()
    })
}

fn by_programs(
    region: &Region,
    entries: &[u32],
    progress: &Progress,
) -> Result<Vec<[f64; 2]>, Stop> {
    check_factorable("a linear program", &region.rows.moves, progress.control)?;
    let cone = Cone::new(region);
    in_jobs(entries, |entries| {
        let mut ends = cone.ends();
        let range = |&entry: &u32| {
            progress.advance(1)?;
            let (rows, entry) = (&region.rows, entry as usize);
            let state = state_of(region, entry as u32);
            let outer = rows
                .extremes(state, entry, &rows.sums(state))
                .map(|end| ratio(&end, &rows.units[state]));
            let [least, greatest] =
                ends.range([entry, region.twin(entry)], outer, &progress.quiet)?;
            Ok([least.min(greatest), greatest].map(|end| end.clamp(0.0, 1.0)))
        };
        entries.iter().map(range).collect()
    })
}

fn in_jobs(
    entries: &[u32],
    job: impl Fn(&[u32]) -> Result<Vec<[f64; 2]>, Stop> + Sync,
) -> Result<Vec<[f64; 2]>, Stop> {
    let size = entries.len().div_ceil(JOBS).max(JOB_ENTRIES);
    let blocks = Blocks::of_size(entries.len(), size).map(|block| job(&entries[block]));
    Ok(blocks.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
}

/// Counts the entries that all jobs have begun.
struct Progress<'a> {
    control: &'a Control,
    /// For the work on one entry, whose steps would only hide the count.
    quiet: Control,
    begun: AtomicUsize,
}

impl<'a> Progress<'a> {
    fn new(control: &'a Control) -> Self {
        Self {
            control,
            quiet: control.clone().with_observer(|_| ()),
            begun: AtomicUsize::new(0),
        }
    }

    fn advance(&self, entries: usize) -> Result<(), Stop> {
        let done = self.begun.fetch_add(entries, Ordering::Relaxed);
        self.control.step("ranges", done, None)
    }
}

pub(crate) fn refused() -> Stop {
    Stop::Stalled("the checker refused the end of a range".into())
}
