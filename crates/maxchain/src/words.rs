//! Answers in words.

use std::fmt;

use maxchain_model::words::{counted, figure, nats, rounded, write_columns, write_summary};
use maxchain_numerics::Stop;

use crate::{
    Answer, Assume, Certificate, Comparison, Fact, Method, Model, Outcome, Report, Setting, States,
};

/// How many moves a note spells out.
const SHOWN: usize = 5;

impl Report {
    /// The figures that a person wants first, as (name, value).
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let mut rows = vec![("status", self.status.to_string())];
        let mut add = |name, value: Option<String>| rows.extend(value.map(|value| (name, value)));
        let steps = match self.iterations {
            0 => String::new(),
            count => format!(", {}", counted(count, "iteration")),
        };
        add("method", Some(format!("{}{steps}", self.method)));
        let hidden = match self.model.is_table() {
            true => format!(" ({} hidden)", self.hidden_states),
            false => String::new(),
        };
        add("states", Some(format!("{}{hidden}", self.states)));
        add("entropy rate", self.entropy_rate.map(nats));
        if self.model.is_table() {
            add("hidden weight γ", self.gamma.map(figure));
            add("h(Z)", self.h_z.map(figure));
            add("H′", self.h_prime.map(figure));
        }
        if self.prior || self.total.is_some() && self.model != Model::Margins {
            let walk = self.flat_kernel.map_or("uniform walk", |_| "Parry chain");
            let from = if self.prior { "prior" } else { walk };
            let distance = |objective| format!("{} nats a step from the {from}", figure(objective));
            add("objective", self.objective.map(distance));
        }
        add("all visits", self.total.map(figure));
        for mean in &self.means {
            let [achieved, limit] = [mean.achieved, mean.limit].map(figure);
            let price = mean
                .multiplier
                .map_or("at the edge of the possible".into(), |theta| {
                    format!("multiplier {}", figure(theta))
                });
            add(
                "mean",
                Some(format!(
                    "{} is {achieved} ({} {limit}), {price}",
                    mean.cost,
                    mean.relation.symbol()
                )),
            );
        }
        if let Some(binding) = &self.binding {
            let shown = |moves: &crate::Moves| (!moves.0.is_empty()).then(|| moves.to_string());
            let [least, greatest] = [&binding.at_least, &binding.at_greatest].map(shown);
            add(
                "bounds",
                (least.is_none() && greatest.is_none()).then(|| "none binds".into()),
            );
            add("at their least", least);
            add("at their greatest", greatest);
        }
        if let Some((strength, found)) = self.soft.zip(self.validation.as_ref()) {
            let [error, of_mean] =
                [found.error, found.error_of_mean].map(|error| rounded(error, 3));
            add("softness λ", Some(figure(strength)));
            add(
                "held-out error",
                Some(format!(
                    "{error}, against {of_mean} for the plain mean ({})",
                    counted(found.held_out, "value")
                )),
            );
        }
        let bracket = |[lower, upper]: [f64; 2]| format!("between {lower} and {upper}");
        add("Perron root", self.perron_root.map(bracket));
        if let Some(achieved) = &self.achieved {
            let distance = figure(achieved.divergence);
            add(
                "distance",
                Some(format!("{distance} nats from the wanted values")),
            );
            let names = std::iter::once("moved most").chain(std::iter::repeat(""));
            for (shift, name) in achieved.moved_most.iter().zip(names) {
                let (wanted, achieved) = (figure(shift.wanted), figure(shift.achieved));
                let onward = shift
                    .to
                    .as_ref()
                    .map_or(String::new(), |to| format!(" to {to:?}"));
                add(
                    name,
                    Some(format!("{:?}{onward}: {wanted} → {achieved}", shift.state)),
                );
            }
        }
        add("residual", self.residual.map(miss));
        add("gap", self.gap.map(miss));
        add(
            "error",
            self.error
                .map(|error| format!("at most {} of each entry", miss(error))),
        );
        let verdict = |is_exact| {
            if is_exact {
                "exact"
            } else {
                "holds to the tolerance"
            }
        };
        add(
            "verdict",
            self.exact.map(|is_exact| verdict(is_exact).into()),
        );
        add(
            "forced zeros",
            self.forced_zeros.map(|count| count.to_string()),
        );
        if let Some(certificate) = &self.certificate {
            let names = match certificate {
                Certificate::Starved { .. } => ["starved", "predecessors"],
                _ => ["overloaded", "successors"],
            };
            let (states, neighbours) = certificate.sets().unzip();
            add(names[0], states.and_then(listed));
            add(names[1], neighbours.and_then(listed));
            add("deficit", certificate.deficit().map(figure));
        }
        add("rescaled rows", listed(&self.rescaled));
        add("time", Some(duration(self.seconds)));
        rows
    }
}

