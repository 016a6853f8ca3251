//! A chain's matrix, with given, inferred and forced-zero entries told apart.

use maxchain_model::Chain;
use maxchain_numerics::Sparse;

use super::{END, FORCED, GIVEN, INFERRED, MIDDLE, RULE, START, Svg, clipped, rounded, text_width};

/// The most cells along one side. Beyond that, neighbouring states share a cell.
const MOST_BINS: usize = 120;
/// The least sides of a cell that has room for a label, and for a number.
const ROOM_FOR_LABEL: f64 = 13.0;
const ROOM_FOR_NUMBER: f64 = 36.0;

/// The mean probability of a move from one bin of states to another.
#[derive(Clone, Copy, Default)]
struct Cell {
    given: f64,
    inferred: f64,
    has_forced_zero: bool,
}

fn binned(chain: &Chain, given: Option<&Sparse>, bins: usize) -> Vec<Cell> {
    let bin = |state: usize| state * bins / chain.states();
    let totals = |values: &mut dyn Iterator<Item = f64>| {
        let mut totals = vec![0.0; bins];
        values
            .enumerate()
            .for_each(|(state, value)| totals[bin(state)] += value);
        totals
    };
    let sizes = totals(&mut std::iter::repeat_n(1.0, chain.states()));
    let mut cells = vec![Cell::default(); bins * bins];
    for (from, to, value) in chain.sparse_part().triplets() {
        let (from, to) = (from as usize, to as usize);
        let (cell, share) = (
            &mut cells[bin(from) * bins + bin(to)],
            value / sizes[bin(from)],
        );
        match given.is_some_and(|given| given.get(from, to) > 0.0) {
            true => cell.given += share,
            false => cell.inferred += share,
        }
        cell.has_forced_zero |= value == 0.0 && chain.get(from, to) == 0.0;
    }
    if let Some(term) = chain.rank_one() {
        let [left, right] = [&term.left, &term.right].map(|side| totals(&mut side.iter().copied()));
        for (index, cell) in cells.iter_mut().enumerate() {
            cell.inferred += left[index / bins] * right[index % bins] / sizes[index / bins];
        }
        // The term may stand for entries that were given: exits that satisfy H1.
        for (from, to, _) in given.iter().flat_map(|given| given.triplets()) {
            let (from, to) = (from as usize, to as usize);
            let share = term.left[from] * term.right[to] / sizes[bin(from)];
            let cell = &mut cells[bin(from) * bins + bin(to)];
            (cell.given, cell.inferred) = (cell.given + share, cell.inferred - share);
        }
    }
    cells
}

/// The shade of a probability, as a fraction of the greatest. The root keeps small ones visible.
fn shade(colour: &str, fraction: f64) -> String {
    format!(
        r#"fill="{colour}" fill-opacity="{:.2}""#,
        0.1 + 0.8 * fraction.sqrt()
    )
}

fn cross(svg: &mut Svg, (x, y): (f64, f64), side: f64) {
    let reach = (side / 4.0).max(2.5);
    for slope in [-reach, reach] {
        svg.line(
            [(x - reach, y - slope), (x + reach, y + slope)],
            FORCED,
            1.5,
        );
    }
}

