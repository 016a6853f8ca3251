//! The formats in which road networks and benchmark graphs are published: DIMACS and TNTP.
//!
//! Their numbers are lengths, costs and capacities, so a 0 there is still a move.

use foldhash::HashMap;
use maxchain_model::{Labels, limits};

use crate::columns::Columns;
use crate::error::shown;
use crate::graph::MatrixFile;
use crate::matrix_market::{Entries, Entry, MOST_EMPTY_ROWS};
use crate::number::Value;
use crate::settings::COLUMNS;
use crate::source::{Source, line_end};
use crate::{Error, Result};

/// Reads DIMACS or TNTP, refuses a graph format that is not read, and returns `None` for a table.
pub(crate) fn read<V: Value>(
    source: &Source,
    columns: Option<&Columns>,
) -> Result<Option<MatrixFile<V>>> {
    let text = source.text()?;
    let file = Published {
        source,
        text,
        columns,
    };
    let lines = || file.lines().map(|line| line.1);
    let first = lines().next().unwrap_or("");
    let problem = lines().find(|line| line.split_ascii_whitespace().next() != Some("c"));
    if problem.is_some_and(is_problem_line) {
        return file.dimacs().map(Some);
    }
    let mut metadata = lines().take_while(|line| line.starts_with(['<', '~']));
    if metadata.any(|line| line.starts_with("<END OF METADATA>")) {
        return file.tntp().map(Some);
    }
    // NetworkX stamps its adjacency lists with the time.
    let is_stamped = first.starts_with('#')
        && lines()
            .nth(1)
            .is_some_and(|line| line.starts_with("# GMT "));
    let name = match first.to_lowercase() {
        _ if is_stamped => "an adjacency list",
        line if line.starts_with("<?xml") || line.starts_with("<graphml") => "XML",
        line if line.starts_with("*vertices") || line.starts_with("*network") => "Pajek's format",
        line if line == "graph [" || line.starts_with("creator \"") => "GML",
        line if line.starts_with("{\"") || line == "{" => "JSON",
        line if line.contains("graph") && line.ends_with('{') => "Graphviz's format",
        _ => return Ok(None),
    };
    let cause = format!(
        "this is {name}; save the graph as an edge list (in NetworkX, with write_edgelist)"
    );
    Err(Error::input(source.path, 1, cause))
}

/// Whether `line` is like `p sp 5 6`.
fn is_problem_line(line: &str) -> bool {
    let words: Vec<_> = line.split_ascii_whitespace().take(5).collect();
    matches!(
        words[..],
        [
            "p",
            "sp" | "edge" | "edges" | "col" | "max" | "min" | "asn",
            _,
            _
        ]
    )
}

struct Published<'a> {
    source: &'a Source<'a>,
    text: &'a str,
    columns: Option<&'a Columns>,
}

/// The places of a move's ends among its fields, and of its value if one is picked.
type Places = ([usize; 2], Option<usize>);

impl<'a> Published<'a> {
    /// The lines that are not empty, with their numbers.
    fn lines(&self) -> impl Iterator<Item = (usize, &'a str)> + use<'a, '_> {
        let (mut rest, mut line) = (self.text, 0);
        let lines = std::iter::from_fn(move || {
            let (text, after) =
                (!rest.is_empty()).then(|| rest.split_at(line_end(rest.as_bytes(), 0)))?;
            rest = after.strip_prefix("\r\n").or(after.get(1..)).unwrap_or("");
            line += 1;
            Some((self.source.line(line), text.trim_ascii()))
        });
        lines.filter(|line| !line.1.is_empty())
    }

    fn error(&self, line: impl Into<Option<usize>>, cause: impl ToString) -> Error {
        Error::input(self.source.path, line, cause)
    }

    fn places<V: Value>(&self, names: &[&str], line: usize) -> Result<Places> {
        let picked = self
            .columns
            .map_or(Ok(vec![0, 1]), |columns| columns.find(names));
        match picked.map_err(|cause| self.error(line, cause))?[..] {
            [from, to, value] => Ok(([from, to], Some(value))),
            [from, to] if !V::KEEPS_VALUE => Ok(([from, to], None)),
            _ => {
                let cause = format!(
                    "a length or a cost is seldom a prior; name the column that is, with {COLUMNS} FROM,TO,VALUE"
                );
                Err(self.error(line, cause))
            }
        }
    }

    /// The move in `fields`, between nodes numbered up to `most`.
    #[inline]
    fn link<V: Value>(
        &self,
        line: usize,
        fields: &[&str],
        (ends, value): Places,
        most: u32,
        one: &V,
    ) -> Result<Entry<V>> {
        let field = |at: usize| fields.get(at).copied().unwrap_or("");
        let node = |at| {
            let node = field(at)
                .parse()
                .ok()
                .filter(|node| (1..=most).contains(node));
            let cause = || {
                format!(
                    "expected a node from 1 to {most}, but found {}",
                    shown(field(at))
                )
            };
            node.ok_or_else(|| self.error(line, cause()))
        };
        let value = match value.map(|at| (V::parse(field(at)), field(at))) {
            None => one.clone(),
            Some((Ok(value), _)) if !value.is_negative() => value,
            Some((Ok(_), text)) => {
                return Err(self.error(line, format!("{} is negative", shown(text))));
            }
            Some((Err(cause), _)) => return Err(self.error(line, cause)),
        };
        Ok((node(ends[0])?, node(ends[1])?, value))
    }

