//! The options that messages name, which each interface spells its own way.

use maxchain_model::Setting;

pub(crate) const ADJACENCY: Setting = Setting::Adjacency;
pub(crate) const CHAIN: Setting = Setting::Chain;
pub(crate) const COLUMNS: Setting = Setting::Columns;
pub(crate) const COUNTS: Setting = Setting::Counts;
pub(crate) const GRAPH: Setting = Setting::Graph;
pub(crate) const HEADER: Setting = Setting::Header(true);
pub(crate) const NO_HEADER: Setting = Setting::Header(false);