/// Draws the matrix of `chain`. The positive entries of `given` are those that were known.
///
/// Stored zeros are drawn as moves forced to zero, if any `is_forced`; otherwise they have only
/// underflowed. Above 120 states, states share cells.
pub fn heat_map(chain: &Chain, given: Option<&Sparse>, is_forced: bool) -> String {
    let states = chain.states();
    let bins = states.min(MOST_BINS);
    let cells = binned(chain, given, bins);
    let side = (600.0 / bins as f64).floor().min(56.0);
    let size = side * bins as f64;
    let label_step = if side >= ROOM_FOR_LABEL { 1 } else { bins / 10 };
    let labels: Vec<_> = ((0..bins).step_by(label_step))
        .map(|bin| {
            (
                bin,
                clipped(&chain.labels().get((bin * states).div_ceil(bins))),
            )
        })
        .collect();
    let widest = labels
        .iter()
        .map(|label| text_width(&label.1))
        .fold(0.0, f64::max);
    let is_turned = widest > side * label_step as f64 - 4.0;
    let (left, top) = (44.0 + widest, 70.0 + if is_turned { widest } else { 14.0 });
    let title = match states > bins {
        true => format!("Transition probabilities: {states} states in {bins} bins"),
        false => "Transition probabilities".into(),
    };
    let mut svg = Svg::new(left + size + 170.0, top + size.max(190.0) + 20.0, &title);
    svg.text(
        (left + size / 2.0, 52.0),
        "to",
        format!(r#"{MIDDLE} font-style="italic""#),
    );
    svg.turned_text(
        (20.0, top + size / 2.0),
        90.0,
        "from",
        &format!(r#"{MIDDLE} font-style="italic""#),
    );
    for (bin, label) in &labels {
        let offset = (*bin as f64 + 0.5) * side;
        svg.text((left - 6.0, top + offset), label, END);
        match is_turned {
            true => svg.turned_text((left + offset, top - 6.0), 90.0, label, START),
            false => svg.text((left + offset, top - 11.0), label, MIDDLE),
        }
    }

    let greatest = cells
        .iter()
        .map(|cell| cell.given + cell.inferred)
        .fold(0.0, f64::max);
    let corner = |index: usize| {
        (
            left + (index % bins) as f64 * side,
            top + (index / bins) as f64 * side,
        )
    };
    let centre = |index| (corner(index).0 + side / 2.0, corner(index).1 + side / 2.0);
    let gap = if side >= ROOM_FOR_LABEL { 1.0 } else { 0.0 };
    for (index, cell) in cells.iter().enumerate() {
        let value = cell.given + cell.inferred;
        if value > 0.0 {
            let colour = if cell.given > cell.inferred {
                GIVEN
            } else {
                INFERRED
            };
            svg.rect(
                corner(index),
                (side - gap, side - gap),
                shade(colour, value / greatest),
            );
            if side >= ROOM_FOR_NUMBER {
                let is_dark = colour == GIVEN && value > 0.6 * greatest;
                let ink = if is_dark { "white" } else { "black" };
                svg.text(
                    centre(index),
                    &rounded(value),
                    format!(r#"{MIDDLE} fill="{ink}""#),
                );
            }
        }
    }
    for index in (0..cells.len()).filter(|&index| is_forced && cells[index].has_forced_zero) {
        cross(&mut svg, centre(index), side);
    }
    svg.rect(
        (left, top),
        (size, size),
        format!(r#"fill="none" stroke="{RULE}""#),
    );
    legend(&mut svg, (left + size + 22.0, top), greatest);
    svg.finish()
}

fn legend(svg: &mut Svg, (x, top): (f64, f64), greatest: f64) {
    const STEPS: usize = 10;
    for (name, colour, y) in [("given", GIVEN, top), ("inferred", INFERRED, top + 62.0)] {
        svg.text((x, y + 7.0), name, START);
        for step in 0..STEPS {
            let style = shade(colour, step as f64 / (STEPS - 1) as f64);
            svg.rect((x + 12.0 * step as f64, y + 18.0), (12.0, 14.0), style);
        }
        svg.text((x, y + 42.0), "0", START);
        svg.text((x + 120.0, y + 42.0), &rounded(greatest), END);
    }
    cross(svg, (x + 7.0, top + 138.0), 20.0);
    svg.text((x + 22.0, top + 138.0), "forced to zero", START);
    svg.rect(
        (x, top + 155.0),
        (14.0, 14.0),
        format!(r#"fill="none" stroke="{RULE}""#),
    );
    svg.text((x + 22.0, top + 162.0), "no move", START);
}
