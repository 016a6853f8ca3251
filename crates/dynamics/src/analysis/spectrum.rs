//! The measures of mixing that need dense algebra.

use maxchain_model::Chain;
use maxchain_numerics::{Sparse, Stop, balance, compensated_sum};
use nalgebra::{Complex, DMatrix, DVector, Schur};

use super::AnalysisOptions;
use crate::LEAST_WEIGHT;
use crate::classes::Structure;

pub(super) struct Dense<'a> {
    pub chain: &'a Chain,
    pub structure: &'a Structure,
    pub options: &'a AnalysisOptions,
}

impl Dense<'_> {
    /// The spectrum is that of the classes' own blocks, so the limit applies to each class.
    pub fn gap(&self, period: Option<usize>, is_reversible: bool) -> Result<f64, Stop> {
        if period != Some(1) || self.structure.recurrent().count() > 1 {
            return Ok(0.0);
        }
        let classes = &self.structure.classes;
        self.options
            .admit(classes.iter().map(|class| class.0.len()).max().unwrap_or(0))?;
        let mut second = 0f64;
        for (states, class) in classes {
            self.options.control.check()?;
            let block = self.block(states);
            let mut values = match &class.stationary {
                Some(_) if is_reversible => {
                    let symmetric =
                        block.zip_map(&block.transpose(), |out, back| out.sqrt() * back.sqrt());
                    symmetric
                        .symmetric_eigenvalues()
                        .iter()
                        .map(|&value| value.into())
                        .collect()
                }
                // Scaling by √π brings the block nearer to normal, and its eigenvalues into focus.
                Some(law) => {
                    let root = |place: usize| law[place].max(LEAST_WEIGHT).sqrt();
                    eigenvalues(
                        block.map_with_location(|from, to, value| value * root(from) / root(to)),
                    )?
                }
                None => eigenvalues(block)?,
            };
            values.sort_by(|a, b| b.re.total_cmp(&a.re));
            let others = values.iter().skip(class.stationary.is_some().into());
            second = others
                .map(|value| value.re.hypot(value.im))
                .fold(second, f64::max);
        }
        Ok((1.0 - second).max(0.0))
    }

    /// With the heaviest state as ground and G the inverse of I − P on the rest, the constant is
    /// trace G − πᵗ·G·1. G is found without a subtraction, so slow chains keep their digits.
    pub fn kemeny(&self) -> Result<f64, Stop> {
        let mut recurrent = self.structure.recurrent();
        let (Some((states, law)), None) = (recurrent.next(), recurrent.next()) else {
            return Err(Stop::Stalled(
                "it is infinite, since the chain has several recurrent classes".into(),
            ));
        };
        self.options.admit(states.len())?;
        let control = &self.options.control;
        let mut rest: Vec<u32> = (0..states.len() as u32).collect();
        let ground = rest.remove(DVector::from_column_slice(law).imax()) as usize;
        let block = self.block(states);
        let leaks: Vec<f64> = rest
            .iter()
            .map(|&from| block[(from as usize, ground)])
            .collect();
        let rates = Sparse::from(&block).select(&rest, &rest);
        let own_times = balance::own_time_until_leak(&rates, &leaks, control)?;
        let times = balance::cost_until_leak(&rates, &leaks, &vec![1.0; rest.len()], control)?;
        let terms = (0..rest.len())
            .map(|place| own_times[place] - law[rest[place] as usize] * times[place]);
        let constant = compensated_sum(terms);
        let too_large = || Stop::TooLarge("it is beyond the range of f64".into());
        constant
            .is_finite()
            .then_some(constant)
            .ok_or_else(too_large)
    }

    fn block(&self, states: &[u32]) -> DMatrix<f64> {
        let entry =
            |from: usize, to: usize| self.chain.get(states[from] as usize, states[to] as usize);
        DMatrix::from_fn(states.len(), states.len(), entry)
    }
}

fn eigenvalues(mut matrix: DMatrix<f64>) -> Result<Vec<Complex<f64>>, Stop> {
    let n = matrix.nrows();
    // The QR method can cycle on a matrix near a permutation, or stall on eigenvalues at 0. A
    // reflection breaks the first, and a shift avoids the second.
    for attempt in 1..=4 {
        let shifted = &matrix + DMatrix::identity(n, n) * 2.0;
        if let Some(schur) = Schur::try_new(
            shifted,
            f64::EPSILON * f64::from(attempt * attempt),
            30 * n + 100,
        ) {
            return Ok(schur
                .complex_eigenvalues()
                .iter()
                .map(|value| value - 2.0)
                .collect());
        }
        let axis = DVector::from_fn(n, |row, _| {
            ((row + 1).pow(2) as f64 * f64::from(attempt)).sin()
        })
        .normalize();
        let mirror = DMatrix::identity(n, n) - &axis * axis.transpose() * 2.0;
        matrix = &mirror * matrix * &mirror;
    }
    Err(Stop::Stalled("the eigenvalues did not converge".into()))
}
