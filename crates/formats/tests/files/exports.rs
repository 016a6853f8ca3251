//! Graphs and weights as other programs export them.

use std::io::Write;

use maxchain_formats::GraphOptions;

use crate::assert_refused;
use crate::graphs::{ADJACENCY, PLAIN, PRIOR, graph, labyrinth, moves};

fn picking(columns: &str, options: GraphOptions) -> GraphOptions {
    let columns = Some(columns.parse().unwrap());
    GraphOptions { columns, ..options }
}

fn prior(content: &str, options: GraphOptions) -> Vec<f64> {
    graph(content, options).unwrap().prior().unwrap().to_vec()
}

#[test]
fn exports_give_their_graph() {
    for (form, expected) in [
        ("# links\n%C3%89ire\ta\na\tb\nb\ta\n", "%C3%89ire>a a>b b>a"),
        ("#source,target\na,b\n# a,a\n%note\nb,a\n", "a>b b>a"),
        ("#a,#b\n#b,#c\n", "#a>#b #b>#c"),
        ("u,v,key,length\n1,2,0,5.5\n2,1,0,0\n", "1>2 2>1"),
        ("from,to,length\na,b,0\nb,a,2\n", "a>b b>a"),
        ("from,to,weight\na,a,FALSE\na,b,TRUE\nb,a,\n", "a>b b>a"),
        (
            "(0, 0) (0, 1) {}\n(0, 1) (0, 0) {}\n",
            "(0, 0)>(0, 1) (0, 1)>(0, 0)",
        ),
        (
            "(0, 0) (0, 1)\n(0, 1) (0, 0)\n",
            "(0, 0)>(0, 1) (0, 1)>(0, 0)",
        ),
        (
            "a b {'weight': 0}\nb a {'n': \"'weight': 0, \", 'weight': 2}\n",
            "b>a",
        ),
        ("a,b,{'x': 1, 'weight': np.float64(0.0)}\nb,a,{}\n", "b>a"),
        ("c tiny\np sp 3 2\na 1 2 0\na 3 1 7\n", "1>2 3>1"),
        ("p edge 2 1\ne 1 2\n", "1>2 2>1"),
        (TNTP, "2>10 10>2"),
        ("0,1\na,b\nb,c\nc,a\n", "a>b b>c c>a"),
        (",0,1\n0,5,6\n1,6,7\n2,7,5\n", "5>6 6>7 7>5"),
        ("0,1\n1,2\n2,0\n", "0>1 1>2 2>0"),
        ("\"from\" \"to\"\n\"1\" 3 4\n\"2\" 4 3\n", "3>4 4>3"),
        (
            "\"\",\"V1\",\"V2\"\n\"1\",\"a\",\"b\"\n\"2\",\"b\",\"a\"\n",
            "a>b b>a",
        ),
        (
            "Oak\t\"Old\"_Elm\n\"Old\"_Elm\t\"Oak\"\n\"Oak\"\tOak\n",
            "Oak>\"Old\"_Elm \"Old\"_Elm>\"Oak\" \"Oak\">Oak",
        ),
        (
            "\"a b\"\t\"c\"\"\"\n\"c\"\"\"\t\"a b\"\n",
            "a b>c\" c\">a b",
        ),
        (
            "from\tto\n\"a\tb\nb\tc\"\nb\tb\nb\tb\nb\tb\n",
            "\"a>b b>b b>c\"",
        ),
        ("from,to\n1,2.0\n2,1.0\n", "1>2 2>1"),
        (
            "1.000000e+00 2.000000e+00\n2.000000e+00 1.000000e+00\n",
            "1>2 2>1",
        ),
        ("page_to,page_from\nb,a\nc,b\n", "a>b b>c"),
        ("start,end,source,target\n1,2,a,b\n3,4,b,a\n", "a>b b>a"),
        ("from,to\na,b\nfrom,to\nb,a\n", "a>b b>a"),
        ("source,target,0\na,b,2\nb,a,1\n", "a>b b>a"),
        ("{x},{y}\n{y},{x}\n", "{x}>{y} {y}>{x}"),
        ("from,to,count\nto,be,2\nbe,to,1\n", "to>be be>to"),
        (
            "%%MatrixMarket matrix coordinate real general\n2 2 5\n1 1 .1\n1 2 1.0D+00\n1 1 .2\n1 1 -.3\n2 1 -1\n",
            "1>2 2>1",
        ),
    ] {
        assert_eq!(moves(form, PLAIN), expected, "{form}");
    }
}

