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
