"""Matrices with margins, against iterative proportional fitting."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import maxchain

SEED = np.array([[4.0, 1, 0], [1, 2, 5]])
ROWS, COLUMNS = np.array([30, 70]), np.array([45, 20, 35])
FRAME = pd.DataFrame(SEED, pd.Index(["x", "y"], name="zone"), [1, 2, 3])
EDGES = FRAME.stack().rename_axis(["from", "to"]).rename("weight").reset_index()
BY_ROW, BY_COLUMN = pd.Series(ROWS, FRAME.index)[::-1], pd.Series(COLUMNS, FRAME.columns)[::-1]


def fitted(seed=SEED, rows=ROWS, columns=COLUMNS):
    for _ in range(2000):
        seed = seed * (rows / seed.sum(axis=1))[:, None]
        seed = seed * (columns / seed.sum(axis=0))
    return seed


@pytest.mark.parametrize(
    "container", [np.array, scipy.sparse.coo_array, scipy.sparse.csc_matrix, pd.DataFrame]
)
def test_the_matrix_comes_back_in_its_container(container):
    scaled, u, v = maxchain.scale(container(SEED), ROWS, COLUMNS)
    assert type(scaled) is type(container(SEED))
    assert_allclose(scipy.sparse.csr_array(scaled).toarray(), fitted(), rtol=1e-8)
    assert_allclose(np.outer(u, v) * SEED, fitted(), rtol=1e-8)


def test_labels_are_matched():
    scaled, u, v = maxchain.scale(FRAME, BY_ROW, BY_COLUMN.to_dict() | {"other": 0})
    pd.testing.assert_frame_equal(scaled, FRAME * 0 + fitted())
    pd.testing.assert_frame_equal(scaled, FRAME.mul(u, axis=0) * v, check_names=False)


def test_a_square_frame_keeps_the_order_of_its_columns():
    frame = pd.DataFrame([[1.0, 2], [3, 4]], ["a", "b"], ["b", "a"])
    scaled = maxchain.scale(frame, [1, 3], {"a": 1, "b": 3}).matrix
    pd.testing.assert_frame_equal(scaled, frame * 0 + fitted(frame.to_numpy(), [1, 3], [3, 1]))
    with pytest.raises(ValueError, match="two orders"):
        maxchain.scale(frame.to_numpy(), {"a": 1, "b": 3}, {"b": 3, "a": 1})


def test_an_edge_list_keeps_its_rows_and_a_graph_its_attributes():
    halves = pd.concat([EDGES, EDGES]).assign(note="kept")
    scaled = maxchain.scale(halves, BY_ROW, BY_COLUMN).matrix
    assert_allclose(scaled.weight, np.tile(fitted().ravel(), 2) / 2, rtol=1e-8)
    assert (scaled.note == "kept").all() and halves.weight.iloc[0] == 4
    graph = nx.from_pandas_edgelist(EDGES, "from", "to", True, nx.DiGraph)
    scaled = maxchain.scale(graph, BY_ROW, BY_COLUMN).matrix
    assert scaled.edges["y", 2]["weight"] == pytest.approx(fitted()[1, 1])
    assert graph.edges["y", 2]["weight"] == 2


def test_numbered_columns_are_not_taken_for_the_ends_of_moves():
    frame = FRAME.set_axis(["V1", "V2", "V3"], axis=1)
    assert_allclose(maxchain.scale(frame, ROWS, COLUMNS).matrix, fitted(), rtol=1e-8)
    with pytest.raises(ValueError, match="a matrix or an edge list"):
        maxchain.scale(frame.reset_index(drop=True), 3, 2)


def test_a_doubly_stochastic_matrix_with_an_entry_forced_to_zero():
    assert_allclose(maxchain.scale([[1, 5], [0, 2]], 1, 1).matrix, np.eye(2))


def test_a_rectangular_result(tmp_path):
    problem = {"prior": True, "departures": BY_ROW, "arrivals": BY_COLUMN}
    result = pickle.loads(pickle.dumps(maxchain.solve(FRAME, **problem)))
    assert (result.labels, result.destinations, result.total) == (["x", "y"], [1, 2, 3], 100)
    assert_allclose(result.matrix, fitted() / ROWS[:, None], rtol=1e-8)
    assert result.to_networkx().has_edge("y", 3) and result._repr_html_()
    result.save(tmp_path / "result.json")
    saved = maxchain.load(tmp_path / "result.json")
    maxchain.verify(saved, FRAME, **problem)
    assert_allclose(saved.flows.toarray(), fitted(), rtol=1e-8)


def test_margins_that_cannot_be_met():
    problem = {"departures": [70, 30], "arrivals": [10, 10, 80]}
    with pytest.raises(maxchain.Infeasible) as caught:
        maxchain.scale(FRAME, *problem.values())
    proof = caught.value.certificate
    assert (proof.overloaded, proof.successors) == (["x"], [1, 2]) or (
        (proof.starved, proof.predecessors) == ([3], ["y"])
    )
    result = maxchain.solve(FRAME, soft=5, **problem)
    assert_allclose(result.flows.sum(axis=1), [70, 30])
    assert result.achieved["moved_most"][0]["state"] == 3
