//! Chooses the softness.
use crate::prepared::Prepared;
use crate::{Answer, Error};
pub(crate) fn solve(open: Prepared, settings: maxchain_maxent::Settings) -> Result<Answer, Error> {
    open.solve(settings)
}
