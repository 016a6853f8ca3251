//! An analysis in words. Long lists are cut short; the serialised form has everything.

use std::fmt;

use maxchain_model::Labels;
use maxchain_model::words::{counted, figure, nats, write_columns, write_summary};

use super::{Analysis, Sojourn};
use crate::Class;

/// The most rows in one table.
const SHOWN: usize = 12;

impl Analysis {
    /// The figures that a person wants first, as (name, value).
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let recurrent = self
            .classes
            .iter()
            .filter(|class| class.stationary.is_some())
            .count();
        let classes = match self.irreducible {
            true => "1 (irreducible)".into(),
            false => format!("{} (reducible; {recurrent} recurrent)", self.classes.len()),
        };
        let period = |period| match period {
            1 => "1 (aperiodic)".into(),
            _ => format!("{period}"),
        };
        let bound = |(bound, distance)| {
            format!(
                "{} nats, {} above the entropy rate",
                figure(bound),
                figure(distance)
            )
        };
        let rows = [
            ("states", Some(self.states.len().to_string())),
            ("classes", Some(classes)),
            ("period", self.period.map(period)),
            (
                "reversible",
                Some(if self.reversible { "yes" } else { "no" }.into()),
            ),
            ("entropy rate", Some(nats(self.entropy_rate))),
            (
                "Parry bound",
                self.parry_bound.zip(self.parry_distance).map(bound),
            ),
            ("spectral gap", self.spectral_gap.map(figure)),
            ("Kemeny's constant", self.kemeny.map(figure)),
        ];
        rows.into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }

    fn write_states(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut heading = vec!["state".into(), "stationary".into()];
        if let Some(hitting) = &self.hitting {
            heading.extend([
                format!("chance to reach {}", list(&hitting.targets)),
                "mean steps".into(),
            ]);
        }
        write_heaviest(f, heading, &self.stationary, |state| {
            let mut row = vec![
                self.states.get(state).into(),
                figure(self.stationary[state]),
            ];
            if let Some(hitting) = &self.hitting {
                let time = hitting.times[state].map_or("infinite".into(), figure);
                row.extend([figure(hitting.probabilities[state]), time]);
            }
            row
        })
    }

    fn write_classes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_recurrent = |class: &Class| class.stationary.is_some();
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

impl fmt::Display for Analysis {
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
