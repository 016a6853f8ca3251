//! One analysis: which figures apply to the chain, and the work that they share.

use maxchain_model::words::figure;
use maxchain_model::{Chain, limits};
use maxchain_numerics::{Control, Stop};

use super::costs::{self, Clocks};
use super::passage::Passage;
use super::spectrum::Spectrum;
use super::{
    AnalysisOptions, Effort, Figure, Figures, Skipped, Sojourns, WorstTimes, entropy, hitting,
    parry_bound, unless_stalled,
};
use crate::classes::{Structure, gcd};
use crate::detailed_balance::{self, TreeLaw};
use crate::{Class, Error};

const MOST_TIME_SCALES: usize = 100;
/// The most chances of ending to write out, unless they are asked for by name.
const MOST_CHANCES: usize = 1 << 22;

pub(super) struct Study<'a> {
    chain: &'a Chain,
    figures: &'a [Figure],
    options: &'a AnalysisOptions,
    control: &'a Control,
    effort: Effort,
    structure: Structure,
    targets: Vec<u32>,
    ends: Vec<Vec<u32>>,
}

impl<'a> Study<'a> {
    pub fn new(
        chain: &'a Chain,
        figures: &'a [Figure],
        options: &'a AnalysisOptions,
    ) -> Result<Self, Error> {
        chain.check_rows()?;
        limits::check("time scales", options.time_scales, MOST_TIME_SCALES)?;
        if let Some((name, _)) = options
            .costs
            .iter()
            .find(|cost| !costs::fits(&cost.1, chain))
        {
            return Err(Error::BadCost(name.clone()));
        }
        if figures.contains(&Figure::Hitting) && options.targets.is_empty() {
            return Err(Error::NoTarget);
        }
        let study = Self {
            chain,
            figures,
            options,
            control: &options.control,
            effort: Effort {
                dense_limit: options.dense_limit(),
                is_named: !figures.is_empty(),
            },
            targets: hitting::states(chain, &options.targets)?,
            ends: hitting::sets(chain, &options.ends)?,
            structure: Structure::of(chain),
        };
        // The walk that ends at a lone target gives its hitting times and the stationary law.
        if let ([whole], &[target]) = (&study.structure.parts[..], &study.targets[..])
            && whole.is_recurrent
            && whole.moves.rows() == study.structure.moves.rows()
            && study.wants(Figure::Hitting)
        {
            whole.ground.get_or_init(|| target as usize);
        }
        Ok(study)
    }

    pub fn run(&self) -> Result<Figures, Error> {
        let mut skipped = Skipped::default();
        let mut found = self.classes(&mut skipped);
        self.add_laws(&mut found, &mut skipped)?;
        if self.begins(Figure::Parry)? && self.structure.parts.iter().any(|p| p.period.is_some()) {
            let bound = parry_bound::find(self.chain, self.control);
            found.parry_bound = skipped.keep("the Parry bound", bound)?;
            let rates = found.parry_bound.zip(found.entropy_rate);
            found.parry_distance = rates.map(|(bound, rate)| parry_bound::distance(bound, rate));
        }
        self.add_spectrum(&mut found, &mut skipped)?;
        let clocks = self.clocks(&mut skipped);
        self.add_passage(&clocks, &mut found, &mut skipped)?;
        if !self.targets.is_empty() && self.begins(Figure::Hitting)? {
            let (chain, structure) = (self.chain, &self.structure);
            let hitting = hitting::find(chain, structure, &self.targets, &clocks, self.control);
            found.hitting = skipped.keep("the hitting times", hitting)?;
        }
        let applies = !self.ends.is_empty() || self.structure.closed().count() > 1;
        if (applies || self.effort.is_named) && self.begins(Figure::Ends)? {
            found.ends = skipped.keep("the chances of ending", self.chances_of_ending())?;
        }
        found.skipped = skipped.0;
        Ok(found)
    }

    fn wants(&self, figure: Figure) -> bool {
        self.figures.is_empty() || self.figures.contains(&figure)
    }

