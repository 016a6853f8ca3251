//! Bad input and bad usage.

use crate::{Desk, GRAPH, NO_STAYS, TRIANGLE};

#[test]
fn options_that_make_no_sense_are_named() {
    let desk = Desk::graph(TRIANGLE, "3 4 5").with("t.csv", &Desk::cave(NO_STAYS).read("t.csv"));
    for (arguments, words) in [
        ("solve", "--graph"),
        ("solve --graph g.csv", "--parry"),
        ("solve t.csv --graph g.csv", "--graph"),
        ("solve t.csv --stay", "--stay"),
        ("solve t.csv --tolerance -1", "--tolerance"),
        ("solve t.csv --time-limit nan", "--time-limit"),
        ("solve t.csv --threads 0", "--threads"),
        ("solve t.csv --plot p.png", ".svg"),
        ("solve --graph g.csv --parry --stationary w.csv", "--parry"),
        ("solve --graph g.csv --parry --soft 10", "--soft"),
        ("solve --graph g.csv --parry --method alpha-beta", "--parry"),
        ("solve --graph g.csv --stationary w.csv --soft 0", "above 0"),
        (
            "solve --graph g.csv --stationary w.csv --assume h1",
            "--assume",
        ),
        (
            "solve --graph g.csv --stationary w.csv --known-weights w.csv",
            "--known-weights",
        ),
        ("feasible t.csv -o P.mtx", ".json"),
        (
            "feasible t.csv --method flow --backend microlp",
            "--backend",
        ),
        ("system --graph g.csv --parry -o out", "--parry"),
        ("verify t.csv --result g.csv", "g.csv"),
    ] {
        assert_eq!(desk.run(arguments, 2).says(words).stdout, "");
    }
    assert_eq!(desk.files(), ["g.csv", "t.csv", "w.csv"]);
}

#[test]
fn a_bad_file_is_blamed_by_name_and_line() {
    Desk::graph(TRIANGLE, "3 -4 5")
        .run(&format!("solve {GRAPH}"), 2)
        .says("w.csv, line 2");
    Desk::new().run("solve missing.csv", 1).says("missing.csv");
}

#[cfg(target_os = "linux")]
#[test]
fn a_size_that_does_not_fit_is_refused_under_a_memory_limit() {
    let banner = "%%MatrixMarket matrix coordinate pattern general";
    let ring: String = (0..4000)
        .map(|state| format!("{} {}\n", state + 1, (state + 1) % 4000 + 1))
        .collect();
    let desk = Desk::new()
        .with(
            "huge.mtx",
            &format!("{banner}\n900000000000 900000000000 1\n1 1\n"),
        )
        .with(
            "hollow.mtx",
            &format!("{banner}\n90000000 90000000 900000000\n1 1\n"),
        )
        .with("ring.mtx", &format!("{banner}\n4000 4000 4000\n{ring}"));
    for (arguments, words) in [
        ("solve --graph huge.mtx", "huge.mtx"),
        ("solve --graph hollow.mtx", "hollow.mtx"),
        ("system -o out --graph ring.mtx", "memory"),
    ] {
        let script =
            format!("ulimit -v 300000; exec \"$0\" {arguments} --stationary uniform --threads 1");
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_maxchain")])
            .current_dir(desk.0.path());
        let run = crate::Run::from(shell.output().unwrap());
        assert_eq!(run.says(words).exit, 2, "{arguments}");
    }
}