    fn wrong_count(&self, line: usize, promised: usize, found: usize) -> Error {
        self.error(
            line,
            format!("the header promises {promised} links, but the file has {found}"),
        )
    }

    /// `a` lines are moves and `e` lines are moves both ways, between nodes numbered from 1.
    fn dimacs<V: Value>(&self) -> Result<MatrixFile<V>> {
        let mut lines = self.lines().filter(|line| !line.1.starts_with('c'));
        let (top, problem) = lines.next().unwrap_or_default();
        let sizes = problem
            .split_ascii_whitespace()
            .skip(2)
            .map(|word| word.parse().ok());
        let [Some(nodes), Some(promised)] = Vec::<Option<usize>>::from_iter(sizes)[..] else {
            return Err(self.error(top, "expected the numbers of nodes and of links"));
        };
        limits::check("states", nodes, limits::STATES).map_err(|error| self.error(top, error))?;
        let places = self.places::<V>(&[""; 5], top)?;
        let (mut moves, mut fields, mut found, one) = (Vec::new(), Vec::new(), 0, V::one());
        let mut has_edges = false;
        for (line, text) in lines {
            fields.clear();
            fields.extend(text.split_ascii_whitespace());
            match fields[0] {
                "a" | "e" => found += 1,
                "n" => continue,
                tag => {
                    return Err(self.error(
                        line,
                        format!("expected a, e, n or c, but found {}", shown(tag)),
                    ));
                }
            }
            let (from, to, value) = self.link(line, &fields[1..], places, nodes as u32, &one)?;
            has_edges |= fields[0] == "e";
            if fields[0] == "e" && from != to {
                moves.push((to - 1, from - 1, value.clone()));
            }
            moves.push((from - 1, to - 1, value));
        }
        // Some authors count an edge once for each direction.
        if found != promised && !(has_edges && 2 * found == promised) {
            return Err(self.wrong_count(top, promised, found));
        } else if nodes > 2 * found + MOST_EMPTY_ROWS {
            return Err(self.error(
                top,
                format!("{nodes} nodes are far more than {found} links fill"),
            ));
        }
        Ok(file(Labels::counted(1, nodes), moves, None))
    }

    /// The states are the nodes that have a link, in the order of their numbers.
    fn tntp<V: Value>(&self) -> Result<MatrixFile<V>> {
        let (mut names, mut promised, mut places) = (Vec::new(), None, None);
        let (mut moves, mut first_lines, one) = (Vec::new(), HashMap::default(), V::one());
        for (line, text) in self.lines() {
            if let Some(count) = text.strip_prefix("<NUMBER OF LINKS>") {
                promised = count
                    .trim()
                    .parse::<usize>()
                    .ok()
                    .map(|count| (line, count));
            } else if let Some(header) = text.strip_prefix('~') {
                let separator = if header.contains('\t') { '\t' } else { ' ' };
                names = header.split(separator).map(str::trim).collect();
                names.retain(|name| !matches!(*name, "" | ";" | ":"));
            } else if !text.starts_with('<') {
                let fields = text
                    .split([' ', '\t', ';', ':'])
                    .filter(|field| !field.is_empty());
                let fields: Vec<_> = fields.collect();
                let places = match places {
                    Some(places) => places,
                    None => {
                        names.resize(names.len().max(fields.len()), "");
                        *places.insert(self.places::<V>(&names, line)?)
                    }
                };
                let link = self.link(line, &fields, places, u32::MAX, &one)?;
                for node in [link.0, link.1] {
                    first_lines.entry(node).or_insert(line);
                }
                moves.push(link);
            }
        }
        if let Some((line, count)) = promised.filter(|promised| promised.1 != moves.len()) {
            return Err(self.wrong_count(line, count, moves.len()));
        }
        let mut nodes = Vec::from_iter(first_lines.keys().copied());
        nodes.sort_unstable();
        let state = |node| nodes.partition_point(|&other| other < node) as u32;
        for link in &mut moves {
            (link.0, link.1) = (state(link.0), state(link.1));
        }
        let labels = Labels::named(nodes.iter().map(u32::to_string)).expect("the nodes differ");
        Ok(file(
            labels,
            moves,
            Some(nodes.iter().map(|node| first_lines[node]).collect()),
        ))
    }
}

fn file<V: Value>(
    labels: Labels,
    mut moves: Vec<Entry<V>>,
    first_lines: Option<Vec<usize>>,
) -> MatrixFile<V> {
    moves.retain(|entry| !entry.2.is_zero());
    let (rows, cols, pieces) = (labels.len(), labels.len(), vec![moves]);
    MatrixFile {
        labels,
        entries: Entries { rows, cols, pieces },
        first_lines,
    }
}
