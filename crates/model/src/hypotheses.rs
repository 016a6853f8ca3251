//! What H1 and H2 say about the stationary law, and whether the data agree.

use maxchain_numerics::perron::{self, Dominant};
use maxchain_numerics::{Control, Sparse, Wide, compensated_sum, pick};

use crate::validate::{ARITHMETIC_ROUNDING, PRINT_ROUNDING};
use crate::{Error, PartialChain, Violation, Weights};

/// The part of the stationary law that H1 alone fixes.
#[derive(Clone, Debug, PartialEq)]
pub struct VisibleLaw {
    /// π_I, over the visible states in order. It sums to 1 − γ, and it is every hidden state's exit row.
    pub weights: Vec<f64>,
    /// γ = π(E).
    pub gamma: f64,
    /// π_Iᵗ·P_IE, over the hidden states in order: the flow that enters each from I.
    pub inflow: Vec<f64>,
}

impl PartialChain {
    /// π_I under H1: by (2), the positive left eigenvector of P_II whose sum is its eigenvalue.
    ///
    /// Known exits and known weights settle π_I where P_II leaves it open, and must agree with it
    /// everywhere. A miss of at most 1e-3 in all is rounding in print: π_I stands, with a warning
    /// in the log. With no visible state, γ is 1.
    pub fn visible_law(&self, control: &Control) -> Result<VisibleLaw, Error> {
        let (visible, hidden) = (self.visible(), self.hidden());
        if hidden.is_empty() {
            return Err(Violation::NothingHidden.into());
        }
        if visible.is_empty() {
            let inflow = vec![0.0; hidden.len()];
            return Ok(VisibleLaw {
                weights: Vec::new(),
                gamma: 1.0,
                inflow,
            });
        }
        let shares = self.visible_shares(control)?;
        let mut law = vec![0.0; self.states()];
        for (&from, share) in visible.iter().zip(&shares) {
            for (to, value) in self.known().row(from as usize) {
                law[to] += share * value;
            }
        }
        // Each mass is summed on its own, so that neither is lost when the other is nearly 1.
        let [stay, gamma] = [visible, hidden].map(|states| compensated_sum(pick(&law, states)));
        if gamma == 0.0 {
            return Err(Violation::NeverEntered.into());
        }
        let law = VisibleLaw {
            weights: shares.iter().map(|share| stay * share).collect(),
            gamma,
            inflow: pick(&law, hidden).map(|mass| stay * mass).collect(),
        };
        self.check_known_weights(visible, &law.weights, "H1 and (2)")?;
        self.check_exits(&law.weights)?;
        Ok(law)
    }

    /// π̂_I. A positive eigenvector exists exactly when the classes of P_II with the greatest
    /// Perron root are those that no other class enters; each of them has a free scale.
    fn visible_shares(&self, control: &Control) -> Result<Vec<f64>, Error> {
        let visible = self.visible();
        let backward = self.known().select(visible, visible).transpose();
        let dominant = perron::dominant(&backward, control)?;
        self.check_classes(&backward, &dominant)?;
        let scales = match dominant.leaders.len() {
            1 => vec![Wide::ONE],
            _ => self.class_scales(&backward, &dominant, control)?,
        };
        Ok(Wide::shares(&dominant.extend(&backward, &scales, control)?))
    }

    fn check_classes(&self, backward: &Sparse, dominant: &Dominant) -> Result<(), Violation> {
        let Some(leader) = dominant.leaders.first() else {
            return Err(Violation::NoVisibleCycle);
        };
        let class_of = |state: u32| dominant.classes.of[state as usize] as usize;
        let mut is_entered = vec![false; dominant.classes.count];
        for (to, from) in backward.pattern().pairs() {
            is_entered[class_of(to)] |= class_of(to) != class_of(from);
        }
        let root = leader.perron.root();
        let mut leads = vec![false; dominant.classes.count];
        for leader in &dominant.leaders {
            leads[class_of(leader.states[0])] = true;
        }
        let Some(class) = (0..leads.len()).find(|&class| !leads[class] && !is_entered[class])
        else {
            let mut leaders = dominant.leaders.iter();
            return match leaders.find(|leader| is_entered[class_of(leader.states[0])]) {
                None => Ok(()),
                Some(fed) => Err(Violation::FedClass {
                    states: self.list_visible(&fed.states),
                    root,
                }),
            };
        };
        Err(Violation::WeakClass {
            states: self.list_visible(dominant.classes.members().row(class)),
            leaders: self.list_visible(&leader.states),
            root,
        })
    }

