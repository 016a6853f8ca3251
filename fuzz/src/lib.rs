//! What the fuzz targets share. `docs/formats.md` says how to run them.

use std::path::PathBuf;
use std::sync::LazyLock;

use maxchain_formats::{GraphOptions, facts, read_chain, read_labyrinth, write_edge_list};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

/// Writes a scratch file.
pub fn file(name: &str, content: &[u8]) -> PathBuf {
    let path = FOLDER.path().join(name);
    std::fs::write(&path, content).unwrap();
    path
}

/// Cuts the input at its first `^` into a main file and, if there is more, a second one.
pub fn two_files(name: &str, data: &[u8]) -> (PathBuf, Option<PathBuf>) {
    let mut parts = data.splitn(2, |&byte| byte == b'^');
    let first = file(name, parts.next().unwrap_or_default());
    (first, parts.next().map(|rest| file("second", rest)))
}

/// Reads a graph and its weights, with the options that the bits of `choice` select.
pub fn labyrinth((graph, weights): &(PathBuf, Option<PathBuf>), choice: u8) {
    let bit = |index: u8| choice >> index & 1 == 1;
    let options = GraphOptions {
        adjacency: bit(0),
        prior: bit(1),
        header: bit(2).then_some(bit(3)),
        columns: bit(5).then(|| ["2,1", "a,b,c"][usize::from(bit(6))].parse().unwrap()),
        undirected: bit(4),
        stay: bit(4),
    };
    match bit(7) {
        true => drop(facts::read_rectangle(graph, &options)),
        false => drop(read_labyrinth(graph, weights.as_deref(), &options)),
    }
}

/// Reads a chain. One that is accepted must survive being written and read again.
pub fn chain(path: &std::path::Path) {
    let Some(chain) = read_chain(path).ok().filter(|chain| chain.states() < 100) else {
        return;
    };
    let mut text = Vec::new();
    write_edge_list(&mut text, chain.labels(), &chain, b',').unwrap();
    let again = read_chain(&file("again", &text)).unwrap();
    assert_eq!(again.labels(), chain.labels());
    assert_eq!(again.to_dense().unwrap(), chain.to_dense().unwrap());
}
