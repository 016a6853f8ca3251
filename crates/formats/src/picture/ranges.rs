//! Ranges of entries as bars on one scale, each with a dot at the answer's value.

use maxchain_model::Labels;

use super::{END, GIVEN, INFERRED, MIDDLE, RULE, START, Svg, clipped, rounded, text_width};
use crate::Range;

const ROW: f64 = 20.0;
const SCALE: f64 = 480.0;
const TOP: f64 = 72.0;

/// Draws `ranges` in the order given, out of so many in `all`. `labels` are those of the rows and
/// the columns.
pub fn ranges(labels: [&Labels; 2], ranges: &[Range], all: usize) -> String {
    let name = |range: &Range| {
        let [from, to] =
            [0, 1].map(|end| clipped(&labels[end].get([range.from, range.to][end] as usize)));
        format!("{from} → {to}")
    };
    let names: Vec<String> = ranges.iter().map(name).collect();
    let left = 28.0
        + names
            .iter()
            .map(|name| text_width(name))
            .fold(0.0, f64::max);
    let bottom = TOP + ROW * ranges.len() as f64;
    let title = match ranges.len() {
        shown if shown < all => format!("The {shown} widest ranges of {all} entries"),
        _ => "What each entry could be".into(),
    };
    let mut svg = Svg::new(left + SCALE + 150.0, bottom + 48.0, &title);
    let bar = |svg: &mut Svg, from: f64, to: f64, y: f64| {
        svg.rect(
            (from, y - 4.0),
            (to - from, 8.0),
            format!(r#"fill="{GIVEN}" opacity="0.45""#),
        );
    };
    let dot = |svg: &mut Svg, x: f64, y: f64| {
        svg.push(format_args!(
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="4.5" fill="{INFERRED}"/>"#
        ));
    };
    dot(&mut svg, 22.0, 48.0);
    svg.text((34.0, 48.0), "in the answer", START);
    if ranges.iter().any(|range| range.least < range.greatest) {
        bar(&mut svg, 130.0, 160.0, 48.0);
        svg.text((168.0, 48.0), "in some chain that meets the facts", START);
    }

    let most = ranges
        .iter()
        .map(|range| range.greatest)
        .fold(1e-300, f64::max);
    let power = 10f64.powf((most / 5.0).log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power);
    let step = steps
        .find(|step| most <= 5.0 * step)
        .unwrap_or(10.0 * power);
    let ticks = (most / step).ceil().max(1.0);
    let place = |value: f64| left + SCALE * value / (ticks * step);
    for value in (0..=ticks as u32).map(|tick| f64::from(tick) * step) {
        svg.line([(place(value), TOP), (place(value), bottom)], RULE, 1.0);
        svg.text((place(value), bottom + 12.0), &rounded(value), MIDDLE);
    }
    svg.text((left + SCALE / 2.0, bottom + 32.0), "probability", MIDDLE);
    for (row, (range, name)) in ranges.iter().zip(&names).enumerate() {
        let y = TOP + ROW * (row as f64 + 0.5);
        svg.text((left - 12.0, y), name, END);
        let words = if range.least < range.greatest {
            bar(&mut svg, place(range.least), place(range.greatest), y);
            format!("{} to {}", rounded(range.least), rounded(range.greatest))
        } else {
            format!("{}, determined", rounded(range.least))
        };
        dot(&mut svg, place(range.probability), y);
        svg.text((left + SCALE + 14.0, y), &words, START);
    }
    svg.finish()
}
