//! Groups of nodes on which the error that sweeps leave is nearly constant.
//!
//! Where the walk mixes fast, as on an expander, a whole region is one group. Elsewhere nodes are
//! paired twice along heavy flows (Notay 2010).

use super::level::Level;
use super::rows::Rows;
use crate::NONE;
use crate::components::{Components, UnionFind};
use crate::pattern::group_by_key;

/// A link is strong beside another if it carries this share of the other's flow.
const STRONG: f64 = 0.25;
/// Sweeps that show where the walk mixes fast.
const PROBE_SWEEPS: usize = 10;
/// What is left there of differences that began near 1. Diffusion on a mesh leaves about the
/// reciprocal of the sweeps to a small power, and so far more.
const SETTLED: f32 = 1e-3;
/// Smaller settled regions are left to the pairing.
const LEAST_REGION: u32 = 16;

pub(super) fn aggregate(level: &Level) -> Components {
    let (mut groups, mut is_final) = mixed_regions(&level.rows);
    if is_final.iter().all(|&is_final| is_final) {
        return groups;
    }
    let flows = Flows::new(level, |node| !is_final[groups.of[node] as usize]);
    let mut holds = Vec::new();
    for _ in 0..2 {
        let merged = pair(&flows, &groups, &is_final, &mut holds);
        let (mut next_final, mut next_holds) = (vec![false; merged.count], vec![0.0; merged.count]);
        for (group, &into) in merged.of.iter().enumerate() {
            next_final[into as usize] |= is_final[group];
            next_holds[into as usize] = holds[group].max(next_holds[into as usize]);
        }
        groups
            .of
            .iter_mut()
            .for_each(|group| *group = merged.of[*group as usize]);
        (groups.count, is_final, holds) = (merged.count, next_final, next_holds);
    }
    groups
}