    /// Whether a figure is wanted. If so, the observer is told that work on it begins.
    fn begins(&self, figure: Figure) -> Result<bool, Stop> {
        if self.wants(figure) {
            self.control.step(figure.name(), 0, None)?;
        }
        Ok(self.wants(figure))
    }

    /// What the graph alone says.
    fn classes(&self, skipped: &mut Skipped) -> Figures {
        let (labels, parts) = (self.chain.labels(), &self.structure.parts);
        let mut periods = self.structure.recurrent().filter_map(|part| part.period);
        let period = periods.try_fold(1, |a: usize, b| (a / gcd(a, b)).checked_mul(b));
        if period.is_none() {
            let why = "it is too large to write; see each class's own";
            skipped.note("the period", why);
        }
        let classes = parts.iter().map(|part| Class {
            states: match parts.len() {
                1 => labels.clone(),
                _ => labels.select(&part.states),
            },
            period: part.period,
            recurrent: part.is_recurrent,
            stationary: None,
        });
        Figures {
            states: labels.clone(),
            irreducible: parts.len() == 1,
            period,
            classes: classes.collect(),
            stationary: None,
            reversible: None,
            entropy_rate: None,
            parry_bound: None,
            parry_distance: None,
            spectral_gap: None,
            time_scales: None,
            kemeny: None,
            hitting: None,
            ends: None,
            worst: None,
            sojourns: None,
            skipped: Vec::new(),
        }
    }

    /// The stationary laws, and what follows from them without a solve.
    fn add_laws(&self, found: &mut Figures, skipped: &mut Skipped) -> Result<(), Error> {
        use Figure::{Entropy, Reversible, Stationary};
        let (chain, control) = (self.chain, self.control);
        let has_stays = self.effort.is_named || !chain.hidden().is_empty();
        let wants_stays = has_stays && self.wants(Figure::Sojourns);
        if !(self.begins(Stationary)?
            || self.wants(Reversible)
            || self.wants(Entropy)
            || wants_stays)
        {
            return Ok(());
        }
        let law = match self.structure.law(chain, control) {
            Err(Error::Stopped(stop)) => Err(stop),
            law => Ok(law?),
        };
        let Some(law) = skipped.keep("the stationary law and what rests on it", law)? else {
            return Ok(());
        };
        found.reversible = self.wants(Reversible).then_some(true);
        let classes = self.structure.parts.iter().zip(&mut found.classes);
        for (part, class) in classes.filter(|pair| pair.0.is_recurrent) {
            if self.wants(Stationary) {
                class.stationary = Some(part.shares(control)?);
            }
            if let Some(holds @ true) = &mut found.reversible {
                // The tree is the closer test where the law was found by iteration.
                let has_hub = part.moves.rows() > part.states.len();
                *holds = !has_hub && TreeLaw::of(&part.moves).is_some()
                    || detailed_balance::holds(chain, &part.states, part.law(control)?);
            }
        }
        found.entropy_rate = self.wants(Entropy).then(|| entropy::rate(chain, &law));
        if wants_stays {
            found.sojourns = Sojourns::of(chain, &law, self.options, skipped)?;
        }
        found.stationary = self.wants(Stationary).then_some(law);
        Ok(())
    }