const TNTP: &str = "<NUMBER OF LINKS> 2\n<ORIGINAL HEADER>~ Init node\tTerm node\t;\n<END OF METADATA>\n\n\
                    ~\tinit_node\tterm_node\tcapacity\tlength\t;\n\t10\t2\t900\t0\t;\n\t2\t10\t300\t0\t;\n";

#[test]
fn two_readings_are_refused_with_the_option_that_settles_them() {
    for (form, words, columns, expected) in [
        (
            "von,nach,Menge\na,b,1\nb,a,0\n",
            "line 3: a 0 in column \"Menge\"",
            "1,2,3",
            "a>b",
        ),
        (
            "a b 0\na b 1\nb a 0\nb c 0\nc a 0\n",
            "--columns 1,2 if not",
            "1,2",
            "a>b b>a b>c c>a",
        ),
        (
            "a,b,0,7\nb,a,5,7\n",
            "line 1: a 0 in column 3",
            "1,2",
            "a>b b>a",
        ),
        (
            "from,to,weight\na,b,high\n",
            "line 2: \"high\" is not a number",
            "from,to",
            "a>b",
        ),
        (
            "0,a,b\n1,b,c\n2,c,a\n",
            "--columns 2,3",
            "2,3",
            "a>b b>c c>a",
        ),
        (
            "from to\n1 5 6\n2 6 5\n",
            "one cell short",
            "2,3",
            "5>6 6>5",
        ),
        (
            "a,b,valid_from,valid_to\nx,y,1,2\n",
            "may be the ends",
            "a,b",
            "x>y",
        ),
        (
            "target,regulator,n\na,b,1\n",
            "second column to the first",
            "regulator,target",
            "b>a",
        ),
    ] {
        assert_refused(graph(form, PLAIN), words);
        assert_eq!(moves(form, picking(columns, PLAIN)), expected, "{form}");
    }
    for (form, words) in [
        ("from,to\na,b\n#1,a\nb,a\n", "line 3: \"#1\" may be a label"),
        ("0,1\n1,2\n2,3\n3,1\n", "--header"),
        ("from,to\nto,be\nbe,to\n", "--header"),
        ("von,nach,0\na,b,2\nb,a,1\n", "--header"),
        ("New York Boston {}\n", "delimiter"),
        (
            "#run.py\n# GMT Mon Jan  4 2027\n# \n0 1 2\n1 2 0\n",
            "write_edgelist",
        ),
        ("p sp 2 3\na 1 2 1\n", "line 1: the header promises 3"),
        ("p sp 2 1\na 1 3 1\n", "line 2: expected a node from 1 to 2"),
    ] {
        assert_refused(graph(form, PLAIN), words);
    }
}

#[test]
fn a_prior_comes_from_the_one_column_that_can_hold_it() {
    let clicks = "prev\tcurr\ttype\tn\na\tb\tlink\t5\nb\ta\tlink\t1\n";
    assert_eq!(prior(clicks, PRIOR), [5.0, 1.0]);
    assert_eq!(prior(clicks, picking("2,1,4", PRIOR)), [5.0, 1.0]);
    assert_eq!(prior("a b {'weight': 5}\nb a {}\n", PRIOR), [5.0, 1.0]);
    assert_eq!(
        prior("a b {'n': 5}\nb a {'n': 2}\n", picking("1,2,n", PRIOR)),
        [5.0, 2.0]
    );
    assert_eq!(prior(TNTP, picking("1,2,capacity", PRIOR)), [300.0, 900.0]);
    for form in [
        TNTP,
        "a b {'n': 5}\n",
        "u,v,lanes,speed\n1,2,3,50\n",
        "u,v,key\n1,2,1\n",
    ] {
        assert_refused(graph(form, PRIOR), "--columns");
    }
    assert_refused(
        graph(clicks, picking("prev,next", PLAIN)),
        "no column \"next\"",
    );
}

