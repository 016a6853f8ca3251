//! The `ranges` command.

use crate::{Desk, GRAPH, NO_STAYS, TRIANGLE};

/// Asserts the least and greatest value of some moves in `R.csv`.
fn has_ranges(desk: &Desk, known: &[(&str, f64, f64)]) {
    let text = desk.read("R.csv");
    assert!(text.starts_with("from,to,probability,least,greatest\n"));
    for &(ends, least, greatest) in known {
        let row = text
            .lines()
            .find_map(|line| line.strip_prefix(ends)?.strip_prefix(','));
        let row: Vec<f64> = row
            .unwrap()
            .split(',')
            .map(|cell| cell.parse().unwrap())
            .collect();
        let miss = (row[1] - least).abs().max((row[2] - greatest).abs());
        assert!(
            miss < 1e-9 && row[1] <= row[0] && row[0] <= row[2],
            "{ends}: {row:?}"
        );
    }
}

#[test]
fn the_hidden_moves_of_the_cave_vary_and_its_exits_do_not() {
    let desk = Desk::cave(NO_STAYS);
    let run = desk.run("ranges t.csv -o R.csv --plot r.svg --json", 0);
    run.has("/entries", 12.0, 0.0).has("/determined", 6.0, 0.0);
    has_ranges(
        &desk,
        &[
            ("x,y", 0.0, 4.0 / 15.0),
            ("z,x", 0.08, 0.24),
            ("x,a", 0.2, 0.2),
        ],
    );
    assert!(desk.read("r.svg").contains("x → y"));
    desk.run("ranges t.csv --assume h1 -o R.csv", 0);
    has_ranges(&desk, &[("x,y", 0.0, 0.4), ("x,b", 0.4, 0.4)]);
    desk.run("ranges t.csv --assume none -o R.csv", 0);
    has_ranges(&desk, &[("x,y", 0.0, 1.0), ("x,b", 0.0, 1.0)]);
}

#[test]
fn each_kind_of_fact_narrows_a_range() {
    let desk = Desk::graph("aa ab ba bb", "4 1")
        .with("k.csv", "a,0.8\n")
        .with("l.csv", "from,to,count\na,a,30\nb,a,10\n")
        .with("c.csv", "from,to,cost\na,b,1\n");
    for (facts, least, greatest) in [
        ("--stationary w.csv", 0.0, 0.25),
        ("--known-weights k.csv", 0.0, 0.25),
        ("--stationary w.csv --soft 5", 0.0, 1.0),
        ("--stationary w.csv --floor 0.1", 0.1, 0.225),
        (
            "--stationary w.csv --costs c.csv --mean cost<=0.1",
            0.0,
            0.125,
        ),
        ("--link-counts l.csv", 0.25, 0.25),
    ] {
        desk.run(
            &format!("ranges --graph g.csv {facts} --move a,b -o R.csv"),
            0,
        );
        has_ranges(&desk, &[("a,b", least, greatest)]);
        assert_eq!(desk.read("R.csv").lines().count(), 2);
    }
}

#[test]
fn detailed_balance_leaves_a_triangle_no_choice() {
    let desk = Desk::graph(TRIANGLE, "3 4 5");
    desk.run(&format!("ranges {GRAPH} -o R.csv"), 0);
    has_ranges(&desk, &[("a,b", 0.0, 2.0 / 3.0)]);
    desk.run(&format!("ranges {GRAPH} --reversible -o R.csv"), 0);
    has_ranges(&desk, &[("a,b", 1.0 / 3.0, 1.0 / 3.0)]);
}

#[test]
fn a_bad_move_or_a_conflict_writes_nothing() {
    let desk = Desk::graph(TRIANGLE, "6 2 2");
    let ranges = |more: &str, exit| desk.run(&format!("ranges {GRAPH} -o R.csv {more}"), exit);
    ranges("--move a,q", 2).says("no state \"q\"");
    ranges("--move a,a", 2).says("not allowed");
    ranges("--move a", 2).says("FROM,TO");
    ranges("", 3).says("R.csv was not written");
    assert_eq!(desk.files(), ["g.csv", "w.csv"]);
}
