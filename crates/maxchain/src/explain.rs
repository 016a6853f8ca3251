//! Why there is no completion, in words. They are saved with the answer, so they name no option.

use maxchain_feasibility::{Obstruction, Side};
use maxchain_model::words::{figure, listed, percent};
use maxchain_model::{Graph, Labels, Transport};
use maxchain_numerics::components::UnionFind;
use maxchain_numerics::{compensated_sum, pick};

use crate::{Attainable, Change, Culprit, Fact};

/// How many separate clashes a message spells out.
const SHOWN: usize = 3;

pub(crate) fn obstruction(found: &Obstruction, transport: &Transport, labels: &Labels) -> String {
    let Some((half, share, other)) = heavy_half(found, transport) else {
        return found.explain(transport, labels);
    };
    let digits = (share / (share - other)).log10().ceil().clamp(1.0, 13.0) as usize + 2;
    format!(
        "The graph is two-colourable: every move goes from one half of the states to the other, so both halves need the same share of the visits.\n\
         The half with {:?} ({half} states) has {}, and the other half {}.\n\
         It would help to even out the halves, or to allow a move inside the heavier one.",
        labels.get(found.states[0] as usize),
        percent(share, digits),
        percent(other, digits),
    )
}

/// If the set is most of the heavier half of a two-colourable part: that half's size and share, and
/// the other half's share.
fn heavy_half(found: &Obstruction, transport: &Transport) -> Option<(usize, f64, f64)> {
    let is_neighbour = |state: &u32| found.neighbours.binary_search(state).is_ok();
    if found.states.len() < 2
        || found.neighbours.is_empty()
        || found.states.iter().any(is_neighbour)
    {
        return None;
    }
    // Node 2·s is the state s in one colour, and 2·s + 1 in the other.
    let (moves, shares) = (transport.moves(), transport.supply().shares());
    let mut colours = UnionFind::new(2 * moves.rows());
    for (from, to) in moves.pairs() {
        colours.join(2 * from, 2 * to + 1);
        colours.join(2 * from + 1, 2 * to);
    }
    let own = colours.find(2 * found.states[0]);
    let mut coloured = |parity: u32| -> Vec<u32> {
        (0..moves.rows() as u32)
            .filter(|state| colours.find(2 * state + parity) == own)
            .collect()
    };
    let (half, other) = (coloured(0), coloured(1));
    let [share, rest] = [&half, &other].map(|states| compensated_sum(pick(shares, states)));
    let is_inside = found
        .states
        .iter()
        .all(|state| half.binary_search(state).is_ok());
    (is_inside && 2 * found.states.len() > half.len() && share > rest * (1.0 + 1e-12)).then_some((
        half.len(),
        share,
        rest,
    ))
}

/// An obstruction between departures and arrivals.
pub(crate) fn margins(found: &Obstruction, transport: &Transport, graph: &Graph) -> String {
    let sentence = |piece: &Obstruction| {
        let (rows, columns) = (graph.labels(), graph.destinations());
        let (own, other, [these, verb, those]) = match piece.side {
            Side::Overloaded => (rows, columns, ["departures from", "go to", "arrivals"]),
            Side::Starved => (columns, rows, ["arrivals at", "come from", "departures"]),
        };
        let digits = (piece.weight / piece.deficit)
            .log10()
            .ceil()
            .clamp(1.0, 13.0) as usize
            + 2;
        let [share, room] =
            [piece.weight, piece.neighbour_weight].map(|share| percent(share, digits));
        let limit = match &piece.neighbours[..] {
            [] => format!("have nowhere to {verb}"),
            some => format!(
                "can only {verb} {}, with {room} of the {those}",
                other.list(some)
            ),
        };
        format!(
            "The {these} {} are {share} of the total, but {limit}.",
            own.list(&piece.states)
        )
    };
    let pieces = found.pieces(transport);
    pieces
        .iter()
        .take(SHOWN)
        .map(sentence)
        .collect::<Vec<_>>()
        .join("\n")
}

pub(crate) fn conflict(
    culprits: &[Culprit],
    attainable: Option<&Attainable>,
    others: &[Vec<Culprit>],
) -> String {
    if culprits.is_empty() {
        return "No path returns to its start, among the states and moves that may be used, so no stationary chain lives here.".into();
    }
    let mut lines = Vec::from_iter(attainable.map(|extreme| {
        let (way, beyond) = if extreme.is_least {
            ("least", " or more")
        } else {
            ("greatest", " or less")
        };
        let beyond = if extreme.is_bound { beyond } else { "" };
        format!(
            "The {way} possible mean of {} is {}{beyond}.",
            extreme.cost,
            figure(extreme.value)
        )
    }));
    lines.push(format!(
        "No chain meets all of these facts; it would take {}.",
        changes(culprits)
    ));
    lines.extend(
        others
            .iter()
            .take(SHOWN - 1)
            .map(|clash| format!("It would also take {}.", changes(clash))),
    );
    if let Some(more @ 1..) = others.len().checked_sub(SHOWN - 1) {
        lines.push(format!("Clashes like these that are not shown: {more}."));
    }
    lines.join("\n")
}

/// Any one of the changes that the culprits call for.
fn changes(culprits: &[Culprit]) -> String {
    let mut kinds = Vec::new();
    for kind in culprits
        .iter()
        .map(|culprit| (culprit.fact, culprit.should_be))
    {
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    let phrase = |&(fact, change): &(Fact, Change)| {
        let pick = |lower, higher| {
            if change == Change::Lower {
                lower
            } else {
                higher
            }
        };
        let words = match fact {
            Fact::Weight => pick("less weight on", "more weight on"),
            Fact::Count => pick("a lower count at", "a higher count at"),
            Fact::Departures => pick("fewer departures from", "more departures from"),
            Fact::Arrivals => pick("fewer arrivals at", "more arrivals at"),
            Fact::KnownEntry => "another value for the known entry",
            Fact::Bound => "a looser bound on",
            Fact::Floor => "a lower floor under",
            Fact::Mean => "a looser limit on the mean of",
            Fact::Reversible => return "doing without detailed balance".into(),
        };
        let named: Vec<_> = culprits
            .iter()
            .filter(|one| (one.fact, one.should_be) == (fact, change))
            .collect();
        let name = |culprit: &&Culprit| {
            let labels: Vec<_> = culprit
                .of
                .iter()
                .map(|label| format!("{label:?}"))
                .collect();
            labels.join(" → ")
        };
        format!("{words} {}", listed(named.iter().map(name)))
    };
    kinds.iter().map(phrase).collect::<Vec<_>>().join(", or ")
}
