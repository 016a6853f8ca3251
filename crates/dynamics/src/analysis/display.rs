//! An analysis in words. Long lists are cut short; the serialised form has everything.

use std::collections::BTreeMap;
use std::fmt;

use maxchain_model::Labels;
use maxchain_model::words::{counted, figure, nats, write_columns, write_summary};

use super::{Analysis, Sojourn, WorstTimes};
use crate::Class;

/// The most rows in one table.
const SHOWN: usize = 12;

impl<Law, Flag, Rate> Analysis<Law, Flag, Rate>
where
    for<'a> &'a Law: Into<Option<&'a Vec<f64>>>,
    Flag: Copy + Into<Option<bool>>,
    Rate: Copy + Into<Option<f64>>,
{
    /// The figures that a person wants first, as (name, value).
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let recurrent = self.classes.iter().filter(|class| class.recurrent).count();
        let classes = match self.irreducible {
            true => "1 (irreducible)".into(),
            false => format!("{} (reducible; {recurrent} recurrent)", self.classes.len()),
        };
        let period = |period| match period {
            1 => "1 (aperiodic)".into(),
            _ => format!("{period}"),
        };
        let bound = |bound| match self.parry_distance.map(figure) {
            Some(distance) => format!("{} nats, {distance} above the entropy rate", figure(bound)),
            None => format!("{} nats", figure(bound)),
        };
        let answer = |holds| if holds { "yes" } else { "no" }.into();
        let scales = |scales: &Vec<f64>| {
            let scales: Vec<_> = scales.iter().copied().map(figure).collect();
            (!scales.is_empty()).then(|| format!("{} steps", scales.join(", ")))
        };
        let rows = [
            ("states", Some(self.states.len().to_string())),
            ("classes", Some(classes)),
            ("period", self.period.map(period)),
            ("reversible", self.reversible.into().map(answer)),
            ("entropy rate", self.entropy_rate.into().map(nats)),
            ("Parry bound", self.parry_bound.map(bound)),
            ("spectral gap", self.spectral_gap.map(figure)),
            ("time scales", self.time_scales.as_ref().and_then(scales)),
            ("Kemeny's constant", self.kemeny.map(figure)),
            ("hardest to reach", self.hardest_to_reach()),
        ];
        rows.into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }

    /// The worst times, unless some state may never be reached.
    fn finite_worst(&self) -> Option<&WorstTimes> {
        let worst = self.worst.as_ref();
        worst.filter(|worst| worst.times.iter().all(Option::is_some))
    }

    fn hardest_to_reach(&self) -> Option<String> {
        let worst = self.finite_worst()?;
        let hardest = |(unit, means): (&str, &Vec<Option<f64>>)| {
            let mean = |state: &usize| means[*state].unwrap_or(f64::INFINITY);
            let state = (0..means.len())
                .rev()
                .max_by(|a, b| mean(a).total_cmp(&mean(b)))?;
            let (label, mean) = (self.states.get(state), time(means[state]));
            Some(format!("{label:?}, in {mean} {unit}"))
        };
        let lines: Vec<_> = units(&worst.times, &worst.costs)
            .filter_map(hardest)
            .collect();
        Some(format!(
            "{} on average from the worst start",
            lines.join("; ")
        ))
    }

    /// One column for each figure that every state has.
    fn write_states(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        type Cell<'a> = Box<dyn Fn(usize) -> String + 'a>;
        fn chances(values: &[f64]) -> Cell<'_> {
            Box::new(|state| figure(values[state]))
        }
        fn times<'a>(
            kind: &str,
            (unit, means): (&str, &'a Vec<Option<f64>>),
        ) -> (String, Cell<'a>) {
            (
                format!("{kind} {unit}"),
                Box::new(|state| time(means[state])),
            )
        }
        let law: Option<&Vec<f64>> = (&self.stationary).into();
        let mut columns = Vec::from_iter(law.map(|law| ("stationary".into(), chances(law))));
        if let Some(hitting) = &self.hitting {
            let heading = format!("chance to reach {}", list(&hitting.targets));
            columns.push((heading, chances(&hitting.probabilities)));
            columns.extend(units(&hitting.times, &hitting.costs).map(|unit| times("mean", unit)));
        }
        let ends = self.ends.as_deref().unwrap_or_default();
        for end in ends.iter().take(SHOWN / 2) {
            let heading = format!("ends in {}", list(&end.states));
            columns.push((heading, chances(&end.probabilities)));
        }
        if let Some(worst) = self
            .worst
            .as_ref()
            .filter(|worst| worst.times.iter().any(Option::is_some))
        {
            let units = units(&worst.times, &worst.costs);
            columns.extend(units.map(|unit| times("worst mean", unit)));
        }
        if columns.is_empty() {
            return Ok(());
        }
        let headings = columns.iter().map(|column| column.0.clone());
        let heading = ["state".into()].into_iter().chain(headings).collect();
        // The chances of ending matter most at transient states, which have no weight.
        let even = vec![1.0; self.states.len()];
        let weights = law.filter(|_| ends.is_empty()).unwrap_or(&even);
        write_heaviest(f, heading, weights, |state| {
            let cells = columns.iter().map(|column| column.1(state));
            [self.states.get(state).into()]
                .into_iter()
                .chain(cells)
                .collect()
        })?;
        match ends.len().saturating_sub(SHOWN / 2) {
            0 => Ok(()),
            more => write!(f, "\n… and {} to end in", counted(more, "more set")),
        }
    }

    fn write_classes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_recurrent = |class: &Class| class.recurrent;
        let rank = |class: &Class| {
            (class.states.len() + usize::from(is_recurrent(class)) * self.states.len()) as f64
        };
        let ranks: Vec<f64> = self.classes.iter().map(rank).collect();
        let heading = ["class", "period", "states"].map(String::from).into();
        write_heaviest(f, heading, &ranks, |index| {
            let class = &self.classes[index];
            let kind = if is_recurrent(class) {
                "recurrent"
            } else {
                "transient"
            };
            let period = class.period.map_or("-".into(), |period| period.to_string());
            vec![kind.into(), period, list(&class.states)]
        })
    }
}

