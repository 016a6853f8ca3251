use std::io::Write;

use maxchain_formats::{Error, GraphOptions, read_graph, read_labyrinth};
use maxchain_model::{Graph, Labyrinth};

use crate::{Folder, assert_refused};

const MOVES: &str = "from,to\na,b\nb,c\nc,a\nc,b\n";
const WEIGHTS: &str = "a,3\nb,4\nc,5\n";
const BANNER: &str = "%%MatrixMarket matrix";
pub const PLAIN: GraphOptions = GraphOptions {
    adjacency: false,
    header: None,
    columns: None,
    prior: false,
    undirected: false,
    stay: false,
};
pub const PRIOR: GraphOptions = GraphOptions {
    adjacency: false,
    header: None,
    columns: None,
    prior: true,
    undirected: false,
    stay: false,
};
pub const ADJACENCY: GraphOptions = GraphOptions {
    adjacency: true,
    header: None,
    columns: None,
    prior: false,
    undirected: false,
    stay: false,
};

pub fn graph(content: impl AsRef<[u8]>, options: GraphOptions) -> Result<Graph, Error> {
    read_graph(&Folder::new().file("g", content), &options)
}

pub fn labyrinth(moves: &str, weights: &str) -> Result<Labyrinth, Error> {
    let folder = Folder::new();
    read_labyrinth(
        &folder.file("g", moves),
        Some(&folder.file("w", weights)),
        &PLAIN,
    )
}

/// The moves in words, such as "a>b b>a".
pub fn moves(content: impl AsRef<[u8]>, options: GraphOptions) -> String {
    let graph = graph(content, options).unwrap();
    let label = |state: u32| graph.labels().get(state as usize);
    let words = graph
        .moves()
        .pairs()
        .map(|(from, to)| format!("{}>{}", label(from), label(to)));
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn edge_lists_in_many_forms() {
    for form in [
        MOVES,
        "# moves\n\na\tb\nb\tc\nc\ta\nc\tb\na\tb\n",
        "\u{feff}Source;Target\r\na;b\r\nb;c\r\nc;a\r\nc;b\r\n;\r\n",
        "a b\rb   c\r  c a # back\rc\tb",
        "Cave survey, May\n\nFROM NODE , To_node \n\"a\" , \"b\"\nb,\" c \"\nc,a\nc,b\n",
        "sep=;\nnote;to;from\nx, y;b;a\n;c;b\n;a;c\n;b;c\n",
        ",from,to\n0,a,b\n1,b,c\n2,c,a\n3,c,b\n",
        "#,from,to\n0,a,b\n1,b,c\n2,c,a\n3,c,b\n",
        "from,to,weight\n,,kg\na,b,1\nb,c,1\nc,a,1\nc,b,1\nTotal,,4\n",
        "a b {}\nb c {'weight': 2}\nc a {}\nc b {}\n",
        "a b 0,5\nb c 1,5\nc a 2,5\nc b 0,1\na c 0,0\n",
        "von,nach,Menge\na,b,1\nb,c,2\nc,a,3\nc,b,4\n",
        "von,nach,trips\na,b,1\nb,c,2\nc,a,3\nc,b,4\nb,b,0\n",
        "```csv\n,,a,b\n,,b,c\n,,c,a\n,,c,b\n```\n",
        "a,\tb\nb,\tc\nc,\ta\nc,\tb\n",
    ] {
        assert_eq!(moves(form, PLAIN), "a>b b>c c>a c>b", "{form}");
    }
}

#[test]
fn packed_and_utf16_files() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(MOVES.as_bytes()).unwrap();
    let packed = packer.finish().unwrap();
    let wide = "\u{feff}".encode_utf16().chain(MOVES.encode_utf16());
    let wide: Vec<u8> = wide.flat_map(u16::to_le_bytes).collect();
    for content in [&packed, &wide] {
        assert_eq!(moves(content, PLAIN), moves(MOVES, PLAIN));
    }
    assert_refused(graph(&packed[..packed.len() - 9], PLAIN), "gzip");
    assert_refused(
        graph(b"a,b\r\nb,caf\xe9\r\n", PLAIN),
        "line 2: there is a byte that is not UTF-8",
    );
    assert!(
        read_graph(&Folder::new().path("absent"), &PLAIN)
            .unwrap_err()
            .is_io()
    );
}

#[test]
fn labels_that_look_like_something_else() {
    assert_eq!(
        moves("start,end\nend,start\n", PLAIN),
        "start>end end>start"
    );
    assert_eq!(moves("#1,#2\n#2,#1\n# old,row\n", PLAIN), "#1>#2 #2>#1");
    assert_eq!(moves("é,e\u{301}\n", PLAIN), "é>é");
    assert_eq!(
        moves("Room 1,Room 2\nRoom 2,Room 1\n", PLAIN),
        "Room 1>Room 2 Room 2>Room 1"
    );
    assert_eq!(moves("1 2\n2 1\n", PLAIN), "1>2 2>1");
}