impl Answer {
    /// Why there is no chain and what would help, if the status is infeasible or stopped.
    pub fn explanation(&self) -> Option<String> {
        match &self.outcome {
            Outcome::Optimal { .. } | Outcome::Feasible(_) => None,
            Outcome::Infeasible(proof) => {
                let words = format!("{}\n{}", proof.explanation, self.way_forward());
                Some(words.trim_end().into())
            }
            Outcome::Stopped { why, .. } => Some(format!("{why}{}", self.way_to_finish(why))),
        }
    }

    fn way_forward(&self) -> String {
        let report = &self.report;
        let [auto, stay, h1, none] = [
            Setting::SoftAuto,
            Setting::Stay,
            Setting::Assume(Assume::H1),
            Setting::Assume(Assume::None),
        ];
        let names = |kinds: &[Fact]| match &report.certificate {
            Some(Certificate::Drift { facts, .. }) => {
                facts.iter().any(|one| kinds.contains(&one.fact))
            }
            _ => false,
        };
        let has_sets = report
            .certificate
            .as_ref()
            .is_some_and(|found| found.sets().is_some());
        let is_about_visits =
            has_sets || names(&[Fact::Weight, Fact::Count, Fact::Departures, Fact::Arrivals]);
        match report.model {
            Model::Parry | Model::Soft
                if !names(&[Fact::Bound, Fact::Floor, Fact::Mean]) && !report.reversible =>
            {
                format!(
                    "If moves go both ways, {} adds their reverses.",
                    Setting::Undirected
                )
            }
            _ if !is_about_visits || report.soft.is_some() => String::new(),
            Model::Labyrinth if has_sets => format!(
                "{auto} keeps the moves and comes near the weights; if a state can wait a step, {stay} meets any weights."
            ),
            Model::Paper if has_sets => format!(
                "A ? on the diagonal, or a self-loop in L, lets a hidden state stay put, and with one for each there is always a completion; \
                 {h1} drops H2, which fixes these weights and cannot be tested."
            ),
            Model::Paper => {
                format!("{h1} drops H2, which fixes these weights and cannot be tested.")
            }
            Model::H1 => {
                format!("Leave some of these out, come near them with {auto}, or try {none}.")
            }
            Model::None => format!(
                "Leave some of these out, come near them with {auto}, or write ? for more entries."
            ),
            Model::Margins => format!("{auto} keeps the departures and comes near the arrivals."),
            Model::Counts => {
                format!("Measured counts seldom agree exactly: {auto} comes near them.")
            }
            _ => format!("{auto} comes near the weights."),
        }
    }

    fn way_to_finish(&self, why: &Stop) -> String {
        let is_slower = ["alpha-beta", "conic", "lp", "farkas"].contains(&&*self.report.method);
        match why {
            Stop::Cancelled | Stop::IterationLimit(_) => String::new(),
            _ if is_slower => format!("; try {}", Setting::Method("auto")),
            Stop::Stalled(_) if self.report.residual.is_some() => {
                format!(
                    "; a looser {} may accept the last iterate",
                    Setting::Tolerance
                )
            }
            _ => String::new(),
        }
    }

