//! The library's facts and options, as messages spell them here.

use maxchain::Setting;

pub fn option(setting: Setting) -> String {
    match setting {
        Setting::Graph => "--graph",
        Setting::Adjacency => "--adjacency",
        Setting::Chain => "--chain",
        Setting::Header(true) => "--header yes",
        Setting::Header(false) => "--header no",
        Setting::Columns => "--columns",
        Setting::Undirected => "--undirected",
        Setting::Stay => "--stay",
        Setting::Prior => "--prior",
        Setting::Assume(assume) => return format!("--assume {}", assume.name()),
        Setting::Stationary => "--stationary",
        Setting::KnownWeights => "--known-weights",
        Setting::Parry => "--parry",
        Setting::Counts => "--counts",
        Setting::LinkCounts => "--link-counts",
        Setting::Departures => "--departures",
        Setting::Arrivals => "--arrivals",
        Setting::Soft => "--soft",
        Setting::SoftAuto => "--soft auto",
        Setting::Bounds => "--bounds",
        Setting::Floor => "--floor",
        Setting::Costs => "--costs",
        Setting::Mean => "--mean",
        Setting::Reversible => "--reversible",
        Setting::Method(name) | Setting::Test(name) => return format!("--method {name}"),
        Setting::Backend => "--backend",
        Setting::Tolerance => "--tolerance",
        Setting::TimeLimit => "--time-limit",
        Setting::MaxIterations => "--max-iterations",
        Setting::Threads => "--threads",
        Setting::Complete => "--complete",
    }
    .into()
}
