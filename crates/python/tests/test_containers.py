"""Each kind of input gives the same chain, and gets its labels back."""

from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import maxchain
from maxchain._containers import States
from maxchain._values import values_by_move

NAMES = ["a", "b", "c"]


@pytest.mark.parametrize(
    "convert",
    [np.asarray, np.ndarray.tolist, np.asfortranarray, lambda a: a > 0, lambda a: a.astype(">f4")],
)
def test_dense_in_dense_out(convert, triangle, triangle_chain):
    result = maxchain.solve(convert(triangle), [3, 4, 5])
    assert_allclose(result.matrix, triangle_chain, atol=1e-9)
    assert result.entropy_rate == pytest.approx(0.626995118200496)


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_array, sp.coo_array, sp.lil_matrix])
def test_sparse_in_sparse_out(kind):
    one_way = np.array([[0, 1, 1], [0, 0, 1], [1, 1, 0]])
    matrix = maxchain.solve(kind(one_way), [5, 12, 15]).matrix
    assert isinstance(matrix, sp.csr_matrix if kind is sp.lil_matrix else sp.csr_array)
    assert_allclose(matrix.toarray(), [[0, 0.4, 0.6], [0, 0, 1], [1 / 3, 2 / 3, 0]], atol=1e-9)


def test_unsorted_input_is_left_as_it_was():
    graph = sp.csr_array(([0.0, 1, 1, 1], [0, 1, 1, 0], [0, 2, 4]), shape=(2, 2))
    assert maxchain.solve(graph, "uniform").matrix.toarray().tolist() == [[0, 1], [1, 0]]
    assert graph.indices.tolist() == [0, 1, 1, 0]


def test_frames_and_series_align_by_label(triangle, triangle_chain):
    frame = pd.DataFrame(triangle, index=NAMES, columns=NAMES)[["c", "a", "b"]]
    matrix = maxchain.solve(frame, pd.Series({"c": 5, "b": 4, "a": 3})).matrix
    assert list(matrix.index) == list(matrix.columns) == NAMES
    assert_allclose(matrix, triangle_chain, atol=1e-9)


def test_a_bare_matrix_follows_labelled_weights(triangle, triangle_chain):
    assert maxchain.solve(triangle, {"a": 3, "b": 4, "c": 5}).labels == NAMES
    shuffled = maxchain.solve(triangle, pd.Series({2: 5, 0: 3, 1: 4}))
    assert_allclose(shuffled.matrix, triangle_chain, atol=1e-9)


def test_an_edge_list_in_a_frame():
    moves = pd.DataFrame({"Source": list("aabb"), "Target": list("abab"), "n": [9, 1, 1, 1]})
    chain = maxchain.solve(moves, "uniform", prior=True).to_pandas()
    assert chain.loc["a", "a"] == pytest.approx(0.75)


def test_networkx_nodes_may_be_any_objects(triangle_chain):
    nodes = [(0, 1), 1, "1"]
    graph = nx.complete_graph(nodes)
    result = maxchain.solve(graph, dict(zip(nodes, [3, 4, 5], strict=True)))
    assert_allclose(result.matrix.toarray(), triangle_chain, atol=1e-9)
    assert result.to_networkx()[1]["1"]["weight"] == pytest.approx(0.75)
    assert maxchain.feasibility(graph, [6, 2, 2]).certificate.overloaded == [(0, 1)]


@pytest.mark.parametrize("exact", [Fraction, Decimal, str])
def test_weights_can_be_exact(exact, triangle):
    result = maxchain.solve(triangle, [exact(text) for text in ("0.3", "0.1", "0.2")])
    assert (result.forced_moves, result.rounded) == ([(1, 2), (2, 1)], False)


@pytest.mark.parametrize("unit", [2**60, 2**62, 2**80])
def test_large_counts_are_not_rounded(unit, triangle):
    assert maxchain.feasibility(triangle, [2 * unit - 1, unit, unit]).forced_zeros == 0
    assert maxchain.feasibility(triangle, [2 * unit, unit, unit]).forced_zeros == 2
    assert maxchain.feasibility(triangle, [2 * unit + 1, unit + 1, unit + 1]).forced_zeros == 0


def test_every_way_to_say_unknown(table, completed):
    forms = [
        np.where(np.isnan(table), None, table).tolist(),
        [["?" if np.isnan(value) else f"{value:.0%}" for value in row] for row in table],
        np.ma.masked_equal(np.nan_to_num(table, nan=7), 7),
        pd.DataFrame(table).convert_dtypes(),
    ]
    for form in forms:
        assert_allclose(maxchain.complete(form).matrix, completed, atol=1e-9)


