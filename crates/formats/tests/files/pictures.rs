use maxchain_formats::picture::{Imbalance, Series, convergence, heat_map, obstruction};
use maxchain_formats::write_dot;
use maxchain_model::{Chain, Graph, Labels, Labyrinth, Weights};
use maxchain_numerics::{Pattern, Sparse};

fn labels() -> Labels {
    Labels::named(["<b>&\"", "\\N"]).unwrap()
}

fn chain() -> Chain {
    let matrix = Sparse::from_triplets(2, 2, [(0, 1, 1.0), (1, 0, 1.0), (1, 1, 0.0)]);
    Chain::new(labels(), matrix).unwrap()
}

#[test]
fn labels_stay_text() {
    let graph = Graph::new(labels(), Pattern::from_pairs(2, 2, [(0, 1), (1, 0)])).unwrap();
    let labyrinth = Labyrinth::new(graph, Weights::from_f64(&[3.0, 2.0]).unwrap()).unwrap();
    let imbalance = Imbalance {
        states: &[0],
        neighbours: &[1],
        is_starved: false,
    };
    let blocked = obstruction(&labyrinth, imbalance);
    assert!(blocked.contains("carry 60% of the visits") && blocked.contains("with 40%"));
    let mut dot = Vec::new();
    write_dot(&mut dot, &chain()).unwrap();
    let dot = String::from_utf8(dot).unwrap();
    assert!(dot.contains(r#"label="\\N""#) && dot.contains("1 -> 1 [label=\"0\", style=dashed"));
    for text in [heat_map(&chain(), None, true), blocked, dot] {
        assert!(text.contains("&lt;b&gt;&amp;&quot;") && !text.contains("<b>"));
    }
}

#[test]
fn given_entries_have_their_own_colour() {
    let given = Sparse::from_triplets(2, 2, [(0, 1, 1.0)]);
    let blue_cells = |given| heat_map(&chain(), given, true).matches("#0072b2").count();
    assert_eq!(blue_cells(Some(&given)), blue_cells(None) + 1);
}

#[test]
fn a_large_chain_is_binned() {
    let ring = (0..50_000).map(|state| (state, (state + 1) % 50_000, 1.0));
    let ring = Sparse::from_triplets(50_000, 50_000, ring);
    let picture = heat_map(
        &Chain::new(Labels::counted(1, 50_000), ring).unwrap(),
        None,
        true,
    );
    assert!(picture.contains("50000 states in 120 bins") && picture.len() < 50_000);
}

#[test]
fn any_history_can_be_drawn() {
    for points in [
        vec![],
        vec![(0.0, 0.0)],
        vec![(1.0, f64::NAN), (2.0, f64::INFINITY), (3.0, 1.0)],
    ] {
        let picture = convergence(&[Series {
            name: "newton".into(),
            points,
        }]);
        assert!(picture.contains("newton") && !picture.contains("NaN") && !picture.contains("inf"));
    }
}

#[test]
fn a_zero_is_crossed_only_if_some_move_is_forced() {
    let entries = [(0, 0, 1.0), (0, 1, 0.0), (1, 1, 1.0)];
    let chain = Chain::new(Labels::counted(1, 2), Sparse::from_triplets(2, 2, entries)).unwrap();
    let strokes = |is_forced| {
        heat_map(&chain, None, is_forced)
            .matches("<polyline")
            .count()
    };
    assert_eq!(strokes(true), strokes(false) + 2);
}
