//! Exact elimination that is stable however widely the flows range, after Grassmann, Taksar and
//! Heyman (1985).
//!
//! With φ = −x on rows and y on columns, node k's equation is
//! Σ_v W(k,v)(φ_v − φ_k) = Σ_v F(k,v) − b(k), where W is the flow on a link, F the antisymmetric
//! amount wanted on it and b what is wanted at the node. Eliminating k joins each two of its
//! neighbours by a link that carries its share of both W and F. No pivot is ever a difference, and
//! what heavy nodes want of each other stays on their own links.

use super::{REGULARISATION, RightHandSide};
use crate::elimination::{Elimination, Rule};
use crate::{Control, Pattern, RowFlow, Stop};

pub(super) struct Direct {
    plan: Elimination,
    /// The slot of each move.
    slots: Vec<u32>,
    entries: Vec<Conduit>,
}

/// W and F of one link; divided by the pivot once its earlier end is finished.
#[derive(Clone, Copy, Default)]
struct Conduit {
    weight: f64,
    amount: f64,
}

struct Nodes {
    pivots: Vec<f64>,
    rhs: Vec<f64>,
    /// Each node's link to a potential of zero.
    regularisation: Vec<f64>,
}

impl Rule for Nodes {
    type Entry = Conduit;
    type Factor = Conduit;

    #[inline]
    fn factor(&mut self, pivot: usize, node: usize, link: Conduit) -> Conduit {
        self.rhs[node] += link.weight * self.rhs[pivot];
        self.regularisation[node] += link.weight * self.regularisation[pivot];
        Conduit {
            weight: link.weight * self.pivots[pivot],
            amount: link.amount * self.pivots[pivot],
        }
    }

    #[inline]
    fn update(target: &mut Conduit, factor: Conduit, onward: Conduit) {
        target.weight += factor.weight * onward.weight;
        target.amount += factor.weight * onward.amount - factor.amount * onward.weight;
    }

    #[inline]
    fn finish(&mut self, node: usize, links: &mut [Conduit]) {
        let pivot = self.regularisation[node] + links.iter().map(|link| link.weight).sum::<f64>();
        let inverse = if pivot.is_normal() {
            pivot.recip()
        } else {
            0.0
        };
        links.iter_mut().for_each(|link| {
            *link = Conduit {
                weight: link.weight * inverse,
                amount: link.amount * inverse,
            }
        });
        self.pivots[node] = pivot;
    }
}

impl Direct {
    /// In the given order of nodes, or by minimum degree. `None` if a solve would pass `most_work`.
    pub fn new(pattern: &Pattern, order: Option<Vec<u32>>, most_work: f64) -> Option<Self> {
        let (rows, nodes) = (pattern.rows(), pattern.rows() + pattern.cols());
        let mut starts = pattern.starts().to_vec();
        starts.resize(nodes + 1, pattern.len() as u32);
        let graph = Pattern::from_rows(
            nodes,
            starts,
            pattern
                .indices()
                .iter()
                .map(|col| rows as u32 + col)
                .collect(),
        )?;
        let plan = match order {
            Some(order) => Elimination::in_order(&graph, order, most_work),
            None => Elimination::plan(&graph, most_work),
        }?;
        log::debug!("elimination takes {:.1e} updates", plan.work());
        let slots = graph
            .pairs()
            .map(|(row, col)| plan.slot(row as usize, col as usize).0 as u32)
            .collect();
        Some(Self {
            entries: vec![Conduit::default(); plan.later().len()],
            plan,
            slots,
        })
    }

    pub fn solve(
        &mut self,
        flow: RowFlow,
        rhs: RightHandSide,
        control: &Control,
    ) -> Result<Vec<f64>, Stop> {
        let (rows, position) = (flow.pattern.rows(), self.plan.position());
        self.entries.fill(Conduit::default());
        for row in 0..rows {
            for ((_, amount), &slot) in flow.row(row).zip(&self.slots[flow.pattern.range(row)]) {
                self.entries[slot as usize].weight = amount;
            }
        }
        let mut nodes = Nodes {
            pivots: vec![0.0; position.len()],
            rhs: vec![0.0; position.len()],
            regularisation: vec![0.0; position.len()],
        };
        match rhs {
            RightHandSide::Columns(changes) => {
                for ((&place, &change), inflow) in
                    position[rows..].iter().zip(changes).zip(flow.column_sums())
                {
                    (
                        nodes.rhs[place as usize],
                        nodes.regularisation[place as usize],
                    ) = (change, REGULARISATION * inflow);
                }
            }
            RightHandSide::Links(links, amounts) => {
                for (link, &amount) in links.iter().zip(amounts) {
                    let row_is_earlier =
                        position[link.row()] < position[link.node.max(link.parent) as usize];
                    self.entries[self.slots[link.entry as usize] as usize].amount =
                        if row_is_earlier { amount } else { -amount };
                }
            }
        }
        self.plan.run(&mut nodes, &mut self.entries, control)?;

        // Without regularisation the last node of each part has no pivot, and stays at 0.
        let (later, mut potential) = (self.plan.later(), nodes.rhs);
        for (node, &pivot) in nodes.pivots.iter().enumerate().rev() {
            let links = later.row(node).iter().zip(&self.entries[later.range(node)]);
            let pulled: f64 = links
                .map(|(&other, link)| link.weight * potential[other as usize] - link.amount)
                .sum();
            potential[node] = if pivot.is_normal() {
                pulled + potential[node] / pivot
            } else {
                0.0
            };
        }
        Ok(position[rows..]
            .iter()
            .map(|&place| potential[place as usize])
            .collect())
    }
}