#[test]
fn ambiguous_edge_lists_are_refused() {
    for (form, words) in [
        ("0,1,1,0\n1,0,1,1\n1,1,0,1\n0,1,1,0\n", "--adjacency"),
        ("1,1\n1,0\n", "--adjacency"),
        (",a,b\na,0,1\nb,1,0\n", "--adjacency"),
        ("state,a,b\na,0,1\nb,1,0\n", "--adjacency"),
        ("0,1,2\n0.5,0.5,0\n0,0,1\n1,0,0\n", "--adjacency"),
        ("von,nach\na,b\nb,a\n", "--header"),
        ("from,to\na,b\nb,\n", "line 3: column 2 is empty"),
        ("a b\nb New York\n", "line 2: this row has 3 cells"),
        (
            "1 2 3\n2 1\n3 1\n4 1\n5 1\n",
            "line 2: this row has 2 cells",
        ),
        ("from,to\na,\"b\nb,a\n", "line 2: a quote is never closed"),
        ("from,to\na,b # main road\n", "comment"),
        ("a;b\nb,a\na,a\n", "line 1: this row has one cell"),
        ("from,to\n", "no rows"),
        ("\n# nothing\n", "empty"),
    ] {
        assert_refused(graph(form, PLAIN), words);
    }
    let told = |header| GraphOptions {
        header: Some(header),
        ..PLAIN
    };
    assert_eq!(moves("von,nach\na,a\n", told(true)), "a>a");
    assert_eq!(moves("from,to\na,a\n", told(false)), "from>to a>a");
}

#[test]
fn a_prior_adds_up_and_is_never_negative() {
    let prior = graph(
        "to;from;id;weight\nb;a;7;1.250,5\nb;a;8;1/2\na;b;9;40 %\n",
        PRIOR,
    )
    .unwrap();
    assert_eq!(**prior.prior().unwrap(), [1251.0, 0.4]);
    assert_refused(
        graph("a,b,2\na,b,-1\nb,a,1\nb,b,1\n", PRIOR),
        "line 2: \"-1\" is negative",
    );
    assert_refused(graph(MOVES, PRIOR), "line 2: the move has no value");
}

#[test]
fn weights_in_many_forms() {
    let clean = labyrinth(MOVES, WEIGHTS).unwrap();
    for form in [
        "State;Weight\r\na;0,3\r\nb;0,4\r\nc;0,5\r\n",
        "Visits in 2024\n\nplace,n\na,30%\nb,0.4\nc,1/2\nTotal,1.2\n",
        "n,place\n3,a\n4,b\n5,c\n",
        ",place,n\n0,a,3\n1,b,4\n2,c,5\n",
        ",0\na,3\nb,4\nc,5\n",
        "state,area,weight\na,9,3\nb,9,4\nc,9,5\n",
        "a\t1 500\nb\t2 000\nc\t2 500\n",
        "a,\"1,500.0\"\nb,\"2,000\"\nc,2500\n",
    ] {
        let read = labyrinth(MOVES, form).unwrap();
        assert_eq!(read.graph(), clean.graph(), "{form}");
        let exact =
            |labyrinth: &Labyrinth, state| labyrinth.weights().exact().sum(state..state + 1);
        for state in 0..3 {
            assert_eq!(
                exact(&read, state) * 12,
                exact(&clean, state) * read.weights().total(),
                "{form}"
            );
        }
    }
}

#[test]
fn states_take_the_order_of_the_weights() {
    let read = labyrinth("1,2\n2,2\n2,1\n2,1\n", "vehicles,node\n1,2\n3,1\n0,7\n").unwrap();
    assert_eq!(read.labels().iter().collect::<Vec<_>>(), ["2", "1", "7"]);
    assert_eq!(
        read.graph().moves().pairs().collect::<Vec<_>>(),
        [(0, 0), (0, 1), (1, 0)]
    );
    assert_eq!(read.weights().shares(), [0.25, 0.75, 0.0]);
}

