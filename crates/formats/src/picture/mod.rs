//! Pictures, each returned as the text of an SVG file.

mod convergence;
mod heat_map;
mod obstruction;
mod ranges;

use std::fmt::{Display, Write};

pub use convergence::{Series, convergence};
pub use heat_map::heat_map;
pub use obstruction::{Imbalance, obstruction};
pub use ranges::ranges;

// Colours that stay distinct under the common kinds of colour blindness.
const GIVEN: &str = "#0072b2";
pub(crate) const INFERRED: &str = "#e08a00";
pub(crate) const FORCED: &str = "#b0006d";
const RULE: &str = "#d0d0d0";

/// `text` as it must be written in SVG or HTML to be shown as it is. Control characters, which
/// XML forbids, become spaces.
pub(crate) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace(
            |c: char| c.is_control() || c == '\u{fffe}' || c == '\u{ffff}',
            " ",
        )
}

/// A number between 0 and 1 in a few characters.
pub(crate) fn rounded(value: f64) -> String {
    if value == 0.0 || value >= 0.001 {
        ((value * 1000.0).round() / 1000.0).to_string()
    } else {
        format!("{value:.0e}")
    }
}

/// A label cut to fit a margin.
fn clipped(label: &str) -> String {
    const LONGEST: usize = 18;
    match label.chars().count() > LONGEST {
        true => label.chars().take(LONGEST - 1).chain(['…']).collect(),
        false => label.into(),
    }
}

/// About how wide `text` is at the usual font size.
fn text_width(text: &str) -> f64 {
    text.chars()
        .map(|c| if c < '\u{1100}' { 7.0 } else { 12.0 })
        .sum()
}

const START: &str = "";
const MIDDLE: &str = r#"text-anchor="middle""#;
const END: &str = r#"text-anchor="end""#;

/// A picture being drawn. Each `style` is a list of SVG attributes.
struct Svg(String);

impl Svg {
    fn new(width: f64, height: f64, title: &str) -> Self {
        let mut svg = Self(String::new());
        svg.push(format_args!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height:.0}" viewBox="0 0 {width:.0} {height:.0}" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#222">"##
        ));
        svg.rect((0.0, 0.0), (width, height), r#"fill="white""#);
        svg.text((16.0, 22.0), title, r#"font-size="15" font-weight="bold""#);
        svg
    }

    fn push(&mut self, element: impl Display) {
        writeln!(self.0, "{element}").expect("a string accepts any text");
    }

    fn rect(&mut self, (x, y): (f64, f64), (width, height): (f64, f64), style: impl Display) {
        self.push(format_args!(
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" {style}/>"#
        ));
    }

    fn line(&mut self, points: impl IntoIterator<Item = (f64, f64)>, colour: &str, width: f64) {
        let points: Vec<_> = (points.into_iter().map(|(x, y)| format!("{x:.1},{y:.1}"))).collect();
        self.push(format_args!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="{width}"/>"#,
            points.join(" ")
        ));
    }

    /// Text whose middle is at height `y`.
    fn text(&mut self, (x, y): (f64, f64), text: &str, style: impl Display) {
        let text = escaped(text);
        self.push(format_args!(
            r#"<text x="{x:.1}" y="{y:.1}" dy="0.35em" {style}>{text}</text>"#
        ));
    }

    /// Text turned anticlockwise by `degrees`.
    fn turned_text(&mut self, (x, y): (f64, f64), degrees: f64, text: &str, anchor: &str) {
        let style = format!(r#"transform="rotate({} {x:.1} {y:.1})" {anchor}"#, -degrees);
        self.text((x, y), text, style);
    }

    fn finish(self) -> String {
        self.0 + "</svg>\n"
    }
}
