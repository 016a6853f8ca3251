use std::io;

use maxchain_formats::{
    Staged, read_chain, read_path, write_edge_list, write_matrix_market, write_path, write_table,
};
use maxchain_model::{Chain, Labels};
use maxchain_numerics::Sparse;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{Folder, assert_refused};

fn random_chain(labels: Labels, rng: &mut Xoshiro256PlusPlus) -> Chain {
    let states = labels.len() as u32;
    let mut entries = Vec::new();
    for from in 0..states {
        let small = rng.random::<f64>() * 10f64.powi(-rng.random_range(0..300));
        for value in [small, 1.0 - small] {
            entries.push((from, rng.random_range(0..states), value));
        }
    }
    let matrix = Sparse::from_triplets(labels.len(), labels.len(), entries);
    Chain::new(labels, matrix).unwrap()
}

fn write_file(
    path: &std::path::Path,
    write: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>,
) -> Result<(), maxchain_formats::Error> {
    Staged::new(path, write)?.commit()
}

#[test]
fn output_reads_back_to_the_same_labels_and_bits() {
    const PIECES: [&str; 36] = [
        "",
        "a",
        "A",
        "1",
        "0",
        "0.5",
        "-1",
        " ",
        "\t",
        "\n",
        "\r",
        ",",
        ";",
        "\"",
        "'",
        "#",
        "%",
        "=",
        "+",
        "@",
        "?",
        "NA",
        "from",
        "to",
        "probability",
        "Total",
        "state",
        "e\u{301}",
        "é",
        "\u{feff}",
        "{",
        "sep=",
        "```",
        " # ",
        "MatrixMarket",
        "\\",
    ];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..1000 {
        let states = rng.random_range(1..5);
        let mut name = || -> String {
            let pieces = 0..rng.random_range(1..3);
            pieces
                .map(|_| PIECES[rng.random_range(0..PIECES.len())])
                .collect()
        };
        let Ok(labels) = Labels::named((0..states).map(|_| name())) else {
            continue;
        };
        let chain = random_chain(labels.clone(), &mut rng);
        for separator in [b',', b'\t'] {
            for is_table in [true, false] {
                let write = if is_table {
                    write_table
                } else {
                    write_edge_list
                };
                let mut text = Vec::new();
                write(&mut text, &labels, &chain, separator).unwrap();
                let text = String::from_utf8(text).unwrap();
                assert_eq!(
                    read_chain(&Folder::new().file("P", &text)).expect(&text),
                    chain,
                    "{text}"
                );
            }
        }
        let steps = (0..states).map(Some).chain([None]);
        let mut text = Vec::new();
        write_path(&mut text, &labels, steps.clone()).unwrap();
        let read = read_path(&Folder::new().file("path", text), &labels).unwrap();
        assert!(
            read.iter()
                .map(|step| step.map(|state| state as usize))
                .eq(steps),
            "{labels:?}"
        );
    }
}

#[test]
fn a_large_matrix_reads_back_through_many_pieces() {
    let chain = random_chain(
        Labels::counted(1, 150_000),
        &mut Xoshiro256PlusPlus::seed_from_u64(2),
    );
    let folder = Folder::new();
    let path = folder.path("P.mtx");
    write_file(&path, |out| write_matrix_market(out, &chain)).unwrap();
    assert!(read_chain(&path).unwrap() == chain);

    let text = std::fs::read_to_string(path).unwrap();
    let line = text.lines().count() + 1;
    assert_refused(
        read_chain(&folder.file("bad.mtx", text + "1 1 x")),
        &format!("line {line}:"),
    );
}

#[test]
fn no_cell_is_a_formula() {
    let labels = Labels::named(["=1+1", "@x", "-2"]).unwrap();
    let mut text = Vec::new();
    write_table(&mut text, &labels, &Sparse::from_triplets(3, 3, []), b',').unwrap();
    assert!(text.starts_with(b",\"'=1+1\",\"'@x\",-2\n"));
}

#[test]
fn a_failed_or_abandoned_write_leaves_the_old_file_alone() {
    let folder = Folder::new();
    let path = folder.file("out", "old");
    let failure = write_file(&path, |out| {
        out.write_all(&[0; 100_000])?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert!(failure.unwrap_err().is_io());
    drop(Staged::new(&path, |out| out.write_all(b"new")).unwrap());
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_link_and_its_file_s_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    let (path, link) = (folder.file("out", "old"), folder.path("link"));
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&path, &link).unwrap();
    write_file(&link, |out| out.write_all(b"new")).unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), b"new");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_dangling_link_gets_its_file() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("out", folder.path("link")).unwrap();
    write_file(&folder.path("link"), |out| out.write_all(b"new")).unwrap();
    assert!(folder.path("link").is_symlink());
    assert_eq!(std::fs::read(folder.path("out")).unwrap(), b"new");
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_owner() {
    use std::os::unix::fs::{MetadataExt, chown};
    let folder = Folder::new();
    let path = folder.file("out", "old");
    // Only the superuser can give the file away first.
    let _ = chown(&path, Some(4321), Some(4321));
    let owner = || {
        path.metadata()
            .map(|file| (file.uid(), file.gid()))
            .unwrap()
    };
    let before = owner();
    write_file(&path, |out| out.write_all(b"new")).unwrap();
    assert_eq!(owner(), before);
}
