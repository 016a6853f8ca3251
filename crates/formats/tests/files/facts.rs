//! Counts, bounds, costs, places, rectangular graphs and flows.

use std::path::Path;

use maxchain_formats::facts::{self, Bound, CostPlaces, Moves, Rectangle};
use maxchain_formats::{Error, GraphOptions, parse_number, write_flows};
use maxchain_model::{Labels, Number};
use maxchain_numerics::Sparse;

use crate::graphs::{ADJACENCY, PLAIN, PRIOR};
use crate::{Folder, assert_refused};

fn number(text: &str) -> Number {
    parse_number(text).unwrap()
}

fn by_state<T>(read: fn(&Path, &Labels) -> Result<T, Error>, content: &str) -> Result<T, Error> {
    read(
        &Folder::new().file("f", content),
        &Labels::named(["a", "b", "c"]).unwrap(),
    )
}

/// Every move but a stay is allowed.
fn by_move<T>(read: fn(&Path, &Moves) -> Result<T, Error>, content: &str) -> Result<T, Error> {
    let labels = match content.contains("a,b") || content.contains("state") {
        true => Labels::named(["a", "b", "c"]).unwrap(),
        false => Labels::counted(1, 3),
    };
    let moves = Moves {
        from: &labels,
        to: &labels,
        is_allowed: &|from, to| from != to,
    };
    read(&Folder::new().file("f", content), &moves)
}

#[test]
fn values_by_state() {
    for form in [
        "state,count\nc,1200\na,0.1\n",
        "a;0,1\nb;\nc;1200\n",
        "a,0.1\nb,NA\n#b,3\nc,1.2e3\n",
    ] {
        let read = by_state(facts::read_state_values, form).expect(form);
        assert_eq!(read, [(0, number("1/10")), (2, 1200.into())], "{form}");
    }
    assert_eq!(
        by_state(facts::read_margin, "b,2\nz,0\nc,3\na,1\n").unwrap(),
        [1.into(), 2.into(), 3.into()]
    );
    assert_refused(
        by_state(facts::read_margin, "a,1\nb,2\n"),
        "\"c\" has no value",
    );
    for (form, words) in [
        ("state,count\nz,1\n", "line 2: \"z\" is not a state"),
        ("z,1\na,2\n", "line 1: \"z\" is not a state"),
        ("a,1\nb,-2\n", "line 2: bad weight"),
        ("a,1\na,2\n", "line 2: \"a\" has a second"),
    ] {
        assert_refused(by_state(facts::read_state_values, form), words);
    }
}

#[test]
fn counts_by_move() {
    for form in [
        "from,to,count\na,b,90\nc,a,0\n",
        "a,b,90\nb,c,?\nc,a,0\n",
        "Survey,2024\n\n,cars,target,source\n0,90,2,1\n1,0,1.0,3\n",
        "1,2,90\n2,3,\n3,1,0\n",
    ] {
        let read = by_move(facts::read_link_counts, form).expect(form);
        assert_eq!(read, [(0, 1, 90.into()), (2, 0, 0.into())], "{form}");
    }
    for (form, words) in [
        (
            "from,to,count\na,b,1\nb,b,5\n",
            "line 3: the move from \"b\" to \"b\" is not allowed",
        ),
        ("z,b,1\na,b,1\n", "line 1: \"z\" is not a state"),
        ("0,1,5\n1,2,5\n", "numbered from 1 to 3"),
        ("a,b,-1\n", "line 1: bad count"),
        (
            "a,b,1\nb,a,1\na,b,1\n",
            "line 3: the move from \"a\" to \"b\" has a second row",
        ),
    ] {
        assert_refused(by_move(facts::read_link_counts, form), words);
    }
}

#[test]
fn bounds() {
    let expected = [
        (0, 1, Some(number("3/5")), None),
        (1, 0, None, Some(1.into())),
    ]
    .map(|(from, to, min, max)| Bound { from, to, min, max });
    for form in [
        "from,to,min,max\na,b,0.6,\nb,a,,1\n",
        "1,2,60%,nan\n2,1,nan,1\n",
        "from,to,upper,lower\na,b,,0.6\nb,a,1\n",
    ] {
        assert_eq!(
            by_move(facts::read_bounds, form).expect(form),
            expected,
            "{form}"
        );
    }
    for (form, words) in [
        ("from,to,min,max\na,b,0.6,0.5\n", "line 2: the least value"),
        (
            "a,b,0.50000000000000000001,0.5\n",
            "line 1: the least value",
        ),
        (
            "from,to,max\na,b,1.5\n",
            "line 2: the bound \"1.5\" is above 1",
        ),
        ("from,to,min\na,b,-0.1\n", "negative"),
        ("a,b,0.5\n", "from,to,min,max"),
    ] {
        assert_refused(by_move(facts::read_bounds, form), words);
    }
}

