//! Where the user's entries stand among those that are solved for.

use maxchain_model::Chain;

use super::Presolved;

impl Presolved {
    /// The entry that one of the user's moves has in the constraints, or in the transport problem if
    /// there are none. `None` if the hypotheses or its row fix its value, or if a hub
    /// stands for it.
    pub fn entry_of(&self, from: u32, to: u32) -> Option<u32> {
        let entry = self
            .moves
            .find(self.frame.place(from)?, self.frame.place(to)?)?;
        Some(
            self.entries
                .as_ref()
                .map_or(entry as u32, |entries| entries[entry]),
        )
    }

    /// One of the user's entries, over its value among those that are solved for.
    pub fn scale(&self) -> f64 {
        self.frame.scale()
    }

    /// What `chain` says of P on each move of the constraints, and 1 on those out of added states.
    pub fn shares_of(&self, chain: &Chain) -> Vec<f64> {
        let moves = self.constraints.as_ref().map_or(0, |all| all.moves.len());
        let share = |entry| match self.move_of(entry) {
            Some((from, to)) => chain.get(from as usize, to as usize) / self.scale(),
            None => 1.0,
        };
        (0..moves as u32).map(share).collect()
    }
}