#[test]
fn rows_and_columns_named_in_two_ways() {
    for (form, expected) in [
        ("\"\",\"V1\",\"V2\"\n\"1\",0,1\n\"2\",1,1\n", "1>2 2>1 2>2"),
        ("\"X7\" \"X5\"\n\"5\" 1 0\n\"7\" 1 1\n", "5>7 7>5 7>7"),
        (",To b,To a\nFrom a,1,0\nFrom b,1,1\n", "a>b b>a b>b"),
        (",0.0,1.0\n0,0,1\n1,1,1\n", "0>1 1>0 1>1"),
        (",0,1\na,False,True\nb,True,True\n", "a>b b>a b>b"),
        ("from,a,b,All\na,0,2,2\nb,1,3,4\nAll,1,5,6\n", "a>b b>a b>b"),
    ] {
        assert_eq!(moves(form, ADJACENCY), expected, "{form}");
    }
    assert_refused(graph(",0,1\n1,0,1\n2,1,1\n", ADJACENCY), "\"0\" has no row");
}

#[test]
fn counts_that_look_like_labels_stay_counts() {
    let ring = "from,to\n1,2\n2,3\n3,1\n";
    for form in [
        "\"\",\"x\"\n\"1\",2\n\"2\",3\n\"3\",1\n",
        "\"x\"\n\"1\" 2\n\"2\" 3\n\"3\" 1\n",
        ",0\n1,2\n2,3\n3,1\n",
        "state,2024\n1,2\n2,3\n3,1\n",
        "node,0\n1,2\n2,3\n3,1\n",
        "1,2\n2,3\n3,1\n",
        "count,junction\n2,1\n3,2\n1,3\n",
        ",junction,cars\n0,1,2\n1,2,3\n2,3,1\n",
        "1.0e+00 2.0e+00\n2.0e+00 3.0e+00\n3.0e+00 1.0e+00\n",
    ] {
        let read = labyrinth(ring, form).expect(form);
        assert_eq!(
            Vec::from_iter(read.labels().iter()),
            ["1", "2", "3"],
            "{form}"
        );
        assert_eq!(
            read.weights().shares(),
            [1.0 / 3.0, 0.5, 1.0 / 6.0],
            "{form}"
        );
    }
    assert_refused(
        labyrinth(ring, ",junction,weight\n1,3,5\n2,1,6\n3,2,7\n"),
        "both hold states",
    );
}

fn packed(parts: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    for part in parts {
        packer.write_all(part.as_ref()).unwrap();
    }
    packer.finish().unwrap()
}

#[test]
fn damaged_and_padded_bytes() {
    let members = [packed(["from,to\na,b\n"]), packed(["b,a\n"]), vec![0; 512]].concat();
    assert_eq!(moves(members, PLAIN), "a>b b>a");
    let units = [0xfeff, 0x61, 0x2c, 0x61, 0x0a, 0x61, 0x2c, 0xd800, 0x0a];
    assert_refused(
        graph(units.map(u16::to_le_bytes).concat(), PLAIN),
        "line 2: the UTF-16",
    );
}

#[test]
fn lines_keep_their_numbers_when_padding_is_left_out() {
    for padding in ["\n", "\r\n", "\r", " ,\r\n", "# a remark\n"] {
        let lines = 700_000 / padding.len();
        let padding = padding.repeat(lines);
        let text = ["from,to\n", &padding, "a,b\n", &padding, "b,a\n", &padding];
        assert_eq!(moves(text.concat(), PLAIN), "a>b b>a");
        let line = format!("line {}: column 2", 3 * lines + 4);
        assert_refused(graph(text.concat() + "b,\n", PLAIN), &line);
    }
}

#[test]
fn a_file_that_unpacks_past_the_limit_is_refused() {
    let mebibyte = packed([vec![b'\n'; 1 << 20]]);
    assert_refused(graph(mebibyte.repeat(1025), PLAIN), "limit of 1 GiB");
}
