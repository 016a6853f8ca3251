//! What the names of a table's columns say. Files and Python's frames share these rules.

use std::fmt;
use std::str::FromStr;

use crate::error::shown;

/// Columns picked by name, or by number from 1, such as `prev,curr,n` or `1,2,4`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Columns(Vec<String>);

impl FromStr for Columns {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        Self::new(list.split(','))
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.join(","))
    }
}

impl Columns {
    /// One to three columns, each a name or a number. An error is a cause for the user.
    pub fn new(picks: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, String> {
        let picks = picks
            .into_iter()
            .map(|pick| pick.as_ref().trim().to_owned());
        let picks: Vec<_> = picks.collect();
        match (1..=3).contains(&picks.len()) && !picks.contains(&String::new()) {
            true => Ok(Self(picks)),
            false => Err("give at most three columns, by name or by number from 1".into()),
        }
    }

    pub(crate) fn picks(&self) -> &[String] {
        &self.0
    }

    /// The first `count` columns.
    pub(crate) fn first(&self, count: usize) -> Self {
        Self(self.0.iter().take(count).cloned().collect())
    }

    /// With a 0 among them, numbers are names, as pandas gives to columns.
    fn number(&self, pick: &str) -> Option<usize> {
        let are_names = self.0.iter().any(|pick| pick == "0");
        pick.parse::<usize>()
            .ok()
            .filter(|_| !are_names)?
            .checked_sub(1)
    }

    /// Whether a header is needed to find the columns.
    pub(crate) fn has_names(&self) -> bool {
        self.0.iter().any(|pick| self.number(pick).is_none())
    }

    /// The place of each column among those with these `names`. An error is a cause for the user.
    pub fn find(&self, names: &[&str]) -> Result<Vec<usize>, String> {
        let mut places = Vec::new();
        for pick in &self.0 {
            let mut found = match self.number(pick) {
                Some(place) => Vec::from_iter((place < names.len()).then_some(place)),
                None => where_named(names, |name| name == pick),
            };
            if found.is_empty() && self.number(pick).is_none() {
                found = where_named(names, |name| words(name).concat() == words(pick).concat());
            }
            let pick = shown(pick);
            match found[..] {
                [place] if !places.contains(&place) => places.push(place),
                [_] => return Err(format!("the column {pick} is picked twice")),
                [] => {
                    let all = listed(names, 0..names.len());
                    return Err(format!("there is no column {pick}: the columns are {all}"));
                }
                _ => return Err(format!("several columns are named {pick}; pick by number")),
            }
        }
        Ok(places)
    }
}

pub(crate) fn where_named(names: &[&str], is_wanted: impl Fn(&str) -> bool) -> Vec<usize> {
    (0..names.len())
        .filter(|&at| is_wanted(names[at]))
        .collect()
}

/// Some columns in words, by name or else by number.
pub(crate) fn listed(names: &[&str], places: impl IntoIterator<Item = usize>) -> String {
    let word = |at: usize| match names.get(at) {
        None | Some(&"") => (at + 1).to_string(),
        Some(name) => shown(name),
    };
    Vec::from_iter(places.into_iter().take(20).map(word)).join(", ")
}

/// The words of a column's name in lower case, without a unit in brackets.
fn words(name: &str) -> Vec<String> {
    let name = name.split(['(', '[']).next().unwrap_or(name);
    let words = name.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// Whether a column's name is among the `known`, whatever its case, punctuation, unit or number.
pub(crate) fn is_named(name: &str, known: &str) -> bool {
    let name = words(name).concat();
    (known.split(' ')).any(|known| known == name || Some(known) == name.strip_suffix('s'))
}

/// Whether a column holds the weights of states or of moves.
pub(crate) fn names_values(name: &str) -> bool {
    const WORDS: &str = "weight prior probability probabilitie prob count frequency freq flow";
    const NAMES: &str = "p w n value rate stationary pi π share proportion visit trip volume";
    is_named(name, NAMES) || words(name).last().is_some_and(|last| is_named(last, WORDS))
}

/// Whether a column holds the labels of states.
pub(crate) fn names_states(name: &str) -> bool {
    is_named(
        name,
        "state node label name id vertex zone station stateid nodeid var1",
    )
}

/// Whether a column has no name of its own, as when a program saves its row labels.
pub(crate) fn names_index(name: &str) -> bool {
    matches!(name, "" | "#") || is_named(name, "unnamed0 index rowname")
}

/// Whether a column tells moves apart, and so is never their value.
fn names_key(name: &str) -> bool {
    names_index(name) || is_named(name, "key id osmid fid edgeid linkid")
}

/// Whether a 0 in a column is known to say something else than that there is no move.
fn names_attribute(name: &str) -> bool {
    const WORDS: &str = "length distance dist cost time timestamp duration minute second hour km \
                         mile toll price year date type label name oneway reversed directed id";
    names_key(name) || words(name).iter().any(|word| is_named(word, WORDS))
}

/// The usual names of a move's two ends. An earlier pair outranks a later one.
const ENDS: [[&str; 2]; 4] = [
    ["from", "to"],
    ["source", "target"],
    [
        "from source src origin orig tail start init u current parent sender row 1 v1 var1",
        "to target tgt dst dest destination head end term v next child receiver recipient col \
         column 2 v2 var2",
    ],
    ["prev previous", "curr current next"],
];

/// Whether a column's name is among the `known` once words like "node" and "id" are taken out.
fn names_end(name: &str, known: &str) -> bool {
    const FILLERS: &str = "node state vertex name label zone station id";
    let full = words(name).concat();
    let name = (FILLERS.split(' ')).fold(full.clone(), |name, word| name.replace(word, ""));
    // "node1" is a column's name, but "1" and "state1" are states.
    let is_state = name.parse::<u8>().is_ok() && !full.starts_with(['n', 'v']);
    !is_state && known.split(' ').any(|known| known == name)
}

/// Whether these names are so usual for a move's ends that they are a header even beside states of
/// the same names.
pub(crate) fn are_foremost_ends(from: &str, to: &str) -> bool {
    (ENDS[..2].iter()).any(|pair| is_named(from, pair[0]) && is_named(to, pair[1]))
}

/// The columns that `names` give as the two ends of a move, if any. An error is a cause for the user.
pub fn named_ends(names: &[&str]) -> Result<Option<[usize; 2]>, String> {
    let doubt = |places: Vec<usize>| {
        let places = listed(names, places);
        Err(format!("the columns {places} may be the ends of a move"))
    };
    for pair in ENDS {
        let [from, to] = pair.map(|known| {
            let exact = where_named(names, |name| {
                is_named(name, known) && names_end(name, known)
            });
            match exact.len() {
                1 if !known.contains(' ') => exact,
                _ => where_named(names, |name| names_end(name, known)),
            }
        });
        match (&from[..], &to[..]) {
            ([], _) | (_, []) => {}
            (&[from], &[to]) => return Ok(Some([from, to])),
            _ => return doubt([from, to].concat()),
        }
    }
    // Names like "channel_from" and "channel_to" could also be the dates of a row, further right.
    let without = |name: &str, word: &str| {
        let mut words = words(name);
        words.remove(words.iter().position(|other| other == word)?);
        Some(words)
    };
    let first = names.iter().take_while(|name| names_key(name)).count();
    for [from_word, to_word] in [ENDS[0], ENDS[1]] {
        for from in 0..names.len() {
            let Some(rest) = without(names[from], from_word) else {
                continue;
            };
            match where_named(names, |name| without(name, to_word).as_ref() == Some(&rest))[..] {
                [to] if (from.min(to), from.max(to)) == (first, first + 1) => {
                    return Ok(Some([from, to]));
                }
                [to] if from != to => return doubt(vec![from, to]),
                _ => break,
            }
        }
    }
    Ok(None)
}

/// Where an edge list keeps the values of its moves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values {
    /// The column of values, in which 0 is no move.
    pub column: Option<usize>,
    /// Columns that could as well be that one. A row is ambiguous if they disagree on whether it is
    /// a move.
    pub rivals: Vec<usize>,
}

impl Values {
    /// Chooses among the columns with these `names`, other than the `ends`. If the values are
    /// `needed`, and not only their zeros, there must be just one choice.
    ///
    /// An error is a cause for the user.
    pub fn choose(
        names: &[&str],
        ends: [usize; 2],
        has_numbers: impl Fn(usize) -> bool,
        needed: bool,
    ) -> Result<Self, String> {
        let others = |is_wanted: &dyn Fn(&str) -> bool| {
            let mut places = where_named(names, is_wanted);
            places.retain(|place| !ends.contains(place));
            places
        };
        let mut named = others(&|name| is_named(name, "weight prior"));
        if named.is_empty() {
            named = others(&|name| is_named(name, "probability"));
        }
        if named.is_empty() {
            named = others(&names_values);
        }
        if named.len() > 1 {
            named.retain(|&place| has_numbers(place));
        }
        let has_header = names.iter().any(|name| !name.is_empty());
        let third = ends[0].max(ends[1]) + 1;
        if named.is_empty() && needed {
            named = others(&|name| !(has_header && names_key(name)));
            named.retain(|&place| has_numbers(place));
        } else if named.is_empty() && third < names.len() && has_numbers(third) {
            if has_header || names.len() > 3 {
                let is_rival = !has_header || !names_attribute(names[third]);
                let (column, rivals) = (None, Vec::from_iter(is_rival.then_some(third)));
                return Ok(Self { column, rivals });
            }
            named.push(third);
        }
        if needed && named.len() > 1 {
            let places = listed(names, named);
            return Err(format!("the columns {places} may hold the moves' values"));
        }
        Ok(Self {
            column: named.first().copied(),
            rivals: named.into_iter().skip(1).collect(),
        })
    }
}