#[test]
fn bad_weights_are_refused() {
    for (form, words) in [
        ("a,3\nb,4\n", "line 3: the state \"c\" has no weight"),
        ("3\n4\n5\n", "label,weight"),
        ("a,3\nb,4\nc,5\nb,9\n", "line 4: \"b\" has a second weight"),
        ("a,3\nb,-4\nc,5\n", "line 2: bad weight"),
        ("a,NaN\nb,4\nc,5\n", "line 1: the weight of \"a\""),
        ("a,0,3\nb,0,4\nc,0,5\n", "several columns"),
        ("a;1.250\nb;900\nc;5\n", "ambiguous"),
        ("a,\"1,250\"\nb,900\nc,5\n", "ambiguous"),
        ("a,0\nb,0\nc,0\n", "every weight is 0"),
    ] {
        assert_refused(labyrinth(MOVES, form), words);
    }
}

#[test]
fn a_matrix_takes_weights_in_order_or_by_number() {
    let matrix = format!("{BANNER} coordinate pattern symmetric\n2 2 1\n2 1\n");
    let vector = format!("{BANNER} array real general\n2 1\n0.1\n0.3\n");
    for form in [
        "1\n3\n",
        "weight\n\"0,1\"\n\"0,3\"\n",
        "1 3",
        "2,3\n1,1\n",
        &vector,
    ] {
        assert_eq!(
            labyrinth(&matrix, form).unwrap().weights().shares(),
            [0.25, 0.75],
            "{form}"
        );
    }
    assert_refused(labyrinth(&matrix, "0,1\n1,2\n"), "numbered from 1");
    assert_refused(labyrinth(&matrix, "1\n2\n3\n"), "3 weights for 2 states");
}

#[test]
fn matrix_market_in_every_storage() {
    for (form, expected) in [
        (
            "coordinate pattern symmetric\n%\n2 2 2\n1 1\n2 1\n",
            "1>1 1>2 2>1",
        ),
        (
            "COORDINATE Integer general\r2 2 2\r1 2 7\r\r2 1 -7",
            "1>2 2>1",
        ),
        (
            "coordinate real general\r\n2 2 3\r\n1 1 0.0\r\n1 2 1e-400\r\n2 1 1\r\n",
            "1>2 2>1",
        ),
        ("array real general\n2 2\n0\n0\n1\n1\n", "1>2 2>2"),
        ("array real symmetric\n2 2\n0\n1\n1\n", "1>2 2>1 2>2"),
        ("array real skew-symmetric\n3 3\n0\n1\n0\n", "1>3 3>1"),
    ] {
        assert_eq!(moves(format!("{BANNER} {form}"), PLAIN), expected, "{form}");
    }
}

#[test]
fn bad_matrix_market_is_refused() {
    for (form, words) in [
        (
            "pattern general\n2 2 2\n1 2\n3 1\n",
            "line 4: expected a row from 1 to 2",
        ),
        ("pattern general\n2 2 1\n0 1\n", "line 3"),
        ("pattern general\n2 2 1\n1 2 0\n", "the end of the line"),
        (
            "pattern general\n2 2 900000000\n1 2\n",
            "promises 900000000 entries",
        ),
        ("pattern general\n2 2 1\n1 2\n2 1\n", "the file has 2"),
        (
            "pattern general\n900000000000 900000000000 1\n1 1\n",
            "limit",
        ),
        ("pattern general\n90000000 90000000 1\n1 1\n", "far more"),
        ("pattern general\n2 3 1\n1 1\n", "square"),
        ("real general\n2 2 1\n1 1 nan\n", "not a number"),
        ("real general\n2 2 1\n1 1\n", "expected a value"),
        ("complex general\n2 2 1\n1 1 0 1\n", "\"complex\""),
    ] {
        assert_refused(graph(format!("{BANNER} coordinate {form}"), PLAIN), words);
    }
    let twice = format!("{BANNER} coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n");
    assert_refused(graph(twice, PRIOR), "both sides");
}

#[test]
fn adjacency_tables_with_and_without_labels() {
    for (form, expected) in [
        ("0,1\n1,1\n", "1>2 2>1 2>2"),
        ("0,1\n0.0,1.0\n1.0,1.0\n", "0>1 1>0 1>1"),
        (",1,0\n0,1,0\n1,1,1\n", "0>1 1>0 1>1"),
        ("node,1,2\n1,0,1\n2,1,1\n", "1>2 2>1 2>2"),
        ("  1 2\n1 0 1\n2 1 1\n", "1>2 2>1 2>2"),
        ("a,b\n0,1\n1,1\n", "a>b b>a b>b"),
        ("a,0,1\nb,1,1\n", "a>b b>a b>b"),
        ("1\n", "1>1"),
    ] {
        assert_eq!(moves(form, ADJACENCY), expected, "{form}");
    }
    assert_refused(graph("0,1,1\n1,0,1\n", ADJACENCY), "square");
    assert_refused(graph("0,1,1\n1,,1\n1,1,0\n", ADJACENCY), "line 2");
}
