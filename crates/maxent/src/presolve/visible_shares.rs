//! π̂_I: the positive left eigenvector of P_II, from its exact entries.
//!
//! One exists exactly when the classes of P_II with the greatest Perron root are those that no other
//! class enters. Each of them has a free scale.

use std::sync::Arc;

use maxchain_model::{Error, Number, PartialChain, Violation};
use maxchain_numerics::components::strong;
use maxchain_numerics::perron::{self, Dominant};
use maxchain_numerics::{Control, Pattern, Sparse, Stop, Wide, compensated_sum, pick};

use crate::perron_vector;

/// The decimal exponents of ever weaker links.
const LINKS: [i16; 5] = [-30, -60, -120, -240, -480];

/// One class's eigenvector, as (place among the visible states, value), on all that it leads to.
type Spread = Vec<(u32, Wide)>;

struct Block<'a> {
    table: &'a PartialChain,
    /// P_II, rounded.
    within: Sparse,
    control: &'a Control,
}

pub(super) fn of(table: &PartialChain, control: &Control) -> Result<Vec<f64>, Error> {
    let within = table.known().select(table.visible(), table.visible());
    let block = Block {
        table,
        within,
        control,
    };
    let spreads = if strong(block.within.pattern()).count == 1 && !block.within.values().is_empty()
    {
        vec![(Wide::ONE, block.spread(&[0], None)?)]
    } else {
        block.reducible()?
    };
    let mut sum = vec![Wide::ZERO; table.visible().len()];
    for (scale, spread) in spreads {
        spread
            .into_iter()
            .for_each(|(place, value)| sum[place as usize] += scale * value);
    }
    Ok(Wide::shares(&sum))
}