    /// What the user should know about the answer, beyond its figures.
    pub fn notes(&self) -> Vec<String> {
        let (report, mut notes) = (&self.report, Vec::new());
        if report.rounded {
            notes.push("the facts agree only up to rounding: some numbers were moved, by at most one part in 10¹²".into());
        }
        notes.extend(self.forced_note());
        if !report.zero_weight.is_empty() && report.certificate.is_none() {
            let (count, states) = (
                counted(report.zero_weight.len(), "state"),
                &report.zero_weight,
            );
            let cause = match report.model {
                Model::Labyrinth | Model::Paper => "given weight 0, so never entered",
                Model::Margins => "with no departures",
                _ if report.total.is_some() => {
                    "left with no traffic, by a count of 0 or because no counted cycle passes there"
                }
                Model::Parry if report.perron_root.is_some() => {
                    "outside the part of greatest Perron root, so left with weight 0"
                }
                _ => "never visited by the optimum",
            };
            notes.push(format!("{count} {cause}: {states}"));
        }
        if !report.unreached.is_empty() {
            let (count, states) = (counted(report.unreached.len(), "state"), &report.unreached);
            notes.push(format!("no count reaches a part of {count}, whose traffic is not known and is given as 0: {states}"));
        }
        if report
            .validation
            .as_ref()
            .is_some_and(|found| found.error >= found.error_of_mean)
        {
            notes.push("the fit predicts held-out values no better than their mean does, so do not trust it where nothing was measured".into());
        }
        if let Some(ties) = report.ties {
            notes.push(format!(
                "{ties} separate parts tie for the greatest entropy rate; they share the weight equally, and any mixture of them does as well"
            ));
        }
        if report.reducible == Some(true) {
            notes.push("the chain is reducible: some states never reach some others".into());
        }
        notes
    }

    fn forced_note(&self) -> Option<String> {
        let count = self.report.forced_zeros.filter(|&count| count > 0)?;
        let of = if self.report.prior {
            " of the prior"
        } else {
            ""
        };
        let mut note = format!("the facts force {}{of} to zero", counted(count, "move"));
        let moves = self.forced_zeros();
        // Otherwise some of these merely underflowed.
        if moves.len() == count {
            let words = |&(from, to): &(u32, u32)| {
                format!(
                    "{:?} → {:?}",
                    self.labels.get(from as usize),
                    self.destinations.get(to as usize)
                )
            };
            let shown: Vec<_> = moves.iter().take(SHOWN).map(words).collect();
            note += &format!(": {}", shown.join(", "));
            if count > SHOWN {
                note += &format!(" and {} more", count - SHOWN);
            }
        }
        Some(note)
    }
}

impl Comparison {
    /// A heading, then one row for each method that started.
    pub fn table(&self) -> Vec<[String; 7]> {
        let names = [
            "method",
            "status",
            "time",
            "iterations",
            "entropy rate",
            "residual",
            "gap",
        ];
        let row = |(asked, answer): &(Method, Answer)| {
            let report = &answer.report;
            let or_blank = |text: Option<String>| text.unwrap_or_else(|| "-".into());
            [
                match asked.name() == report.method {
                    true => asked.to_string(),
                    false => format!("{asked} ({})", report.method),
                },
                report.status.to_string(),
                duration(report.seconds),
                report.iterations.to_string(),
                or_blank(report.entropy_rate.map(|rate| format!("{rate:.12}"))),
                or_blank(report.residual.map(miss)),
                or_blank(report.gap.map(miss)),
            ]
        };
        let rows = self.runs.iter().map(row);
        std::iter::once(names.map(String::from))
            .chain(rows)
            .collect()
    }

    /// Why some methods have no answer, and the notes on the first answer that there is.
    pub fn notes(&self) -> Vec<String> {
        let skipped = self.skipped.iter();
        let skipped = skipped.map(|(method, why)| format!("{method} was skipped: {why}"));
        let stopped = self.runs.iter().filter_map(|(method, answer)| {
            let why = answer.report.reason.as_ref()?;
            Some(format!("{method} stopped: {why}"))
        });
        let common = self.answer().map(Answer::notes).unwrap_or_default();
        common.into_iter().chain(skipped).chain(stopped).collect()
    }

    /// The answer of the first method that finished.
    pub fn answer(&self) -> Option<&Answer> {
        let mut answers = self.runs.iter().map(|(_, answer)| answer);
        answers.find(|answer| answer.report.reason.is_none())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_summary(f, self.summary())
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(f)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_columns(f, &self.table())?;
        match self.greatest_difference {
            Some(found) => write!(
                f,
                "\ngreatest difference between optimal chains: {}",
                miss(found)
            ),
            None => Ok(()),
        }
    }
}

fn listed(states: &States) -> Option<String> {
    (!states.is_empty()).then(|| states.to_string())
}

fn miss(value: f64) -> String {
    rounded(value, 2)
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{:.0} µs", seconds * 1e6),
        ..1.0 => format!("{} ms", rounded(seconds * 1e3, 3)),
        _ => format!("{} s", rounded(seconds, 3)),
    }
}
