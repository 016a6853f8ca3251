//! Keeps third-party solvers, which may go a long time without looking up, under a [`Control`].

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::elimination::Elimination;
use crate::{Control, Pattern, Stop};

/// Work on fewer moves ends too soon to need a thread.
const WATCHED_MOVES: usize = 1_000;
const POLL: Duration = Duration::from_millis(10);
/// An interior-point solver takes over a kilobyte for each move.
const MOST_MOVES: usize = 2_000_000;
/// The most updates in one of its factorisations, of which it makes dozens.
const MOST_WORK: f64 = 5e9;

/// Runs `job`, and returns as soon as `control` says stop.
///
/// A job on many `moves` gets a thread of its own. If it is abandoned, it ends by itself when it
/// next consults `control`.
pub fn supervise<T: Send + 'static>(
    moves: usize,
    control: &Control,
    job: impl FnOnce() -> Result<T, Stop> + Send + 'static,
) -> Result<T, Stop> {
    control.check()?;
    if moves < WATCHED_MOVES {
        return job();
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new()
        .spawn(move || drop(sender.send(job())))
        .map_err(|error| Stop::Stalled(format!("no thread could be started: {error}")))?;
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Timeout) => control.check()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Stop::Stalled("the solver ended without an answer".into()));
            }
        }
    }
}

/// Refuses more than `limit` moves on behalf of `solver`.
pub fn check_moves(solver: &str, moves: usize, limit: usize) -> Result<(), Stop> {
    if moves <= limit {
        return Ok(());
    }
    Err(Stop::TooLarge(format!(
        "{moves} moves are more than {solver} can take ({limit})"
    )))
}

/// Refuses `moves` on behalf of an interior-point `solver` that could not factor a system with one
/// unknown for each of their rows and columns.
pub fn check_factorable(solver: &str, moves: &Pattern, control: &Control) -> Result<(), Stop> {
    check_moves(solver, moves.len(), MOST_MOVES)?;
    let (rows, nodes) = (moves.rows() as u32, moves.rows() + moves.cols());
    if (nodes as f64).powi(3) / 6.0 <= MOST_WORK {
        return Ok(());
    }
    let links = moves.pairs().map(|(row, col)| (row, rows + col));
    let graph = Pattern::from_pairs(nodes, nodes, links);
    let plan = move || Ok(Elimination::plan(&graph, MOST_WORK).is_some());
    if supervise(moves.len(), control, plan)? {
        return Ok(());
    }
    Err(Stop::TooLarge(format!(
        "the graph is too densely linked for {solver}, which factors a matrix at every step"
    )))
}

#[test]
fn a_job_that_never_looks_up_is_left_behind() {
    let control = Control::default();
    let (release, wait) = mpsc::channel::<()>();
    let inner = control.clone();
    let result = supervise(WATCHED_MOVES, &control, move || {
        inner.cancel();
        Ok(wait.recv())
    });
    assert_eq!(result, Err(Stop::Cancelled));
    drop(release);
}