    fn add_spectrum(&self, found: &mut Figures, skipped: &mut Skipped) -> Result<(), Error> {
        let recurrent = self.structure.recurrent().count();
        let mut seeks_gap = self.begins(Figure::Gap)?;
        if seeks_gap && recurrent == 0 {
            return Err(Error::NoStationaryLaw);
        }
        if seeks_gap && (found.period != Some(1) || recurrent > 1) {
            (found.spectral_gap, seeks_gap) = (Some(0.0), false);
        }
        let scales = self.options.time_scales * usize::from(self.wants(Figure::TimeScales));
        let count = scales.max(seeks_gap.into());
        if count == 0 {
            return Ok(());
        }
        let spectrum = Spectrum::of(&self.structure, count, self.effort, self.control);
        let spectrum = unless_stalled(spectrum)?;
        let spectrum = || spectrum.as_ref().map_err(Stop::clone);
        if seeks_gap {
            let gap = spectrum().and_then(Spectrum::gap);
            found.spectral_gap = skipped.keep("the spectral gap", gap)?;
        }
        if scales > 0
            && let Some(spectrum) = skipped.keep("the time scales", spectrum())?
        {
            let (scales, why) = spectrum.time_scales(scales);
            if let Some(why) = &why {
                skipped.note(&format!("time scale {}", scales.len() + 1), why);
            }
            found.time_scales = (why.is_none() || !scales.is_empty()).then_some(scales);
        }
        Ok(())
    }

    fn clocks(&self, skipped: &mut Skipped) -> Clocks {
        let mut clocks = Clocks {
            names: Vec::new(),
            costs: vec![vec![1.0; self.chain.states()]],
        };
        let is_timed = self.wants(Figure::Hitting) || self.wants(Figure::WorstTimes);
        for (name, cost) in self.options.costs.iter().filter(|_| is_timed) {
            let Some(means) = costs::of_steps(cost, self.chain) else {
                let what = format!("the times in {name:?}");
                skipped.note(&what, "some step has a negative cost");
                continue;
            };
            clocks.names.push(name.clone());
            clocks.costs.push(means);
        }
        clocks
    }

    /// Kemeny's constant and the worst times.
    fn add_passage(
        &self,
        clocks: &Clocks,
        found: &mut Figures,
        skipped: &mut Skipped,
    ) -> Result<(), Stop> {
        const KEMENY: &str = "Kemeny's constant";
        let wants_kemeny = self.begins(Figure::Kemeny)?;
        let wants_worst = self.begins(Figure::WorstTimes)?;
        let mut closed = self.structure.closed();
        let (Some(class), None) = (closed.next(), closed.next()) else {
            if wants_kemeny {
                let why = "it is infinite, since a path can end in several classes";
                skipped.note(KEMENY, why);
            }
            found.worst = wants_worst.then(|| WorstTimes::infinite(clocks));
            return Ok(());
        };
        if !wants_kemeny && !wants_worst {
            return Ok(());
        }
        let passage = Passage::new(&self.structure, class, clocks, self.effort, self.control);
        let passage = unless_stalled(passage)?;
        let passage = || passage.as_ref().map_err(Stop::clone);
        let kemeny = passage().and_then(Passage::kemeny);
        if wants_kemeny && found.irreducible {
            found.kemeny = skipped.keep(KEMENY, kemeny)?;
        } else if wants_kemeny {
            let within = kemeny.ok().filter(|_| class.states.len() > 1);
            let within = within.map(|own| format!("; from a recurrent one it is {}", figure(own)));
            let why = "it depends on the start, since the chain has transient states";
            skipped.note(KEMENY, format!("{why}{}", within.unwrap_or_default()));
        }
        if wants_worst {
            let worst = passage().and_then(|passage| passage.worst_times(self.control));
            found.worst = skipped.keep("the worst times", worst)?;
        }
        Ok(())
    }

    fn chances_of_ending(&self) -> Result<Vec<hitting::End>, Stop> {
        let closed = self.structure.closed().map(|part| part.states.clone());
        let (sets, most) = match self.ends.is_empty() {
            true if !self.effort.is_named => (closed.collect(), MOST_CHANCES),
            true => (closed.collect(), limits::DENSE_ENTRIES),
            false => (self.ends.clone(), limits::DENSE_ENTRIES),
        };
        let (count, states) = (Vec::len(&sets), self.chain.states());
        if count * states > most {
            return Err(Stop::TooLarge(format!(
                "{count} sets times {states} states are above the limit of {most} figures"
            )));
        }
        hitting::ends(self.chain, &self.structure.moves, &sets, self.control)
    }
}