/// The regions in which sweeps flatten any vector at once (after Livne and Brandt 2012), with every
/// other node on its own, and which groups are such regions. Leaks are ignored, as they come and go.
fn mixed_regions(rows: &Rows) -> (Components, Vec<bool>) {
    let n = rows.nodes();
    // Three lanes of noise, and a ramp to tell apart large regions, whose noise averages out.
    let start = |node: usize| {
        let bits = (node as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bits = (bits ^ (bits >> 31)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let noise = |shift: u32| f32::from((bits >> shift) as u16) / 32768.0;
        [noise(16), noise(32), noise(48), node as f32 / n as f32]
    };
    let mut x: Vec<[f32; 4]> = (0..n).map(start).collect();
    let mut chances = Vec::with_capacity(rows.rates.len());
    for node in 0..n {
        let rates = rows.rates[rows.range(node)].iter();
        let stay = rates.clone().sum::<f64>().max(f64::MIN_POSITIVE).recip();
        chances.extend(rates.map(|rate| (rate * stay) as f32));
    }
    let row = |node: usize| {
        let cols = rows.cols()[rows.range(node)].iter();
        cols.zip(&chances[rows.range(node)])
            .map(|(&to, &chance)| (to as usize, chance))
    };
    let mut relax = |node: usize| {
        x[node] = row(node).fold([0.0; 4], |sum: [f32; 4], (to, chance)| {
            let other = x[to];
            std::array::from_fn(|lane| sum[lane] + chance * other[lane])
        });
    };
    for _ in 0..PROBE_SWEEPS / 2 {
        (0..n).for_each(&mut relax);
        (0..n).rev().for_each(&mut relax);
    }
    let is_settled = |node: usize| {
        let apart = |to: usize| {
            (0..4)
                .map(|lane| (x[node][lane] - x[to][lane]).abs())
                .sum::<f32>()
        };
        row(node)
            .map(|(to, chance)| chance * apart(to))
            .sum::<f32>()
            < 4.0 * SETTLED
    };
    let is_settled: Vec<bool> = (0..n).map(is_settled).collect();
    let mut regions = UnionFind::new(n);
    for node in (0..n).filter(|&node| is_settled[node]) {
        let least = STRONG as f32 * row(node).fold(0.0, |most, (_, chance)| chance.max(most));
        for (to, chance) in row(node) {
            if chance > least && is_settled[to] {
                regions.join(node as u32, to as u32);
            }
        }
    }
    let mut regions = regions.into_components();
    let mut sizes = vec![0; regions.count];
    regions
        .of
        .iter()
        .for_each(|&region| sizes[region as usize] += 1);
    let (mut numbers, mut is_region) = (vec![NONE; regions.count], Vec::new());
    for group in &mut regions.of {
        let (number, is_large) = (
            &mut numbers[*group as usize],
            sizes[*group as usize] >= LEAST_REGION,
        );
        if *number == NONE || !is_large {
            *number = is_region.len() as u32;
            is_region.push(is_large);
        }
        *group = *number;
    }
    regions.count = is_region.len();
    (regions, is_region)
}

/// The flows of the weights, in both directions.
struct Flows<'a> {
    level: &'a Level,
    starts: Vec<u32>,
    inward: Vec<(u32, f64)>,
}

impl<'a> Flows<'a> {
    /// Only the nodes that are `wanted` learn of their inward flows.
    fn new(level: &'a Level, wanted: impl Fn(usize) -> bool + Copy) -> Self {
        let flows = (0..level.nodes()).flat_map(|from| {
            let row = level.rows.row(from).filter(move |&(to, _)| wanted(to));
            row.map(move |(to, rate)| (to as u32, (from as u32, level.weights[from] * rate)))
        });
        let (starts, inward) = group_by_key(level.nodes(), flows);
        Self {
            level,
            starts,
            inward,
        }
    }

    #[inline]
    fn at(&self, node: usize) -> impl Iterator<Item = (usize, f64)> {
        let weight = self.level.weights[node];
        let outward = self
            .level
            .rows
            .row(node)
            .map(move |(to, rate)| (to, weight * rate));
        let inward = &self.inward[self.starts[node] as usize..self.starts[node + 1] as usize];
        outward.chain(inward.iter().map(|&(from, flow)| (from as usize, flow)))
    }
}

/// Pairs each group with the free neighbour to which it has the heaviest link. One that finds none
/// joins its heaviest neighbour's pair.
///
/// `holds` has the heaviest link of any node in each group, and is filled in on the first pass.
/// Groups that both hold together far more strongly than they are linked stay apart: the walk
/// crosses between them too rarely for sweeps.
fn pair(flows: &Flows, groups: &Components, is_final: &[bool], holds: &mut Vec<f64>) -> Components {
    let is_first = holds.is_empty();
    holds.resize(groups.count, 0.0);
    let members = groups.members();
    let (mut into, mut count) = (vec![NONE; groups.count], 0);
    let (mut links, mut neighbours) = (vec![0.0; groups.count], Vec::new());
    let (mut joiners, mut unlinked) = (Vec::new(), NONE);
    for group in 0..groups.count {
        if is_final[group] {
            into[group] = count;
            count += 1;
        }
        if is_final[group] || (into[group] != NONE && !is_first) {
            continue;
        }
        for &node in members.row(group) {
            flows.at(node as usize).for_each(|(other, flow)| {
                let other = groups.of[other] as usize;
                links[other] += flow;
                neighbours.push(other);
            });
        }
        links[group] = 0.0;
        let (mut heaviest, mut free) = ((0.0, group), (0.0, group));
        let is_unlinked = neighbours.is_empty();
        for other in neighbours.drain(..) {
            let link = std::mem::take(&mut links[other]);
            if link > heaviest.0 {
                heaviest = (link, other);
            }
            let is_free = (into[other] == NONE) & !is_final[other];
            if is_free & (link > free.0) & (link >= STRONG * holds[group].min(holds[other])) {
                free = (link, other);
            }
        }
        if is_first {
            holds[group] = heaviest.0;
        }
        if into[group] != NONE {
            continue;
        }
        if is_unlinked && unlinked != NONE {
            into[group] = unlinked;
        } else if free.1 != group && free.0 >= STRONG * heaviest.0 {
            (into[group], into[free.1]) = (count, count);
            count += 1;
        } else if heaviest.1 != group
            && heaviest.0 >= STRONG * holds[group]
            && (into[heaviest.1] != NONE || is_final[heaviest.1])
        {
            joiners.push((group, heaviest.1));
        } else {
            if is_unlinked {
                unlinked = count;
            }
            into[group] = count;
            count += 1;
        }
    }
    for (group, host) in joiners {
        if into[group] == NONE {
            into[group] = into[host];
        }
    }
    Components {
        count: count as usize,
        of: into,
    }
}
