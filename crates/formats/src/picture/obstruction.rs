//! Why a problem is infeasible: a set of states beside the only states it is joined to.

use maxchain_model::Labyrinth;
use maxchain_model::words::percent;

use super::{END, FORCED, GIVEN, START, Svg, clipped};

/// The most states drawn on each side; the others share one row.
const SHOWN: usize = 14;
const WIDTH: f64 = 820.0;
const ROW: f64 = 24.0;
const TOP: f64 = 160.0;

/// A set of states that outweighs its neighbours.
#[derive(Clone, Copy, Debug)]
pub struct Imbalance<'a> {
    /// The set.
    pub states: &'a [u32],
    /// Its successors, or its predecessors if it is starved.
    pub neighbours: &'a [u32],
    /// Whether too little enters the set, as opposed to there being too little room to leave it.
    pub is_starved: bool,
}

/// One side of the picture: the heaviest states, then the rest together.
struct Column {
    rows: Vec<(String, f64)>,
    /// The row of each state of the labyrinth that is in this column.
    row_of: Vec<Option<usize>>,
    weight: f64,
}

impl Column {
    fn new(labyrinth: &Labyrinth, states: &[u32]) -> Self {
        let shares = labyrinth.weights().shares();
        let mut states: Vec<_> = states.iter().map(|&state| state as usize).collect();
        states.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        let shown = if states.len() > SHOWN + 1 {
            SHOWN
        } else {
            states.len()
        };
        let weigh = |states: &[usize]| states.iter().fold(0.0, |sum, &state| sum + shares[state]);
        let mut rows: Vec<_> = (states[..shown].iter())
            .map(|&state| (clipped(&labyrinth.labels().get(state)), shares[state]))
            .collect();
        if shown < states.len() {
            rows.push((
                format!("{} more", states.len() - shown),
                weigh(&states[shown..]),
            ));
        }
        let mut row_of = vec![None; shares.len()];
        for (rank, &state) in states.iter().enumerate() {
            row_of[state] = Some(rank.min(shown));
        }
        Self {
            rows,
            row_of,
            weight: weigh(&states),
        }
    }
}

/// Draws the states of an obstruction, their neighbours and the moves between the two.
pub fn obstruction(labyrinth: &Labyrinth, imbalance: Imbalance) -> String {
    let sides = [imbalance.states, imbalance.neighbours].map(|set| Column::new(labyrinth, set));
    let rows = sides[0].rows.len().max(sides[1].rows.len());
    let mut svg = Svg::new(
        WIDTH,
        TOP + ROW * rows as f64 + 8.0,
        "No chain has these weights",
    );
    let differ =
        |&digits: &usize| percent(sides[0].weight, digits) != percent(sides[1].weight, digits);
    let digits = (3..15).find(differ).unwrap_or(15);
    let [weight, room] = sides.each_ref().map(|side| percent(side.weight, digits));
    let (link, heading) = match imbalance.is_starved {
        true => ("are entered only from", "their predecessors"),
        false => ("lead only to", "their successors"),
    };
    let captions = [
        format!("The states on the left carry {weight} of the visits,"),
        format!("but {link} states with {room}."),
    ];
    let colours = [FORCED, GIVEN];
    for (index, side) in sides.iter().enumerate() {
        let y = 50.0 + 42.0 * index as f64;
        let length = (WIDTH - 32.0) * (side.weight / sides[0].weight.max(f64::MIN_POSITIVE));
        svg.text((16.0, y), &captions[index], START);
        svg.rect(
            (16.0, y + 11.0),
            (length, 14.0),
            format!(r#"fill="{}""#, colours[index]),
        );
    }

    let (inner, height) = ([WIDTH / 2.0 - 70.0, WIDTH / 2.0 + 70.0], |row| {
        TOP + 8.0 + ROW * row as f64
    });
    let mut is_linked = [[false; SHOWN + 1]; SHOWN + 1];
    for (from, to) in labyrinth.graph().moves().pairs() {
        let (own, other) = if imbalance.is_starved {
            (to, from)
        } else {
            (from, to)
        };
        if let (Some(left), Some(right)) = (
            sides[0].row_of[own as usize],
            sides[1].row_of[other as usize],
        ) && !std::mem::replace(&mut is_linked[left][right], true)
        {
            svg.line(
                [(inner[0], height(left)), (inner[1], height(right))],
                "#888",
                1.0,
            );
        }
    }
    // The row of the remaining states would dwarf the others, so its bar is cut.
    let single = sides.iter().flat_map(|side| side.rows.iter().take(SHOWN));
    let greatest = single.map(|row| row.1).fold(f64::MIN_POSITIVE, f64::max);
    let headings = [
        if imbalance.is_starved {
            "starved states"
        } else {
            "overloaded states"
        },
        heading,
    ];
    for (index, side) in sides.iter().enumerate() {
        let (outward, anchor) = [(-1.0, END), (1.0, START)][index];
        let at = |distance: f64| inner[index] + outward * distance;
        svg.text(
            (at(0.0), TOP - 16.0),
            headings[index],
            format!(r#"{anchor} font-weight="bold""#),
        );
        for (row, (label, share)) in side.rows.iter().enumerate() {
            let length = (120.0 * (share / greatest)).clamp(1.0, 130.0);
            let opacity = if *share > greatest { 0.4 } else { 1.0 };
            let style = format!(r#"fill="{}" fill-opacity="{opacity}""#, colours[index]);
            svg.rect(
                (at(0.0).min(at(length)), height(row) - 8.0),
                (length, 16.0),
                style,
            );
            svg.text(
                (at(length + 6.0), height(row)),
                &format!("{label} ({})", percent(*share, 3)),
                anchor,
            );
        }
    }
    svg.finish()
}
