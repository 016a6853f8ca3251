//! An obstruction in words.

use maxchain_model::words::percent;
use maxchain_model::{Labels, Transport};
use maxchain_numerics::Pattern;
use maxchain_numerics::components::UnionFind;

use crate::check::weigh;
use crate::{Obstruction, Side};

/// How many obstructions a message spells out.
const SHOWN: usize = 3;

impl Obstruction {
    /// Obstructions that a person can take in, smallest first: the groups of this set that share no
    /// neighbour, and every single state that is out of balance on either side.
    pub fn pieces(&self, transport: &Transport) -> Vec<Self> {
        let backward = transport.moves().transpose();
        let (mut pieces, mut named) = (
            Vec::new(),
            vec![false; backward.rows().max(backward.cols())],
        );
        for (side, moves) in [
            (Side::Overloaded, &**transport.moves()),
            (Side::Starved, &backward),
        ] {
            let singles = (0..moves.rows() as u32)
                .filter_map(|state| violation(transport, side, moves, &[state]));
            // On a two-way graph the same state is out of balance on both sides: name it once.
            let fresh: Vec<Self> = singles
                .filter(|single| !std::mem::replace(&mut named[single.states[0] as usize], true))
                .collect();
            pieces.extend(fresh);
            if side == self.side {
                let groups = self.groups(moves);
                let several = (0..groups.rows())
                    .map(|group| groups.row(group))
                    .filter(|group| group.len() > 1);
                let states = several.map(|group| {
                    group
                        .iter()
                        .map(|&index| self.states[index as usize])
                        .collect::<Vec<_>>()
                });
                pieces
                    .extend(states.filter_map(|states| violation(transport, side, moves, &states)));
            }
        }
        pieces.sort_by(|a, b| {
            a.states
                .len()
                .cmp(&b.states.len())
                .then(b.deficit.total_cmp(&a.deficit))
        });
        pieces
    }

    /// Row `g` lists one group, as places in `self.states`.
    fn groups(&self, moves: &Pattern) -> Pattern {
        let (mut sets, mut first_user) =
            (UnionFind::new(self.states.len()), vec![None; moves.cols()]);
        for (&state, index) in self.states.iter().zip(0..) {
            for &neighbour in moves.row(state as usize) {
                sets.join(index, *first_user[neighbour as usize].get_or_insert(index));
            }
        }
        sets.into_components().members()
    }

    /// One line for each of the smallest [pieces](Self::pieces), and one on what would help.
    pub fn explain(&self, transport: &Transport, labels: &Labels) -> String {
        let pieces = self.pieces(transport);
        let mut lines: Vec<String> = pieces
            .iter()
            .take(SHOWN)
            .map(|piece| piece.sentence(labels))
            .collect();
        if pieces.len() > SHOWN {
            let (more, count, deficit) = (
                pieces.len() - SHOWN,
                self.states.len(),
                percent(self.deficit, 3),
            );
            lines.push(format!("There are {more} more like these; in all, {count} states outweigh their neighbours by {deficit} of the visits."));
        }
        lines.push("It would help to lower those states' weights, raise their neighbours', or allow them more moves.".into());
        lines.join("\n")
    }

    fn sentence(&self, labels: &Labels) -> String {
        // Enough digits to tell the two shares apart.
        let digits = ((self.weight / self.deficit).log10().ceil() as usize)
            .saturating_add(2)
            .clamp(3, 15);
        let (states, weight) = (labels.list(&self.states), percent(self.weight, digits));
        let one = self.states.len() == 1;
        let subject = if one {
            format!("State {states} carries")
        } else {
            format!("States {states} carry")
        };
        let verb = match (self.side, one) {
            (Side::Overloaded, true) => "leads",
            (Side::Overloaded, false) => "lead",
            (Side::Starved, true) => "is entered",
            (Side::Starved, false) => "are entered",
        };
        let way = if self.side == Side::Overloaded {
            "to"
        } else {
            "from"
        };
        if self.neighbours.is_empty() {
            return format!("{subject} {weight} of the visits but {verb} {way} no state.");
        }
        let (share, neighbours) = (
            percent(self.neighbour_weight, digits),
            labels.list(&self.neighbours),
        );
        format!(
            "{subject} {weight} of the visits but {verb} only {way} states with {share}: {neighbours}."
        )
    }
}

/// As the checker, in time proportional to the set's own moves. `moves` lead from `side`.
fn violation(
    transport: &Transport,
    side: Side,
    moves: &Pattern,
    states: &[u32],
) -> Option<Obstruction> {
    let mut neighbours: Vec<u32> = states
        .iter()
        .flat_map(|&state| moves.row(state as usize))
        .copied()
        .collect();
    neighbours.sort_unstable();
    neighbours.dedup();
    weigh(transport, side, states.to_vec(), neighbours)
}
