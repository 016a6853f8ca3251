//! What H1 and H2 say about the stationary law, and whether the data agree.

use maxchain_model::limits::{ARITHMETIC_ROUNDING, PRINT_ROUNDING};
use maxchain_model::{Error, PartialChain, Reduction, Violation, VisibleLaw, Weights};
use maxchain_numerics::{Control, compensated_sum, pick};

use super::visible_shares;

/// What the paper's hypotheses derive from a table.
pub trait Hypotheses {
    /// π_I under H1: by (2), the positive left eigenvector of P_II whose sum is its eigenvalue.
    ///
    /// Known exits and known weights settle π_I where P_II leaves it open, and must agree with it
    /// everywhere. A miss of at most 1e-3 in all is rounding in print: π_I stands, with a warning
    /// in the log. With no visible state, γ is 1.
    fn visible_law(&self, control: &Control) -> Result<VisibleLaw, Error>;

    /// Checks H1, and derives π_I by (2) and π_E by (4).
    fn reduce(&self, control: &Control) -> Result<Reduction, Error>;
}

impl Hypotheses for PartialChain {
    fn reduce(&self, control: &Control) -> Result<Reduction, Error> {
        let visible = self.visible_law(control)?;
        check_labyrinth_is_unknown(self)?;
        let (hidden_law, weights) = hidden_law(self, &visible)?;
        Reduction::new(self, visible, &hidden_law, weights)
    }

    fn visible_law(&self, control: &Control) -> Result<VisibleLaw, Error> {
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
        let shares = visible_shares::of(self, control)?;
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
        check_known_weights(self, visible, &law.weights, "H1 and (2)")?;
        check_exits(self, &law.weights)?;
        Ok(law)
    }
}

/// Compares the known weights of some `states` with those `derived` for them.
fn check_known_weights(
    table: &PartialChain,
    states: &[u32],
    derived: &[f64],
    by: &'static str,
) -> Result<(), Violation> {
    let pairs = table.weights().iter().filter_map(|(state, given)| {
        Some((
            *state,
            given.to_f64(),
            derived[states.binary_search(state).ok()?],
        ))
    });
    match Miss::of(pairs) {
        Miss::Wrong(state, given, derived) => {
            let state = label(table, state);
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
fn check_exits(table: &PartialChain, weights: &[f64]) -> Result<(), Violation> {
    if table.open().exits {
        return Ok(());
    }
    let mut rounded = Vec::new();
    for &from in table.hidden() {
        let exits = table.visible().iter().zip(weights);
        let known = exits.filter(|&(&to, _)| !table.is_unknown(from as usize, to as usize));
        let given = |to: u32| table.known().get(from as usize, to as usize);
        match Miss::of(known.map(|(&to, &weight)| (to, given(to), weight))) {
            Miss::Wrong(to, given, derived) => {
                let (from, to) = (label(table, from), label(table, to));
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
        let rows = table.labels().list(&rounded);
        log::warn!(
            "the exits of {rows} meet H1 only up to rounding, and were replaced by the visible weights"
        );
    }
    Ok(())
}

/// Refuses a known positive move between hidden states, which neither H1 alone nor the
/// paper's model has a place for.
fn check_labyrinth_is_unknown(table: &PartialChain) -> Result<(), Error> {
    for &from in table.hidden() {
        let mut row = table.known().row(from as usize);
        if let Some((to, value)) = row.find(|&(to, _)| table.is_hidden()[to]) {
            let (from, to) = (label(table, from), label(table, to as u32));
            return Err(Violation::KnownHiddenMove { from, to, value }.into());
        }
    }
    Ok(())
}

/// π_E by (4), and π̂. With no visible state (4) says nothing, and the weights must be known.
fn hidden_law(table: &PartialChain, visible: &VisibleLaw) -> Result<(Vec<f64>, Weights), Error> {
    if table.visible().is_empty() {
        if table.weights().len() < table.states() {
            return Err(Violation::NothingVisible.into());
        }
        let known: Vec<_> = table
            .weights()
            .iter()
            .map(|weight| weight.1.clone())
            .collect();
        let weights = Weights::from_numbers(&known)?;
        return Ok((weights.shares().to_vec(), weights));
    }
    let mut is_entered = vec![false; table.states()];
    for &to in table.known().pattern().indices() {
        is_entered[to as usize] = true;
    }
    let mut closed = table.hidden().to_vec();
    closed.retain(|&state| !is_entered[state as usize]);
    if !closed.is_empty() {
        return Err(Violation::NoEntrance(table.labels().list(&closed)).into());
    }
    let stay = compensated_sum(visible.weights.iter().copied());
    let law: Vec<f64> = visible.inflow.iter().map(|flow| flow / stay).collect();
    check_known_weights(table, table.hidden(), &law, "H1, H2 and (4)")?;
    let weights = Weights::from_f64(&law)?;
    Ok((law, weights))
}

fn label(table: &PartialChain, state: u32) -> String {
    table.labels().get(state as usize).into_owned()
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
