"""Every option reaches the library, and every outcome comes back with its evidence."""

import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose

import maxchain


@pytest.mark.parametrize("method", ["newton", "alpha-beta", "conic"])
def test_methods(method, table, completed):
    result = maxchain.complete(table, method=method, threads=1)
    assert (result.status, result.method, result.hidden) == ("optimal", method, [2, 3, 4])
    assert_allclose(result.matrix, completed, atol=1e-5)
    assert_allclose(result.stationary @ completed, result.stationary, atol=1e-9)


def test_graph_options(triangle):
    assert maxchain.solve([[1, 1], [1, 0]], parry=True).matrix[0, 0] == pytest.approx(0.618034)
    assert maxchain.solve(triangle, [6, 2, 2], stay=True).matrix[0, 0] > 0.5
    soft = maxchain.solve(triangle, [6, 2, 2], soft=10)
    assert soft.matrix[1, 2] == pytest.approx(0.0645226, abs=1e-6)
    assert soft.achieved["moved_most"][0]["state"] == 0


def test_table_options(table):
    assert maxchain.complete(table, assume="h1").entropy_rate == pytest.approx(1.3548514966)
    undetermined = [[0.5, 0, 0.5], [0, 0.5, 0.5], [None] * 3]
    with pytest.raises(ValueError, match="known_weights"):
        maxchain.complete(undetermined)
    for weights in ({0: "1/8", 1: 0.375}, [0.125, 0.375, np.nan]):
        result = maxchain.complete(undetermined, known_weights=weights)
        assert_allclose(result.matrix[2], [0.125, 0.375, 0.5])


def test_multipliers_give_the_chain_and_a_warm_start(triangle):
    cold = maxchain.solve(triangle, [3, 4, 5])
    assert_allclose(np.exp(np.add.outer(cold.log_alpha, cold.log_beta)) * triangle, cold.matrix)
    assert maxchain.solve(triangle, [3, 4, 5], warm_start=cold).iterations < cold.iterations


@pytest.mark.parametrize(
    "option", [{"method": "x"}, {"tolerance": 2}, {"threads": 0}, {"time_limit": -1}, {"soft": 0}]
)
def test_bad_options(option, triangle):
    with pytest.raises(ValueError, match="must|not one of|unknown"):
        maxchain.solve(triangle, "uniform", **option)


def test_options_of_the_wrong_kind_of_problem(triangle):
    with pytest.raises(TypeError, match="stays"):
        maxchain.feasibility(triangle, "uniform", stays=True)
    with pytest.raises(ValueError, match="for a table"):
        maxchain.feasibility(triangle, "uniform", assume="h1")
    with pytest.raises(ValueError, match="needs its weights"):
        maxchain.feasibility(triangle)


def test_the_certificate_is_a_farkas_vector_of_the_system(triangle):
    with pytest.raises(maxchain.Infeasible, match="stay=True") as caught:
        maxchain.solve(triangle, [6, 2, 2])
    proof = caught.value.certificate
    assert (proof.overloaded, proof.successors) == ([0], [1, 2])
    assert proof.deficit == pytest.approx(0.2)
    system = maxchain.system(triangle, [6, 2, 2])
    y = np.concatenate([proof.u, proof.v, proof.w])
    assert (system.D.T @ y).min() >= -1e-15 and system.b @ y < -0.1


@pytest.mark.parametrize(
    ("method", "backend"), [("flow", None), ("lp", "microlp"), ("farkas", None)]
)
def test_feasibility(method, backend, triangle, table):
    assert maxchain.feasibility(table, method=method, backend=backend).method == method
    assert not maxchain.feasibility(triangle, [6, 2, 2], method=method, backend=backend)


def test_compare(table, tmp_path):
    comparison = maxchain.compare(table)
    assert comparison.status == "optimal" and comparison.greatest_difference < 1e-5
    assert comparison.runs["newton"].history
    comparison.plot(tmp_path / "race.svg")
    assert ElementTree.parse(tmp_path / "race.svg").getroot().tag.endswith("svg")


def test_a_saved_result_verifies_for_its_own_problem_only(triangle, tmp_path):
    maxchain.solve(triangle, [3, 4, 5]).save(tmp_path / "result.json")
    saved = maxchain.load(tmp_path / "result.json")
    maxchain.verify(saved, triangle, [3, 4, 5])
    with pytest.raises(maxchain.NotVerified):
        maxchain.verify(saved, triangle, [3, 4, 6])


def test_everything_pickles(table, triangle):
    def copied(value):
        return pickle.loads(pickle.dumps(value))

    result = maxchain.complete(table)
    copy = copied(copied(result))
    assert (copy.matrix == result.matrix).all()
    assert (copy.report, copy.plot()) == (result.report, result.plot())
    with pytest.raises(maxchain.Infeasible) as caught:
        maxchain.solve(triangle, {"a": 6, "b": 2, "c": 2})
    assert str(copied(caught.value)) == str(caught.value)
    assert copied(caught.value).result.plot() == caught.value.result.plot()
    assert copied(caught.value.certificate).overloaded == ["a"]
    assert copied(maxchain.Stopped("why", result)).result.status == "optimal"
    for value in (maxchain.compare(table), maxchain.analyze(result)):
        assert repr(copied(value)) == repr(value)


@pytest.mark.parametrize("weight", [3, 60])
def test_labels_stay_text_in_a_notebook(weight, triangle):
    try:
        result = maxchain.solve(triangle, {"<script>": weight, "b": 4, "c": 5})
    except maxchain.Infeasible as error:
        result = error.result
    page = ElementTree.fromstring(result._repr_html_())
    assert page.find(".//script") is None and "<script>" in "".join(page.itertext())
