//! A scaling problem on some rows, columns and moves of another.

use std::borrow::Cow;
use std::sync::Arc;

use maxchain_model::{Transport, Weights};
use maxchain_numerics::{Pattern, pick};

use crate::beta::Beta;
use crate::leaves::Core;

/// The part of a problem that a solver sees.
pub(crate) struct Restriction {
    transport: Transport,
    /// `None` if nothing was removed or reordered.
    origin: Option<Origin>,
    /// What is left of `transport`, if its leaves were peeled off.
    core: Option<Core>,
}

/// Where the part's columns and moves are in the whole.
struct Origin {
    whole_cols: usize,
    cols: Vec<u32>,
    entries: Vec<u32>,
}

impl Restriction {
    /// Without the rows and columns of weight 0 and the `forced_zeros`, which must be ascending.
    pub fn live(whole: &Transport, forced_zeros: &[u32]) -> Self {
        let [supply, demand] = [whole.supply(), whole.demand()];
        if forced_zeros.is_empty() && supply.least_share() > 0.0 && demand.least_share() > 0.0 {
            return Self {
                transport: whole.clone(),
                origin: None,
                core: None,
            };
        }
        let positive = |weights: &Weights| {
            (0..weights.len() as u32)
                .filter(|&state| weights.is_positive(state as usize))
                .collect::<Vec<_>>()
        };
        let mut forced = forced_zeros.iter().peekable();
        let (free, of_free) = whole
            .moves()
            .filter(|_, _, entry| forced.next_if(|&&zero| zero as usize == entry).is_none());
        let (rows, cols) = (positive(supply), positive(demand));
        let (moves, mut entries) = free.select(&rows, &cols);
        entries
            .iter_mut()
            .for_each(|entry| *entry = of_free[*entry as usize]);
        Self::assemble(whole, moves, &rows, cols, entries)
    }

    /// With all the rows and columns, in the given order.
    pub fn reordered(whole: &Transport, rows: &[u32], cols: Vec<u32>) -> Self {
        let (moves, entries) = whole.moves().select(rows, &cols);
        Self::assemble(whole, moves, rows, cols, entries)
    }

    fn assemble(
        whole: &Transport,
        moves: Pattern,
        rows: &[u32],
        cols: Vec<u32>,
        entries: Vec<u32>,
    ) -> Self {
        let select = |weights: &Weights, states| {
            Weights::from_integers(weights.exact().select(states))
                .expect("every positive weight is kept")
        };
        let kernel = whole
            .kernel()
            .map(|kernel| Arc::new(pick(kernel, &entries).collect()));
        let transport = Transport::new(
            moves.into(),
            kernel,
            select(whole.supply(), rows),
            select(whole.demand(), &cols),
        );
        Self {
            transport,
            core: None,
            origin: Some(Origin {
                whole_cols: whole.demand().len(),
                cols,
                entries,
            }),
        }
    }

    /// Without its leaves too, where that pays.
    pub fn peeled(self) -> Self {
        let core = Core::of(&self.transport);
        Self { core, ..self }
    }

    pub fn is_peeled(&self) -> bool {
        self.core.is_some()
    }

    /// The problem to solve.
    pub fn transport(&self) -> &Transport {
        self.core
            .as_ref()
            .map_or(&self.transport, |core| &core.transport)
    }

    /// β of the whole, on the part's columns.
    pub fn restrict(&self, beta: Beta) -> Beta {
        let of_origin = self.origin.iter().map(|origin| &origin.cols);
        let selections = of_origin.chain(self.core.iter().map(|core| &core.cols));
        selections.fold(beta, |beta, cols| beta.select(cols))
    }

    /// β of the part, on the whole's columns.
    pub fn extend<'a>(&self, beta: &'a Beta) -> Cow<'a, Beta> {
        let unpeeled = match &self.core {
            Some(core) => Cow::Owned(core.extend(&self.transport, beta)),
            None => Cow::Borrowed(beta),
        };
        match &self.origin {
            Some(origin) => Cow::Owned(unpeeled.scatter(&origin.cols, origin.whole_cols)),
            None => unpeeled,
        }
    }

    /// The rows of the `whole` under the part's β: 0 on removed moves, uniform at weight 0.
    pub fn whole_rows(&self, whole: &Transport, beta: &Beta) -> Vec<f64> {
        let probabilities = match &self.core {
            Some(core) => core.rows(&self.transport, beta),
            None => beta.rows(&self.transport),
        };
        let Some(origin) = &self.origin else {
            return probabilities;
        };
        let mut all = vec![0.0; whole.moves().len()];
        origin
            .entries
            .iter()
            .zip(probabilities)
            .for_each(|(&entry, p)| all[entry as usize] = p);
        for row in (0..whole.supply().len()).filter(|&row| !whole.supply().is_positive(row)) {
            let entries = whole.moves().range(row);
            all[entries.clone()].fill(1.0 / entries.len() as f64);
        }
        all
    }
}