    /// The scale of each leading class, from the weights and exits that are known in it. The
    /// total π(I) settles one more.
    fn class_scales(
        &self,
        backward: &Sparse,
        dominant: &Dominant,
        control: &Control,
    ) -> Result<Vec<Wide>, Error> {
        let mut given = vec![0.0; self.states()];
        for &from in self.hidden() {
            self.known()
                .row(from as usize)
                .for_each(|(to, value)| given[to] = value);
        }
        for (state, weight) in self.weights() {
            given[*state as usize] = weight.to_f64();
        }
        let given: Vec<f64> = pick(&given, self.visible()).collect();
        let scale = |leader: &perron::Class| {
            let pairs = pick(&given, &leader.states).zip(&leader.perron.vector);
            let pairs = pairs.filter(|pair| pair.0 > 0.0);
            let mass = compensated_sum(pairs.clone().map(|pair| pair.0));
            (mass > 0.0).then(|| Wide::from(mass) / pairs.map(|pair| *pair.1).sum())
        };
        let scales: Vec<_> = dominant.leaders.iter().map(scale).collect();
        let free = dominant
            .leaders
            .iter()
            .zip(&scales)
            .filter(|pair| pair.1.is_none());
        let free: Vec<u32> = free.map(|(leader, _)| leader.states[0]).collect();
        let root = dominant.leaders[0].perron.root();
        let with_free = |free: Wide| -> Vec<Wide> {
            scales.iter().map(|scale| scale.unwrap_or(free)).collect()
        };
        let mass = |scales: &[Wide]| -> Result<Wide, Error> {
            Ok(dominant
                .extend(backward, scales, control)?
                .into_iter()
                .sum())
        };
        match free[..] {
            [] => Ok(with_free(Wide::ZERO)),
            [_] => {
                let taken = mass(&with_free(Wide::ZERO))?.to_f64();
                if taken >= root {
                    let state = self.list_visible(&free);
                    return Err(Violation::NoWeightLeft { state, taken, root }.into());
                }
                let alone: Vec<_> = scales
                    .iter()
                    .map(|scale| f64::from(scale.is_none()).into())
                    .collect();
                Ok(with_free(Wide::from(root - taken) / mass(&alone)?))
            }
            _ => Err(Violation::Undetermined {
                classes: scales.len(),
                states: self.list_visible(&free),
                root,
            }
            .into()),
        }
    }

    /// Compares the known weights of some `states` with those `derived` for them.
    fn check_known_weights(
        &self,
        states: &[u32],
        derived: &[f64],
        by: &'static str,
    ) -> Result<(), Violation> {
        let pairs = self.weights().iter().filter_map(|(state, given)| {
            Some((
                *state,
                given.to_f64(),
                derived[states.binary_search(state).ok()?],
            ))
        });
        match Miss::of(pairs) {
            Miss::Wrong(state, given, derived) => {
                let state = self.label(state);
                return Err(Violation::Weight {
                    state,
                    given,
                    derived,
                    by,
                });
            }
            Miss::Rounded => log::warn!(
                "the known weights differ by rounding from those that {by} give, which were used"
            ),
            Miss::None => {}
        }
        Ok(())
    }