impl Block<'_> {
    /// The vector of each leading class, and its scale.
    fn reducible(&self) -> Result<Vec<(Wide, Spread)>, Error> {
        let Dominant {
            classes, leaders, ..
        } = perron::dominant(&self.within.transpose(), self.control)?;
        let first = leaders.first().ok_or(Violation::NoVisibleCycle)?;
        let (root, class_of) = (first.perron.root(), |state: u32| {
            classes.of[state as usize] as usize
        });
        let (mut is_entered, mut leads) = (vec![false; classes.count], vec![false; classes.count]);
        for (from, to) in self.within.pattern().pairs() {
            is_entered[class_of(to)] |= class_of(to) != class_of(from);
        }
        leaders
            .iter()
            .for_each(|leader| leads[class_of(leader.states[0])] = true);
        if let Some(weak) = (0..classes.count).find(|&class| !leads[class] && !is_entered[class]) {
            let (states, leaders) = (
                self.list(classes.members().row(weak)),
                self.list(&first.states),
            );
            return Err(Violation::WeakClass {
                states,
                leaders,
                root,
            }
            .into());
        }
        let (fed, sources): (Vec<_>, Vec<_>) = leaders
            .iter()
            .partition(|leader| is_entered[class_of(leader.states[0])]);
        let mut spreads = Vec::new();
        for source in &sources {
            // Where `f64` cannot tell two roots apart, a fed class is weaker only if a vector is found.
            match (self.in_the_limit(&source.states), fed.first()) {
                (Err(Stop::Stalled(_)), Some(fed)) => {
                    let states = self.list(&fed.states);
                    return Err(Violation::FedClass { states, root }.into());
                }
                (spread, _) => spreads.push(spread?),
            }
        }
        let classes: Vec<&[u32]> = sources.iter().map(|source| &source.states[..]).collect();
        let scales = match classes.len() {
            1 => vec![Wide::ONE],
            _ => self.scales(&classes, &spreads, root)?,
        };
        Ok(scales.into_iter().zip(spreads).collect())
    }

    /// The [`spread`](Self::spread) of a class, once the links back to it are too weak to change it.
    fn in_the_limit(&self, class: &[u32]) -> Result<Spread, Stop> {
        let mut before = self.spread(class, Some(LINKS[0]))?;
        for &exponent in &LINKS[1..] {
            let spread = self.spread(class, Some(exponent))?;
            let ratio =
                |at: usize| (spread[at].1 / before[at].1 * before[0].1 / spread[0].1).to_f64();
            if (0..spread.len()).all(|at| (ratio(at) - 1.0).abs() < 1e-9) {
                return Ok(spread);
            }
            before = spread;
        }
        Err(Stop::Stalled(
            "the visible weights span too many orders of magnitude to be found".into(),
        ))
    }

    /// The left vector of a `class` and all that it leads to, by ascending place. A link of
    /// 10^`exponent` from each other state back to the class makes that part irreducible.
    fn spread(&self, class: &[u32], exponent: Option<i16>) -> Result<Spread, Stop> {
        let (moves, visible) = (self.within.pattern(), self.table.visible());
        let mut places: Vec<u32> =
            (0..moves.rows() as u32 * u32::from(exponent.is_none())).collect();
        let (mut seen, mut pending) = (
            std::collections::HashSet::new(),
            class[..exponent.iter().len()].to_vec(),
        );
        while let Some(place) = pending.pop() {
            pending.extend(
                moves
                    .row(place as usize)
                    .iter()
                    .filter(|&&next| seen.insert(next)),
            );
        }
        places.extend(seen);
        places.sort_unstable();
        if let [only] = places[..] {
            return Ok(vec![(only, Wide::ONE)]);
        }
        let local = |place: u32| places.partition_point(|&other| other < place) as u32;
        let mut transposed = Vec::new();
        for (&place, from) in places.iter().zip(0..) {
            let state = visible[place as usize] as usize;
            let row = self
                .table
                .known()
                .pattern()
                .row(state)
                .iter()
                .zip(self.table.written_row(state));
            transposed.extend(row.filter_map(|(to, value)| {
                Some(((local(visible.binary_search(to).ok()? as u32), from), value))
            }));
            if let Some(exponent) = exponent.filter(|_| class.binary_search(&place).is_err()) {
                transposed.push(((local(class[0]), from), Number::decimal(1, exponent)));
            }
        }
        transposed.sort_by_key(|entry| entry.0);
        let (ends, values): (Vec<_>, Vec<_>) = transposed.into_iter().unzip();
        let pattern = Pattern::from_pairs(places.len(), places.len(), ends);
        let vector = perron_vector(Arc::new(pattern), values, self.control)?;
        Ok(places.into_iter().zip(vector).collect())
    }

    /// The scale of each class's vector, from the weights and exits that are known in it. The total
    /// π(I), which is the `root`, settles one more.
    fn scales(
        &self,
        classes: &[&[u32]],
        spreads: &[Spread],
        root: f64,
    ) -> Result<Vec<Wide>, Violation> {
        let table = self.table;
        let mut given = vec![0.0; table.states()];
        let exits = table
            .hidden()
            .iter()
            .flat_map(|&from| table.known().row(from as usize));
        let weights = table
            .weights()
            .iter()
            .map(|(state, weight)| (*state as usize, weight.to_f64()));
        exits
            .chain(weights)
            .for_each(|(state, value)| given[state] = value);
        let given: Vec<f64> = pick(&given, table.visible()).collect();
        let scale = |(class, spread): (&&[u32], &Spread)| {
            let known = spread.iter().filter(|(place, _)| {
                given[*place as usize] > 0.0 && class.binary_search(place).is_ok()
            });
            let mass = compensated_sum(known.clone().map(|entry| given[entry.0 as usize]));
            (mass > 0.0).then(|| Wide::from(mass) / known.map(|entry| entry.1).sum())
        };
        let scales: Vec<_> = classes.iter().zip(spreads).map(scale).collect();
        let mass = |class: usize| spreads[class].iter().map(|entry| entry.1).sum::<Wide>();
        let taken: Wide = (0..scales.len())
            .filter_map(|class| Some(scales[class]? * mass(class)))
            .sum();
        let free: Vec<usize> = (0..scales.len())
            .filter(|&class| scales[class].is_none())
            .collect();
        let states = || {
            self.list(
                &free
                    .iter()
                    .map(|&class| classes[class][0])
                    .collect::<Vec<_>>(),
            )
        };
        let rest = match (&free[..], taken.to_f64()) {
            ([], _) => Wide::ZERO,
            (&[class], taken) if taken < root => Wide::from(root - taken) / mass(class),
            ([_], taken) => {
                return Err(Violation::NoWeightLeft {
                    state: states(),
                    taken,
                    root,
                });
            }
            _ => {
                return Err(Violation::Undetermined {
                    classes: scales.len(),
                    states: states(),
                    root,
                });
            }
        };
        Ok(scales
            .into_iter()
            .map(|scale| scale.unwrap_or(rest))
            .collect())
    }

    /// Some visible states in words, given their places among the visible ones.
    fn list(&self, places: &[u32]) -> String {
        let states: Vec<u32> = pick(self.table.visible(), places).collect();
        self.table.labels().list(&states)
    }
}
