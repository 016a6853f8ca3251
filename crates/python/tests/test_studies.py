"""Analysis, simulation and estimation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import maxchain


def labelled(matrix):
    return pd.DataFrame(matrix, index=list("abxyz"), columns=list("abxyz"))


def test_analysis_of_a_completed_table(table):
    analysis = maxchain.analyze(maxchain.complete(labelled(table)))
    assert (analysis.irreducible, analysis.period, analysis.skipped) == (True, 1, [])
    assert analysis.sojourns["hidden"].states == ["x", "y", "z"]
    assert_allclose(analysis.sojourns["visible"].watched * 15, [[7, 8], [4, 11]])


def test_analysis_of_any_matrix():
    analysis = maxchain.analyze([[0.5, 0.5, 0], [0, 1, 0], [0, 0, 1]], targets=[1])
    assert [one.states for one in analysis.classes] == [[0], [1], [2]]
    assert_allclose(analysis.hitting.times, [2, 0, np.inf])
    with pytest.raises(ValueError, match="sum"):
        maxchain.analyze([[0.5, 0.4], [0, 1]])


@pytest.mark.parametrize("construction", ["direct", "restart"])
def test_paths_are_seeded_and_stationary(construction, table):
    result = maxchain.complete(table)
    path, again = (
        maxchain.simulate(result, 200_000, seed=7, construction=construction) for _ in range(2)
    )
    assert (path == again).all()
    assert_allclose(np.bincount(path) / len(path), result.stationary, atol=0.01)


def test_a_path_has_labels_and_may_be_given_its_start(completed):
    assert maxchain.simulate(labelled(completed), 3, start="z")[0] == "z"


def test_simulate_estimate_and_complete(table, completed):
    truth = maxchain.complete(labelled(table))
    paths = [maxchain.simulate(truth, 200_000, seed=seed, observed=True) for seed in (1, 2)]
    assert None in paths[0]
    estimate = maxchain.estimate(*paths, template=labelled(table), level=0.001)
    assert estimate.steps == 400_000 and estimate.p_value > 0.001
    assert 0 < estimate.standard_errors.loc["a", "b"] < 0.005
    assert_allclose(maxchain.complete(estimate.table).matrix, completed, atol=0.01)


def test_estimate_from_files(tmp_path):
    (tmp_path / "template.csv").write_text(",a,x\na,1,1\nx,?,?\n")
    (tmp_path / "path.txt").write_text("a\na\nx\n?\nx\na\nx\n")
    estimate = maxchain.estimate(tmp_path / "path.txt", template=tmp_path / "template.csv")
    assert estimate.labels == ["a", "x"] and estimate.table[0, 1] == pytest.approx(2 / 3)


def test_only_costs_and_ends():
    ruin = [[1, 0, 0, 0], [0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [0, 0, 0, 1]]
    costs = {"waiting": {1: 3, 2: 3}, "left": np.tril(np.ones((4, 4)), -1), "up": {(1, 2): 1}}
    analysis = maxchain.analyze(ruin, targets=[0, 3], costs=costs, only=["hitting", "ends"])
    assert analysis.stationary is None and analysis.spectral_gap is None
    assert_allclose(analysis.hitting.costs["waiting"], [0, 6, 6, 0])
    assert_allclose(analysis.hitting.costs["left"], [0, 1, 1, 0])
    assert_allclose(analysis.hitting.costs["up"], [0, 2 / 3, 1 / 3, 0])
    assert [end.states for end in analysis.ends] == [[0], [3]]
    assert_allclose(analysis.ends[1].probabilities, [0, 1 / 3, 2 / 3, 1])
    assert_allclose(maxchain.analyze(ruin, ends=[0, [2, 3]]).ends[0].probabilities, [1, 0.5, 0, 0])
    with pytest.raises(ValueError, match="not one of"):
        maxchain.analyze(ruin, only="mixing")


def test_time_scales_and_worst_times():
    analysis = maxchain.analyze([[0.9, 0.1], [0.2, 0.8]], only="time_scales,worst_times")
    assert_allclose(analysis.time_scales, [-1 / np.log(0.7)])
    assert_allclose(analysis.worst.times, [5, 10])


def test_a_path_that_is_seen_whole_needs_no_template():
    panel = pd.DataFrame({"id": [1] * 10, "time": range(10), "state": list("abaabbabaa")})
    for path in list("abaabbabaa"), panel:
        estimate = maxchain.estimate(path)
        assert estimate.labels == ["a", "b"]
        assert_allclose(estimate.table.toarray(), [[0.4, 0.6], [0.75, 0.25]])
    assert maxchain.estimate(np.array([10, 2, 2, 10])).labels == [2, 10]
    with pytest.raises(ValueError, match="template"):
        maxchain.estimate(["a", None, "a"])


def test_estimate_and_complete_in_one_step(table, completed):
    path = maxchain.simulate(maxchain.complete(table), 20_000, seed=1, observed=True)
    found = maxchain.estimate(path, template=table, complete=True)
    assert (abs(found.table - completed) <= 4 * found.standard_errors).all()
    unseen = [state if state in (0, 1) else None for state in path]
    found = maxchain.estimate(unseen, template=table, complete=True)
    assert found.basis == "visits"
    assert_allclose(found.stationary[:2], found.visits[:2], atol=1e-3)
