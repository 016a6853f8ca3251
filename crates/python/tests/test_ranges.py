import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.optimize

import maxchain


def test_ranges_agree_with_linear_programs():
    rng = np.random.default_rng(1)
    counts = rng.integers(1, 9, (6, 6)) * (rng.random((6, 6)) < 0.4)
    counts = counts + counts.T + np.eye(6, dtype=int)
    weights = counts.sum(axis=1)
    found = maxchain.ranges(counts > 0, weights)
    rows, columns = np.array(found.moves).T
    sums = np.r_[np.eye(6)[:, rows], np.eye(6)[:, columns]]
    for place, row in enumerate(rows):
        share = np.eye(len(rows))[place] / weights[row]
        least, most = (
            sign * scipy.optimize.linprog(sign * share, A_eq=sums, b_eq=np.tile(weights, 2)).fun
            for sign in (1, -1)
        )
        assert found[found.moves[place]] == pytest.approx((least, most), abs=1e-9)
    assert found.exact


def test_some_moves_by_label():
    graph = nx.DiGraph([("a", "a"), ("a", "b"), ("b", "a"), ("b", "b")])
    found = maxchain.ranges(graph, {"a": 4, "b": 1}, moves=[("a", "b")])
    found = pickle.loads(pickle.dumps(found))
    assert found.frame().values.tolist() == [["a", "b", pytest.approx(0.2), 0, 0.25]]
    assert "a → b" in found.plot()


def test_no_completion_has_no_ranges():
    with pytest.raises(maxchain.Infeasible):
        maxchain.ranges(1 - np.eye(3), [6, 2, 2])
