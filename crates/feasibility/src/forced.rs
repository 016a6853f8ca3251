//! The allowed moves that no solution uses.

use maxchain_model::Transport;
use maxchain_numerics::components::{Components, strong_of_arcs};

/// The moves forced to zero, given the groups of rows and columns that one solution's moves join.
///
/// Flow can be sent forwards along any allowed move and backwards along a used one, so an unused
/// move can take flow exactly when it lies on a cycle of those groups. Column `e` is node
/// `rows + e` of `joined`.
pub fn forced_zeros(transport: &Transport, joined: &Components) -> Vec<u32> {
    if joined.count == 1 {
        return Vec::new();
    }
    let moves = transport.moves();
    let (of_row, of_col) = joined.of.split_at(moves.rows());
    let weighted_rows = (0..moves.rows()).filter(|&row| transport.supply().is_positive(row));
    let crossing = weighted_rows.flat_map(|row| {
        let arcs = moves
            .row(row)
            .iter()
            .map(move |&col| (of_row[row], of_col[col as usize]));
        arcs.zip(moves.range(row))
            .filter(|((from, to), _)| from != to)
    });
    let parts = strong_of_arcs(joined.count, crossing.clone().map(|(arc, _)| arc));
    if parts.count == 1 {
        return Vec::new();
    }
    crossing
        .filter(|&((from, to), _)| parts.of[from as usize] != parts.of[to as usize])
        .map(|(_, entry)| entry as u32)
        .collect()
}