impl Sojourn {
    /// `other` is the region whose exits land here.
    fn write(
        &self,
        f: &mut fmt::Formatter<'_>,
        kind: &str,
        matrix: &str,
        other: &Self,
    ) -> fmt::Result {
        let (states, weight, stay) = (
            counted(self.states.len(), kind),
            figure(self.weight),
            figure(self.mean_stay),
        );
        write!(
            f,
            "\n\n{states}: weight {weight}; stays are geometric, with a mean of {stay} steps"
        )?;
        let heading = ["state", "quasi-stationary", "entered first"]
            .map(String::from)
            .into();
        write_heaviest(f, heading, &self.quasi_stationary, |state| {
            let laws = [&self.quasi_stationary, &other.exit_law].map(|law| figure(law[state]));
            [self.states.get(state).into()]
                .into_iter()
                .chain(laws)
                .collect()
        })?;
        for (name, rows) in [
            (matrix.into(), &self.watched),
            (format!("{matrix}*"), &self.reversed),
        ] {
            let Some(rows) = rows.as_ref().filter(|rows| rows.len() <= SHOWN / 2) else {
                continue;
            };
            let labels = || self.states.iter().map(String::from);
            let line = |(label, row): (String, &Vec<f64>)| {
                [label]
                    .into_iter()
                    .chain(row.iter().copied().map(figure))
                    .collect()
            };
            let heading: Vec<String> = [name].into_iter().chain(labels()).collect();
            write_table(f, heading, labels().zip(rows).map(line))?;
        }
        Ok(())
    }
}

impl<Law, Flag, Rate> fmt::Display for Analysis<Law, Flag, Rate>
where
    for<'a> &'a Law: Into<Option<&'a Vec<f64>>>,
    Flag: Copy + Into<Option<bool>>,
    Rate: Copy + Into<Option<f64>>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skipped = self.skipped.iter().map(|line| ("skipped", line.clone()));
        write_summary(f, self.summary().into_iter().chain(skipped))?;
        if !self.irreducible {
            self.write_classes(f)?;
        }
        self.write_states(f)?;
        if let Some(sojourns) = &self.sojourns {
            sojourns
                .visible
                .write(f, "visible state", "Q", &sojourns.hidden)?;
            sojourns
                .hidden
                .write(f, "hidden state", "R", &sojourns.visible)?;
        }
        Ok(())
    }
}

fn time(mean: Option<f64>) -> String {
    mean.map_or("infinite".into(), figure)
}

/// Some means in steps, and then in each named cost.
fn units<'a, T>(
    steps: &'a T,
    costs: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (&'a str, &'a T)> {
    let costs = costs.iter().map(|(name, means)| (name.as_str(), means));
    [("steps", steps)].into_iter().chain(costs)
}

fn list(labels: &Labels) -> String {
    labels.list(&(0..labels.len() as u32).collect::<Vec<_>>())
}

fn write_table(
    f: &mut fmt::Formatter<'_>,
    heading: Vec<String>,
    rows: impl Iterator<Item = Vec<String>>,
) -> fmt::Result {
    f.write_str("\n\n")?;
    write_columns(f, &[heading].into_iter().chain(rows).collect::<Vec<_>>())
}

/// A table with one row for each of the `weights`, or only for the heaviest if there are many.
pub(crate) fn write_heaviest(
    f: &mut fmt::Formatter<'_>,
    heading: Vec<String>,
    weights: &[f64],
    row: impl Fn(usize) -> Vec<String>,
) -> fmt::Result {
    let mut order: Vec<usize> = (0..weights.len()).collect();
    if order.len() > SHOWN {
        order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    }
    write_table(f, heading, order.into_iter().take(SHOWN).map(row))?;
    match weights.len().saturating_sub(SHOWN) {
        0 => Ok(()),
        more => write!(f, "\n… and {more} more"),
    }
}