def test_files(tmp_path):
    (tmp_path / "moves.csv").write_text("1,2\n2,3\n3,1\n")
    (tmp_path / "weights.csv").write_text("3,5\n2,4\n1,3\n")
    for weights in (tmp_path / "weights.csv", {1: 3, 2: 4, 3: 5}):
        result = maxchain.solve(tmp_path / "moves.csv", weights, undirected=True)
        assert result.to_pandas().loc["2", "3"] == pytest.approx(0.75)
    with pytest.raises(FileNotFoundError):
        maxchain.complete(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("graph", "weights", "words"),
    [
        ([[1, 1]], [1], "square"),
        ([1, 1], [1, 1], "2 dimensions"),
        (np.zeros((0, 0)), [], "no states"),
        ([[np.nan]], [1], "NaN"),
        ([[1]], [1, 2], "2 weights for 1"),
        ([[1]], [-1], "negative"),
        ([[1]], [np.inf], "finite"),
        ([[1]], ["many"], "not a number"),
        ([[1]], None, "parry=True"),
        (nx.path_graph("ab"), {"a": 1}, "'b' has no weight"),
        (nx.path_graph("ab"), {"a": 1, "b": 1, "c": 1}, "no state 'c'"),
        (pd.DataFrame([[1]], index=["a"], columns=["b"]), [1], "same labels"),
    ],
)
def test_bad_input(graph, weights, words):
    with pytest.raises(ValueError, match=words):
        maxchain.solve(graph, weights)


def test_weights_in_a_frame_keep_their_labels(triangle, triangle_chain):
    graph = pd.DataFrame(triangle, index=NAMES, columns=NAMES)
    column = pd.DataFrame({"cars": [5, 3, 4]}, index=["c", "a", "b"])
    for weights in (column, column.T, column.reset_index(names="place")):
        assert_allclose(maxchain.solve(graph, weights).matrix, triangle_chain, atol=1e-9)


def test_a_tally_is_not_matched_by_position(triangle, triangle_chain):
    result = maxchain.solve(triangle, pd.Series(np.repeat([1, 2, 3], [3, 4, 5])).value_counts())
    assert result.labels == [1, 2, 3]
    assert_allclose(result.matrix, triangle_chain, atol=1e-9)
    with pytest.raises(ValueError, match="order of its rows"):
        maxchain.solve(triangle, pd.Series(np.repeat(NAMES, [3, 4, 5])).value_counts())


def test_frames_that_are_square_by_chance():
    with pytest.raises(ValueError, match="same labels"):
        maxchain.solve(pd.crosstab(np.array([0, 1, 2]), np.array([1, 2, 3])), parry=True)
    ring = pd.DataFrame({"u": [0, 1, 2], "v": [1, 2, 0], "key": 0})
    assert maxchain.solve(ring, parry=True).labels == [0, 1, 2]
    ring.columns = ["i", "j", "k"]
    with pytest.raises(ValueError, match="columns="):
        maxchain.solve(ring, parry=True)
    assert maxchain.solve(ring, parry=True, columns=("i", "j")).entropy_rate == 0


def test_a_zero_means_the_same_in_a_frame_a_graph_and_a_file(tmp_path):
    moves = pd.DataFrame({"source": list("aab"), "target": list("aba"), "count": [0, 2, 1]})
    graph = nx.from_pandas_edgelist(
        moves.rename(columns={"count": "weight"}), edge_attr=True, create_using=nx.DiGraph
    )
    moves.to_csv(tmp_path / "moves.csv")
    for given in (moves, graph, tmp_path / "moves.csv"):
        assert maxchain.solve(given, parry=True).entropy_rate == 0
    assert maxchain.solve(moves.rename(columns={"count": "length"}), parry=True).entropy_rate > 0
    with pytest.raises(ValueError, match="may or may not"):
        maxchain.solve(moves.rename(columns={"count": "Menge"}), parry=True)


def test_a_crosstab_may_lack_the_rows_of_its_end_states():
    table = pd.DataFrame([[0, 60, 40], [0, 0, 100]], index=["a", "b"], columns=NAMES)
    assert_allclose(maxchain.analyze(table, targets=["c"]).hitting.times, [1.6, 1, 0])


def test_tuples_of_several_lengths_stay_as_they_are():
    nodes = [(0,), (0, 1), (0, 1, 2)]
    assert list(maxchain.solve(nx.complete_graph(nodes), "uniform").to_pandas().index) == nodes


def test_an_estimate_from_a_template_file_keeps_its_labels(tmp_path):
    (tmp_path / "template.csv").write_text(",a,b,c\na,1,1,1\nb,1,1,1\nc,?,?,?\n")
    path = pd.DataFrame({"page": list("aabcbbacab")})
    estimate = maxchain.estimate(path, template=tmp_path / "template.csv")
    assert estimate.steps == 10
    assert maxchain.complete(estimate.table).labels == NAMES


def test_values_by_move_from_each_container():
    states = States(NAMES, "frame")
    dense = np.array([[np.nan, 2, np.nan], [np.nan] * 3, [0.5, np.nan, np.nan]])
    moves = pd.DataFrame({"from": ["a", "c"], "to": ["b", "a"], "toll": [2, 0.5]})
    for values, graph in [
        ({("a", "b"): 2, ("c", "a"): 0.5, ("b", "b"): None}, None),
        (moves, None),
        (moves.set_index(["from", "to"])["toll"], None),
        (dense, None),
        (pd.DataFrame(dense, index=NAMES, columns=NAMES), None),
        (sp.csr_array(np.nan_to_num(dense)), None),
        ("toll", moves),
        ("toll", nx.from_pandas_edgelist(moves, "from", "to", True, nx.DiGraph)),
    ]:
        starts, ends, found = values_by_move(states, states, values, graph=graph)
        assert (list(starts), list(ends), list(map(float, found))) == ([0, 2], [1, 0], [2, 0.5])
