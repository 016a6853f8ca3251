//! From a minimum cut to the smallest sets of targets that clash.

use maxchain_numerics::NONE;
use maxchain_numerics::components::UnionFind;
use maxchain_numerics::exact::IBig;

use super::circulation::Circulation;
use crate::ROUNDING_PARTS;
use crate::facts::region::Region;
use crate::facts::{Clash, Conflict, farkas};

/// The pieces that are put to the checker before the whole cut is.
const TRIED: usize = 4;

/// A connected piece of one side of the cut.
struct Piece {
    nodes: Vec<u32>,
    /// Of its columns: −1 where excess is trapped, and 1 where room is.
    height: i8,
    clash: Clash,
}

/// The conflict of the smallest piece of `sides` that is one beyond rounding. `region` is the
/// network's, and `given` is what the proof must hold for.
pub(super) fn conflict(
    given: &Region,
    circulation: &Circulation,
    sides: &[Vec<u32>; 2],
) -> Option<Conflict> {
    let check = |nodes: &[u32], height: i8| {
        let mut heights = vec![0; circulation.network.nodes()];
        nodes
            .iter()
            .for_each(|&node| heights[node as usize] = height);
        let heights = circulation.heights(given, |node| heights[node].into());
        farkas::check(given, &farkas::proof(given, heights, &[])).ok()
    };
    let sides = || sides.iter().zip([-1, 1]);
    let mut pieces: Vec<Piece> = sides()
        .flat_map(|(nodes, height)| pieces(given, circulation, nodes, height))
        .collect();
    pieces.sort_by_key(|piece| piece.clash.too_heavy.len() + piece.clash.too_light.len());
    let mut smallest = pieces.iter().take(TRIED).enumerate();
    let Some((place, mut conflict)) =
        smallest.find_map(|(at, one)| Some((at, check(&one.nodes, one.height)?)))
    else {
        return sides().find_map(|(nodes, height)| check(nodes, height));
    };
    // The two sides of the cut tell of the same clashes, so one side's are enough.
    let height = pieces[place].height;
    let others = pieces.drain(place + 1..).filter(|one| one.height == height);
    conflict.others = others.map(|one| one.clash).collect();
    Some(conflict)
}

/// Those whose balance is off by more than rounding.
fn pieces(region: &Region, circulation: &Circulation, nodes: &[u32], height: i8) -> Vec<Piece> {
    let (network, rows) = (&circulation.network, circulation.network.rows);
    let mut place = vec![NONE; network.nodes()];
    (nodes.iter().zip(0..)).for_each(|(&node, at)| place[node as usize] = at);
    let mut sets = UnionFind::new(nodes.len());
    for (&row, at) in nodes.iter().zip(0..).filter(|at| (*at.0 as usize) < rows) {
        for arc in network.arcs(row as usize) {
            let is_open = [true, false].map(|adds| circulation.is_open(arc.entry, adds));
            if place[arc.head as usize] != NONE && is_open.contains(&true) {
                sets.join(at, place[arc.head as usize]);
            }
        }
    }
    let parts = sets.into_components();
    let members = parts.members();
    let piece = |part: usize| {
        let nodes: Vec<u32> = members
            .row(part)
            .iter()
            .map(|&at| nodes[at as usize])
            .collect();
        let mut lists = [Vec::new(), Vec::new()];
        let (mut balance, mut weight) = (IBig::ZERO, IBig::ZERO);
        for node in nodes.iter().map(|&node| node as usize) {
            balance += circulation.balance_of(node);
            let (state, twin) = (
                circulation.states[node % rows],
                place[(node + rows) % (2 * rows)],
            );
            let has_twin = twin != NONE && parts.of[twin as usize] as usize == part;
            if region.weights[state as usize].is_some() && !has_twin {
                lists[usize::from(node >= rows)].push(state);
                weight += &circulation.supplies[node % rows];
            }
        }
        lists.iter_mut().for_each(|list| list.sort_unstable());
        // Trapped excess comes from rows that send too much, and trapped room from columns that ask too much.
        lists.rotate_left(usize::from(height > 0));
        let [too_heavy, too_light] = lists;
        let clash = Clash {
            too_heavy,
            too_light,
        };
        (balance * -height * ROUNDING_PARTS > weight).then_some(Piece {
            nodes,
            height,
            clash,
        })
    };
    (0..parts.count).filter_map(piece).collect()
}