#[test]
fn costs_by_move_or_by_state() {
    let read = by_move(
        facts::read_costs,
        "from,to,road,minutes,toll\na,b,A1,1.5,\nc,a,B2,-2,3\n",
    )
    .unwrap();
    assert_eq!(read.places, CostPlaces::Moves(vec![(0, 1), (2, 0)]));
    let minutes = ("minutes".to_owned(), vec![number("3/2"), (-2).into()]);
    assert_eq!(
        read.columns,
        [minutes, ("toll".into(), vec![0.into(), 3.into()])]
    );
    let read = by_move(facts::read_costs, "state,ward\nc,TRUE\na,1\n").unwrap();
    assert_eq!(read.places, CostPlaces::States(vec![2, 0]));
    assert_eq!(read.columns, [("ward".into(), vec![1.into(), 1.into()])]);
    for (form, words) in [
        ("a,b,1\n", "header"),
        ("from,to,x,x\na,b,1,2\n", "comes twice"),
        ("from,to,x\na,b,1e999\n", "line 2: bad cost \"x\""),
        (
            "state,x\na,1\na,2\n",
            "line 3: the state \"a\" has a second row",
        ),
        ("i,j,x\n1,2,5\n2,3,5\n", "by move or by state"),
    ] {
        assert_refused(by_move(facts::read_costs, form), words);
    }
}

#[test]
fn coordinates() {
    for form in [
        "state,x,y\na,-1.5,2\nc,0,3\n",
        "lat,lon,name\n2,-1.5,a\n3,0,c\n",
        "a -1.5 2\nc 0 3\n",
    ] {
        let read = by_state(facts::read_coordinates, form).expect(form);
        assert_eq!(read, [Some([-1.5, 2.0]), None, Some([0.0, 3.0])], "{form}");
    }
    assert_refused(
        by_state(facts::read_coordinates, "state,x,y\na,1,\nb,1,2\n"),
        "line 2",
    );
}

fn rectangle(content: &str, options: GraphOptions) -> Rectangle {
    facts::read_rectangle(&Folder::new().file("g", content), &options).expect(content)
}

/// The flows that are the prior.
fn as_flows(graph: Rectangle) -> String {
    let (flows, mut text) = (Sparse::new(graph.moves, graph.prior.unwrap()), Vec::new());
    write_flows(&mut text, &graph.rows, &graph.columns, &flows, b',').unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn rectangles_keep_their_own_labels() {
    let table = GraphOptions {
        prior: true,
        ..ADJACENCY
    };
    let flows = "from,to,flow\nnorth,bus,1\nnorth,\"'=car\",2\nnorth,bike,1\nsouth,bus,3\n";
    for (form, options) in [
        (",bus,=car,bike\nnorth,1,2,1\nsouth,3,0,0\n", &table),
        (
            "area,bus,=car,bike,Total\nnorth,1,2,1,4\nsouth,3,0,0,3\nTotal,4,2,1,7\n",
            &table,
        ),
        (flows, &PRIOR),
    ] {
        let read = rectangle(form, options.clone());
        assert!(!read.is_square);
        assert_eq!(as_flows(read), flows, "{form}");
    }
    let numbered = "from,to,flow\n1,1,5\n1,2,7\n2,1,1\n3,2,2\n";
    assert_eq!(
        as_flows(rectangle("5,7\n1,0\n0,2\n", table.clone())),
        numbered
    );
    let market = "%%MatrixMarket matrix array real general\n3 2\n5\n1\n0\n7\n0\n2\n";
    assert_eq!(as_flows(rectangle(market, PRIOR)), numbered);
    assert!(!rectangle(",x,y\na,1,1\nb,1,1\n", ADJACENCY).is_square);
    assert!(rectangle("from,to\na,b\nb,a\n", PLAIN).is_square);
    let square = rectangle(",b,a\na,1,0\nb,2,3\n", table);
    assert!(square.is_square);
    assert_eq!(as_flows(square), "from,to,flow\na,b,1\nb,a,3\nb,b,2\n");
}

#[test]
fn a_prior_takes_the_order_of_the_states() {
    for form in [
        "from,to,weight\nc,a,2\na,b,5\n",
        ",c,a,b\nc,0,2,0\nb,0,0,0\na,0,0,5\n",
        "0,5,0\n0,0,0\n2,0,0\n",
        "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 5\n3 1 2\n",
    ] {
        let read = by_state(facts::read_prior, form).expect(form);
        assert_eq!(
            read,
            Sparse::from_triplets(3, 3, [(0, 1, 5.0), (2, 0, 2.0)]),
            "{form}"
        );
    }
    assert_refused(
        by_state(facts::read_prior, "from,to,p\na,b,1\nz,a,1\n"),
        "line 3",
    );
}
