//! Residual against time, on logarithmic axes.

use super::{END, FORCED, GIVEN, INFERRED, MIDDLE, RULE, START, Svg};

const COLOURS: [&str; 5] = [GIVEN, INFERRED, "#009e73", FORCED, "#555"];
/// Smaller residuals, 0 among them, are drawn at this value.
const FLOOR: f64 = 1e-17;

/// The history of one method.
#[derive(Clone, Debug)]
pub struct Series {
    /// The name in the legend.
    pub name: String,
    /// (seconds, residual), in order of time.
    pub points: Vec<(f64, f64)>,
}

/// Whole powers of ten, laid between two coordinates.
struct Axis {
    least: i32,
    greatest: i32,
    ends: (f64, f64),
}

impl Axis {
    fn new(values: impl Iterator<Item = f64> + Clone, ends: (f64, f64)) -> Self {
        let powers = values.map(f64::log10);
        let least = powers.clone().reduce(f64::min).unwrap_or(0.0).floor() as i32;
        let greatest = (powers.fold(f64::MIN, f64::max).ceil() as i32).max(least + 1);
        Self {
            least,
            greatest,
            ends,
        }
    }

    fn place(&self, power: f64) -> f64 {
        let fraction = (power - f64::from(self.least)) / f64::from(self.greatest - self.least);
        self.ends.0 + fraction * (self.ends.1 - self.ends.0)
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let step = 1 + (self.greatest - self.least) as usize / 10;
        (self.least..=self.greatest)
            .rev()
            .step_by(step)
            .map(|power| {
                let text = match power {
                    -2..=3 => 10f64.powi(power).to_string(),
                    _ => format!("1e{power}"),
                };
                (self.place(power.into()), text)
            })
    }
}

/// Draws each method's residual against its running time.
pub fn convergence(series: &[Series]) -> String {
    let drawable = |series: &Series| -> Vec<(f64, f64)> {
        (series.points.iter())
            .filter(|point| point.0.is_finite() && point.1.is_finite())
            .map(|point| (point.0.max(1e-6), point.1.max(FLOOR)))
            .collect()
    };
    let curves: Vec<_> = series.iter().map(drawable).collect();
    let (left, right, top, bottom) = (76.0, 600.0, 48.0, 390.0);
    let time = Axis::new(curves.iter().flatten().map(|point| point.0), (left, right));
    let residual = Axis::new(curves.iter().flatten().map(|point| point.1), (bottom, top));
    let mut svg = Svg::new(800.0, 444.0, "Residual against time");
    for (x, text) in time.ticks() {
        svg.line([(x, top), (x, bottom)], RULE, 1.0);
        svg.text((x, bottom + 14.0), &text, MIDDLE);
    }
    for (y, text) in residual.ticks() {
        svg.line([(left, y), (right, y)], RULE, 1.0);
        svg.text((left - 8.0, y), &text, END);
    }
    svg.text(((left + right) / 2.0, bottom + 36.0), "seconds", MIDDLE);
    svg.turned_text((20.0, (top + bottom) / 2.0), 90.0, "residual", MIDDLE);
    for (index, (series, curve)) in series.iter().zip(&curves).enumerate() {
        let colour = COLOURS[index % COLOURS.len()];
        let place =
            |point: &(f64, f64)| (time.place(point.0.log10()), residual.place(point.1.log10()));
        let mut points: Vec<_> = curve.iter().map(place).collect();
        let last = points.last().copied();
        points.dedup_by(|a, b| (a.0 - b.0).hypot(a.1 - b.1) < 1.0);
        svg.line(points, colour, 2.0);
        if let Some((x, y)) = last {
            svg.push(format_args!(
                r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="{colour}"/>"#
            ));
        }
        let y = top + 8.0 + 22.0 * index as f64;
        svg.line([(right + 20.0, y), (right + 42.0, y)], colour, 3.0);
        svg.text((right + 50.0, y), &series.name, START);
    }
    svg.finish()
}