    /// H1: every known exit, a known 0 included, is the weight of the state that it leads to.
    fn check_exits(&self, weights: &[f64]) -> Result<(), Violation> {
        if self.open().exits {
            return Ok(());
        }
        let mut rounded = Vec::new();
        for &from in self.hidden() {
            let exits = self.visible().iter().zip(weights);
            let known = exits.filter(|&(&to, _)| !self.is_unknown(from as usize, to as usize));
            let given = |to: u32| self.known().get(from as usize, to as usize);
            match Miss::of(known.map(|(&to, &weight)| (to, given(to), weight))) {
                Miss::Wrong(to, given, derived) => {
                    let (from, to) = (self.label(from), self.label(to));
                    return Err(Violation::Exit {
                        from,
                        to,
                        given,
                        derived,
                    });
                }
                Miss::Rounded => rounded.push(from),
                Miss::None => {}
            }
        }
        if !rounded.is_empty() {
            let rows = self.labels().list(&rounded);
            log::warn!(
                "the exits of {rows} meet H1 only up to rounding, and were replaced by the visible weights"
            );
        }
        Ok(())
    }

    /// Refuses a known positive move between hidden states, which neither H1 alone nor the
    /// paper's model has a place for.
    pub(crate) fn check_labyrinth_is_unknown(&self) -> Result<(), Error> {
        for &from in self.hidden() {
            let mut row = self.known().row(from as usize);
            if let Some((to, value)) = row.find(|&(to, _)| self.is_hidden()[to]) {
                let (from, to) = (self.label(from), self.label(to as u32));
                return Err(Violation::KnownHiddenMove { from, to, value }.into());
            }
        }
        Ok(())
    }

    /// π_E by (4), and π̂. With no visible state (4) says nothing, and the weights must be known.
    pub(crate) fn hidden_law(&self, visible: &VisibleLaw) -> Result<(Vec<f64>, Weights), Error> {
        if self.visible().is_empty() {
            if self.weights().len() < self.states() {
                return Err(Violation::NothingVisible.into());
            }
            let known: Vec<_> = self
                .weights()
                .iter()
                .map(|weight| weight.1.clone())
                .collect();
            let weights = Weights::from_numbers(&known)?;
            return Ok((weights.shares().to_vec(), weights));
        }
        let mut is_entered = vec![false; self.states()];
        for &to in self.known().pattern().indices() {
            is_entered[to as usize] = true;
        }
        let mut closed = self.hidden().to_vec();
        closed.retain(|&state| !is_entered[state as usize]);
        if !closed.is_empty() {
            return Err(Violation::NoEntrance(self.labels().list(&closed)).into());
        }
        let stay = compensated_sum(visible.weights.iter().copied());
        let law: Vec<f64> = visible.inflow.iter().map(|flow| flow / stay).collect();
        self.check_known_weights(self.hidden(), &law, "H1, H2 and (4)")?;
        let weights = Weights::from_f64(&law)?;
        Ok((law, weights))
    }

    fn label(&self, state: u32) -> String {
        self.labels().get(state as usize).into_owned()
    }

    /// Some visible states in words, given their places among the visible ones.
    fn list_visible(&self, places: &[u32]) -> String {
        let states: Vec<u32> = pick(self.visible(), places).collect();
        self.labels().list(&states)
    }
}

/// How given probabilities compare with derived ones.
enum Miss {
    None,
    Rounded,
    /// The worst (state, given, derived).
    Wrong(u32, f64, f64),
}

impl Miss {
    fn of(pairs: impl Iterator<Item = (u32, f64, f64)>) -> Self {
        let (mut total, mut worst, mut greatest) = (0.0, Self::None, 0.0);
        for (state, given, derived) in pairs {
            // A 0 forbids, however small the probability that it stands against.
            if given == 0.0 && derived > 0.0 {
                return Self::Wrong(state, given, derived);
            }
            let miss = (given - derived).abs();
            total += miss;
            if miss > greatest {
                (worst, greatest) = (Self::Wrong(state, given, derived), miss);
            }
        }
        match total {
            ..=ARITHMETIC_ROUNDING => Self::None,
            ..=PRINT_ROUNDING => Self::Rounded,
            _ => worst,
        }
    }
}
