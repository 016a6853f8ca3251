use maxchain_formats::{Error, read_partial_chain, read_path, write_table};
use maxchain_model::{Labels, PartialChain};

use crate::{Folder, assert_refused};

const CLEAN: &str = ",lake,b,x\nlake,0.5,0.25,0.25\nb,0,0.1,0.9\nx,?,?,?\n";

fn as_text(chain: &PartialChain) -> String {
    let mut text = Vec::new();
    write_table(&mut text, chain.labels(), chain, b',').unwrap();
    String::from_utf8(text).unwrap()
}

fn read(content: &str) -> Result<PartialChain, Error> {
    Ok(read_partial_chain(&Folder::new().file("t", content), None)?.chain)
}

#[test]
fn tables_in_many_forms() {
    for form in [
        CLEAN,
        "Cave survey,,,\n,,,\n,lake,b,x\nlake,50%,25%,25%\nb,0,10%,90%\nx,NA,NaN,n/a\n",
        "Exported by;me\nYear;2024\nfrom/to;X;B;Lake;\nlake;0,25;1/4;0,5;\nb;0,9;0,1;0;\nx;?;?;?;\n",
        "     lake b   x\nlake 0.5 .25 .25\nb    0   .1  .9\nx    ?   ?   ?\n",
        "lake\tb\tx\n0.5\t0.25\t0.25\n0\t0.1\t0.9\n?\t?\t?\n",
        "lake,0.5,0.25,0.25\nb,0,0.1,0.9\nx,?,?,?\n",
        "state,lake,b,x\n,1/day,1/day,1/day\nlake,0.5,0.25,0.25\nb,0,0.1,0.9\nx,?,?,?\n",
        "x,b,lake,\n0.25,0.25,0.5,lake\n0.9,0.1,0,b\n?,?,?,x\n",
        ",lake,b,x,Total,note\nlake,0.5,0.25,0.25,1,deep\nb,0,0.1,0.9,1,\nx,?,?,?,,\n",
        ",lake,b,x\nlake,0.5,0.25,0.25\nb,0,0.1,0.9\nx,?,?,?\nTotal,0.5,0.35,1.15\n",
        ",,to,,\n,,lake,b,x\n,lake,0.5,0.25,0.25\n,b,0,0.1,0.9\n,x,?,?,?\n",
    ] {
        assert_eq!(as_text(&read(form).expect(form)), CLEAN, "{form}");
    }
}

#[test]
fn bad_tables_are_refused() {
    for (old, new, words) in [
        (
            "0.5,0.25",
            "0.5,",
            "line 2: row \"lake\", column \"b\": the cell is empty",
        ),
        ("0.1,", "0.3,", "line 3: the known entries of row \"b\""),
        ("0.1,", "-0.1,", "negative"),
        ("0.1,", "0,1,", "line 3"),
        ("0.1,", "#DIV/0!,", "not a number"),
        ("\nb,", "\nc,", "the column \"b\" has no row"),
        (
            "\nb,",
            "\nlake,",
            "line 3: the state \"lake\" has a second row",
        ),
        ("x,?,?,?\n", "", "the column \"x\" has no row"),
        (CLEAN, "from,to\na,b\nb,a\n", "--graph"),
    ] {
        assert_refused(read(&CLEAN.replace(old, new)), words);
    }
}

#[test]
fn known_weights_cover_some_states() {
    let folder = Folder::new();
    let table = folder.file("t", CLEAN);
    let read = |weights| read_partial_chain(&table, Some(&folder.file("w", weights)));
    let file = read("state,weight\nb,25%\nx,?\n").unwrap();
    assert_eq!(
        file.chain.weights(),
        [(1, maxchain_formats::parse_number("1/4").unwrap())]
    );
    assert_eq!(file.files, [table.clone(), folder.path("w")]);
    assert_refused(
        read("lace,0.1\nb,0.25\n"),
        "line 1: \"lace\" is not a state",
    );
}

const PROBLEM: &str = r#"{"version": 1, "visible": ["lake", "b"], "hidden": ["x"],
"P_II": [[0.5, "1/4"], [0, "10%"]],
"P_IE": {"entries": [["lake", "x", 0.25], ["b", "x", 0.9]]}}"#;

#[test]
fn blocks_are_inline_or_in_files() {
    assert_eq!(as_text(&read(PROBLEM).unwrap()), CLEAN);
    let folder = Folder::new();
    let files = [
        ("p.json", r#"{"version": 1, "visible": ["lake", "b"], "hidden": ["x"], "P_II": "ii.csv", "P_IE": "ie.mtx", "L": [[true]], "pi_I": [null, 0.1]}"#),
        ("ii.csv", "from,to,p\nb,b,0.1\nlake,b,1/4\nlake,lake,0.5\n"),
        ("ie.mtx", "%%MatrixMarket matrix array real general\n2 1\n0.25\n0.9\n"),
    ]
    .map(|(name, content)| folder.file(name, content));
    let file = read_partial_chain(&files[0], None).unwrap();
    assert_eq!(as_text(&file.chain), CLEAN);
    assert_eq!(
        (file.chain.weights().len(), &file.files[..]),
        (1, &files[..])
    );
}

#[test]
fn bad_problems_are_refused() {
    for (old, new, words) in [
        ("\"version\": 1", "\"version\": 2, \"new\": 0", "version 1"),
        (
            "\"P_II\"",
            "\"l\": 0, \"P_II\"",
            "line 2: unknown field `l`",
        ),
        (
            "[0, ",
            "[",
            "line 2: expected 2 entries in each row of P_II",
        ),
        (
            "[\"b\", \"x\"",
            "[\"x\", \"x\"",
            "line 3: \"x\" is not the label of a row of P_IE",
        ),
        ("0.9", "null", "line 3: expected a number"),
        ("0.9", "NaN", "line 3: expected value: JSON has no NaN"),
        ("[\"x\"]", "1e12", "limit"),
    ] {
        assert_refused(read(&PROBLEM.replace(old, new)), words);
    }
    let empty = r#"{"version": 1, "visible": 0, "hidden": 90000000, "P_II": [], "P_IE": []}"#;
    assert_refused(read(empty), "far more");
}

#[test]
fn paths_in_many_forms() {
    let labels = Labels::named(["Room 1", "#2", "3"]).unwrap();
    let read = |content| read_path(&Folder::new().file("p", content), &labels);
    for form in [
        "Room 1\n?\n#2\n3\n",
        "# seen\r\nstate\r\n\"Room 1\"\r\nNA\r\n#2\r\n3",
        "time,state\n1,Room 1\n2,?\n3,#2\n4,3\n",
        "Room 1, ?, #2, 3\n",
    ] {
        assert_eq!(
            read(form).unwrap(),
            [Some(0), None, Some(1), Some(2)],
            "{form}"
        );
    }
    assert_refused(read("3\n3\n4\n3\n"), "line 3: \"4\" is neither");
    assert_refused(read("3,3\n3,?\n"), "2 paths");
}
