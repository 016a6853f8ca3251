//! The closed form: where every state of a labyrinth leads to every other, P̂(d, e) ∝ π̂(e).
//!
//! This is Theorem 3.1, applied to each of several labyrinths as in §3.4.

use maxchain_model::Transport;
use maxchain_numerics::NONE;

use crate::beta::Beta;

/// β = π̂, if the moves form disjoint complete blocks and there is no prior.
pub(crate) fn closed_form(transport: &Transport) -> Option<Beta> {
    let moves = transport.moves();
    let mut first_user = vec![NONE; moves.cols()];
    let repeats_or_opens_a_block =
        |row: usize| match moves.row(row).first().map(|&col| first_user[col as usize]) {
            None => false,
            Some(NONE) => moves
                .row(row)
                .iter()
                .all(|&col| std::mem::replace(&mut first_user[col as usize], row as u32) == NONE),
            Some(earlier) => moves.row(earlier as usize) == moves.row(row),
        };
    (transport.kernel().is_none() && (0..moves.rows()).all(repeats_or_opens_a_block))
        .then(|| Beta::from_values(transport.demand().shares()))
}
