"""Each fact against CVXPY or a closed form, and in each container."""

import pickle
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.sparse
from numpy.testing import assert_allclose

import maxchain

NAMES = list("abcd")
MOVES = np.array([[0, 1, 1, 0], [1, 0, 1, 1], [1, 1, 0, 1], [1, 1, 0, 1]])
MINUTES = np.array([[9, 1, 4, 9], [2, 9, 1, 3], [5, 1, 9, 2], [1, 3, 9, 1]])
WEIGHTS = np.array([2, 3, 2, 3])
PAIRS = list(zip(*np.nonzero(MOVES), strict=True))
EDGES = pd.DataFrame(
    [(NAMES[a], NAMES[b], MINUTES[a, b]) for a, b in PAIRS], columns=["from", "to", "minutes"]
)
WALK = MOVES / MOVES.sum(axis=1, keepdims=True)


def network():
    return nx.from_pandas_edgelist(EDGES, "from", "to", True, nx.DiGraph)


def reference(facts, kernel=MOVES, penalty=None):
    """The flow that CVXPY finds. `facts` and `penalty` take the flow and its row sums."""
    cp = pytest.importorskip("cvxpy")
    flow = cp.Variable((4, 4), nonneg=True)
    law = cp.sum(flow, axis=1)
    cost = sum(cp.rel_entr(flow[a, b], kernel[a, b] * law[a]) for a, b in PAIRS)
    cost += sum(cp.kl_div(*pair) * strength for strength, *pair in (penalty or nothing)(flow, law))
    always = [law == cp.sum(flow, axis=0), flow[MOVES == 0] == 0]
    digits = {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10}
    cp.Problem(cp.Minimize(cost), always + facts(flow, law)).solve("CLARABEL", **digits)
    return flow.value


def nothing(flow, law):
    return []


def minutes(flow):
    return sum(flow[a, b] * MINUTES[a, b] for a, b in PAIRS)


SHARES = WEIGHTS / WEIGHTS.sum()
CASES = {
    "known weights": (
        {"known_weights": {0: 0.1}},
        {"facts": lambda flow, law: [law[0] == 0.1, sum(law) == 1]},
    ),
    "weak softness": (
        {"stationary": WEIGHTS, "soft": 0.5},
        {
            "facts": lambda flow, law: [sum(law) == 1],
            "penalty": lambda flow, law: [(0.5, law[d], SHARES[d]) for d in range(4)],
        },
    ),
    "counts": (
        {"counts": {0: 3, 3: 5}, "link_counts": {(1, 2): 2}},
        {"facts": lambda flow, law: [law[0] == 3, law[3] == 5, flow[1, 2] == 2], "kernel": WALK},
    ),
    "soft counts": (
        {"counts": [3, None, None, 5], "link_counts": {(0, 1): 4}, "soft": 3},
        {
            "facts": nothing,
            "kernel": WALK,
            "penalty": lambda flow, law: [(3, law[0], 3), (3, law[3], 5), (3, flow[0, 1], 4)],
        },
    ),
    "a cap and a floor": (
        {"stationary": WEIGHTS, "costs": MINUTES, "mean": "<=1.7", "floor": 0.1},
        {
            "facts": lambda flow, law: (
                [law == SHARES, minutes(flow) <= 1.7]
                + [flow[a, b] >= 0.1 * law[a] for a, b in PAIRS]
            )
        },
    ),
    "two means": (
        {"parry": True, "costs": {"t": MINUTES, "a": {0: 1}}, "mean": ["t=2", "a>=0.3"]},
        {"facts": lambda flow, law: [sum(law) == 1, minutes(flow) == 2, law[0] >= 0.3]},
    ),
    "bounds": (
        {"stationary": WEIGHTS, "bounds": {(0, 1): (None, 0.3), (3, 3): (0.6, None)}},
        {"facts": lambda flow, law: [law == SHARES, flow[0, 1] <= 0.06, flow[3, 3] >= 0.18]},
    ),
    "one bound for all": (
        {"stationary": WEIGHTS, "bounds": (None, 0.52)},
        {"facts": lambda flow, law: [law == SHARES] + [flow[d] <= 0.52 * law[d] for d in range(4)]},
    ),
    "detailed balance": (
        {"stationary": WEIGHTS, "reversible": True, "prior_from": MINUTES},
        {
            "facts": lambda flow, law: (
                [law == SHARES] + [flow[a, b] == flow[b, a] for a, b in PAIRS if a > b]
            ),
            "kernel": MINUTES,
        },
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_every_call_takes_every_fact(name, tmp_path):
    options, model = CASES[name]
    result = maxchain.solve(MOVES, **options)
    assert result.error < 1e-6
    assert_allclose(result.flows, result.visits[:, None] * result.matrix)
    assert maxchain.feasibility(MOVES, **options)
    assert list(maxchain.compare(MOVES, methods=["newton"], **options).runs) == ["newton"]
    result.save(tmp_path / "result.json")
    maxchain.verify(maxchain.load(tmp_path / "result.json"), MOVES, **options)
    assert_allclose(pickle.loads(pickle.dumps(result)).flows, result.flows)
    assert maxchain.solve(MOVES, warm_start=result, **options).iterations < result.iterations
    assert_allclose(result.flows, reference(**model), atol=1e-4)


def test_costs_in_every_container(tmp_path):
    wanted = maxchain.solve(MOVES, WEIGHTS, costs=MINUTES, mean="<=1.7")
    assert wanted.means[0]["achieved"] == pytest.approx(1.7)
    EDGES.to_csv(file := tmp_path / "moves.csv", index=False)
    by_move = EDGES.set_index(["from", "to"])
    square = pd.DataFrame(MINUTES, NAMES, NAMES).iloc[::-1]
    matrices = np.where(MOVES, MINUTES, np.inf), scipy.sparse.coo_array(MINUTES), square
    lists = EDGES, by_move, by_move.minutes, by_move.minutes.to_dict(), file, str(file)
    own = None, "minutes", {"minutes": "minutes"}, {"minutes": MINUTES, "unused": None}
    for graph in EDGES, network():
        for costs in *matrices, *lists, *own:
            result = maxchain.solve(graph, WEIGHTS, costs=costs, mean="minutes <= 1.7")
            assert_allclose(result.to_numpy(), wanted.matrix, atol=1e-9)
    numbered = maxchain.solve(MOVES, WEIGHTS, costs=pd.DataFrame(MINUTES), mean="<=1.7")
    assert_allclose(numbered.matrix, wanted.matrix)


def test_costs_by_state_in_every_container():
    graph = network()
    graph.nodes["b"]["share"] = 1
    frame = pd.DataFrame({"room": NAMES, "share": [0, 1, 0, 0], "other": 7})
    for costs in None, {"b": 1}, [0, 1, 0, 0], frame, frame.set_index("room"), {"share": {"b": 1}}:
        result = maxchain.solve(graph, parry=True, costs=costs, mean="share=1/10")
        assert result.stationary[1] == pytest.approx(0.1)


def test_an_added_reverse_move_costs_what_the_listed_one_does():
    doors = pd.DataFrame({"from": [0, 1, 2], "to": [1, 2, 0], "minutes": [1, 2, 6]})
    directed = nx.from_pandas_edgelist(doors, "from", "to", True, nx.DiGraph)
    for graph in doors, directed, directed.to_undirected():
        result = maxchain.solve(graph, "uniform", undirected=True, mean="minutes<=9")
        assert result.means[0]["achieved"] == pytest.approx(3)


def test_the_multiplier_is_the_slope_of_the_entropy():
    caps = [{"mean": f"<={cap}"} for cap in (1.699, 1.7, 1.701, 0.5)]
    low, middle, high, tight = maxchain.solve_many(caps, MOVES, WEIGHTS, costs=MINUTES)
    slope = (high.entropy_rate - low.entropy_rate) / 0.002
    assert middle.means[0]["multiplier"] == pytest.approx(slope, rel=1e-4)
    # The least mean is a linear program.
    sums = [[pair[side] == state for pair in PAIRS] for side in (0, 1) for state in range(4)]
    least = scipy.optimize.linprog(MINUTES[MOVES > 0], A_eq=sums, b_eq=[*SHARES, *SHARES]).fun
    assert not tight and tight.certificate.attainable["value"] == pytest.approx(least)
    assert tight.certificate.facts[0]["fact"] == "mean"


def test_many_tables_and_graphs(table, completed, triangle, triangle_chain):
    problems = [{"table": table}, {"graph": triangle, "stationary": [3, 4, 5]}]
    first, second = maxchain.solve_many(problems, threads=2)
    assert_allclose(first.matrix, completed, atol=1e-9)
    assert_allclose(second.matrix, triangle_chain, atol=1e-9)
    with pytest.raises(ValueError, match="in problem 1"):
        maxchain.solve_many([{}, {"soft": 2}], triangle, parry=True)


def test_bounds_in_every_container(tmp_path):
    frame = pd.DataFrame({"from": ["a", "d"], "to": ["b", "d"], "min": [None, 0.6]})
    frame["max"] = [0.3, None]
    frame.to_csv(tmp_path / "bounds.csv", index=False)
    least, greatest = np.zeros((4, 4)), np.full((4, 4), np.inf)
    least[3, 3], greatest[0, 1] = 0.6, 0.3
    graph = network()
    graph.edges["d", "d"]["low"], graph.edges["a", "b"]["high"] = Fraction(3, 5), "30%"
    pairs = (least, greatest), ("low", "high"), (scipy.sparse.csr_array(least), {("a", "b"): 0.3})
    for bounds in frame, frame.set_index(["from", "to"]), tmp_path / "bounds.csv", *pairs:
        result = maxchain.solve(graph, WEIGHTS, bounds=bounds)
        assert result.binding == {"at_least": [("d", "d")], "at_greatest": [("a", "b")]}
        assert_allclose(result.to_numpy()[[3, 0], [3, 1]], [0.6, 0.3])


def test_a_column_of_bounds_may_be_empty():
    bounds = pd.DataFrame({"from": ["a"], "to": ["b"], "min": [None], "max": ["3/10"]})
    assert maxchain.solve(EDGES, WEIGHTS, bounds=bounds).matrix[0, 1] == pytest.approx(0.3)


def test_counts_in_every_container_and_flows_in_the_same(tmp_path):
    dense = np.where(MOVES, np.nan, 0)
    dense[0, 1] = 40
    wanted = maxchain.solve(MOVES, link_counts=dense, counts={3: 90})
    assert wanted.total == pytest.approx(wanted.flows.sum())
    frame = EDGES.assign(cars=[40] + [None] * 10).drop(columns="minutes")
    listed = maxchain.solve(frame, link_counts="cars", counts=pd.Series({"d": 90})).flows
    assert list(listed) == ["from", "to", "flow"]
    assert_allclose(listed.flow, wanted.flows[MOVES > 0])
    graph = network()
    graph.edges["a", "b"]["cars"], graph.nodes["d"]["seen"] = 40, 90
    flows = maxchain.solve(graph, link_counts="cars", counts="seen").flows
    assert_allclose(nx.to_numpy_array(flows, weight="flow"), wanted.flows)
    (tmp_path / "links.csv").write_text("from,to,count\na,b,40\n")
    (tmp_path / "counts.csv").write_text("state,count\nd,90\n")
    square = pd.DataFrame(MOVES, NAMES, NAMES)
    result = maxchain.solve(
        square, link_counts=tmp_path / "links.csv", counts=tmp_path / "counts.csv"
    )
    assert_allclose(result.flows.loc[NAMES, NAMES], wanted.flows)
    result.save_flows(tmp_path / "flows.csv")
    assert_allclose(pd.read_csv(tmp_path / "flows.csv").flow, listed.flow)


def test_reports_use_the_labels_as_given():
    graph = nx.DiGraph([(1, 2), (2, 3), (3, 1), ((0, 0), 9), (9, (0, 0))])
    counts = {(1, 2): 10, (2, 3): 40}
    result = maxchain.solve(graph, link_counts=counts, soft=1)
    # One ring has one flow x, and log(x/10) + log(x/40) = 0.
    assert result.flows.edges[3, 1]["flow"] == pytest.approx(20)
    assert result.unreached == [(0, 0), 9]
    assert {(shift["state"], shift["to"]) for shift in result.achieved["moved_most"]} == {*counts}
    with pytest.raises(maxchain.Infeasible, match='soft="auto"') as caught:
        maxchain.solve(graph, link_counts=counts)
    assert {tuple(fact["of"]) for fact in caught.value.certificate.facts} == {*counts}


def test_softness_by_cross_validation():
    counts = WALK * np.array([[200], [310], [190], [330]])
    result = maxchain.solve(MOVES, link_counts=counts, soft="auto")
    assert result.validation["held_out"] == len(PAIRS)
    chosen = maxchain.solve(MOVES, link_counts=counts, soft=result.soft)
    assert_allclose(result.flows, chosen.flows, rtol=1e-8)
    maxchain.verify(result, MOVES, link_counts=counts, soft="auto")


def test_facts_of_a_table():
    table = [[0.5, 0.5], [None, None]]
    for prior in {"prior": [[1, 1], [1, 3]]}, {"prior_from": {(1, 0): 1, (1, 1): 3}}:
        result = maxchain.complete(table, assume="none", **prior)
        assert_allclose(result.matrix[1], [0.25, 0.75], atol=1e-9)
        assert result.objective == pytest.approx(0, abs=1e-9)
    result = maxchain.complete(table, assume="none", counts=[20, 100])
    assert_allclose(result.flows, [[10, 10], [10, 90]])
    result = maxchain.complete(table, assume="none", bounds={(1, 0): (0.8, None)})
    assert_allclose(result.matrix[1], [0.8, 0.2])
    verdict = maxchain.feasibility(table, assume="none", bounds={(0, 0): (0.8, None)})
    assert not verdict and verdict.exact and verdict.certificate.explanation


def test_known_weights_go_with_the_file_of_a_graph_or_of_a_table(tmp_path):
    (tmp_path / "graph.csv").write_text("from,to\na,b\nb,a\nb,b\n")
    (tmp_path / "table.csv").write_text(",a,b\na,0.5,0.6\nb,?,?\n")
    assert maxchain.feasibility(tmp_path / "graph.csv", known_weights={"a": 0.5})
    assert not maxchain.feasibility(tmp_path / "graph.csv", known_weights={"a": 0.6})
    with pytest.raises(ValueError, match="sum to 1.1"):
        maxchain.feasibility(tmp_path / "table.csv", known_weights={"a": 0.5})


def test_max_iterations(long_path):
    with pytest.raises(maxchain.Stopped) as caught:
        maxchain.solve(*long_path, method="alpha-beta", max_iterations=3)
    assert caught.value.result.iterations <= 3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"counts": {"z": 1}}, "counts: there is no state 'z'"),
        ({"counts": {"a": -1}}, "not negative"),
        ({"counts": "cars"}, "no column or attribute"),
        ({"counts": {"a": 1}, "stationary": "uniform"}, "stationary and counts are two kinds"),
        ({"counts": {"a": 1}, "parry": True}, "give none"),
        ({"link_counts": {("a", "d"): 1}}, "not allowed"),
        ({"link_counts": np.ones((4, 4))}, "not allowed"),
        ({"link_counts": np.ones((3, 3))}, "shape"),
        ({"link_counts": {"ab": 1}}, r"\(from, to\)"),
        ({"link_counts": pd.concat([EDGES, EDGES])}, "from 'a' to 'b' has a second value"),
        ({"departures": 1}, "go together"),
        ({"departures": {"a": 1}, "arrivals": 1}, "'b' has no value"),
        ({"parry": True, "soft": 2}, "soft needs"),
        ({"stationary": "uniform", "soft": "much"}, "auto"),
        ({"parry": True, "floor": 2}, "floor must"),
        ({"parry": True, "bounds": {("a", "b"): (0.5, 0.4)}}, "least first"),
        ({"parry": True, "bounds": {("a", "d"): (None, 0.4)}}, "not allowed"),
        ({"parry": True, "bounds": 0.5}, "least, greatest"),
        ({"parry": True, "mean": "minutes<2"}, "NAME<=V"),
        ({"parry": True, "mean": "miles<=2"}, "miles"),
        ({"parry": True, "costs": EDGES, "mean": "miles<=2"}, "no cost is named"),
        ({"parry": True, "costs": MINUTES, "mean": ["a<=2", "b>=1"]}, "one cost"),
        ({"parry": True, "costs": [1, 2, np.inf, 4], "mean": "<=2"}, "finite"),
        ({"parry": True, "max_iterations": -1}, "max_iterations must"),
        ({"counts": {"--stay": 1}}, "no state '--stay'"),
    ],
)
def test_bad_facts(options, words):
    with pytest.raises(ValueError, match=words):
        maxchain.solve(EDGES, **options)


def test_a_label_that_looks_like_an_option_stays_as_it_is(triangle):
    with pytest.raises(maxchain.Infeasible, match='"--soft"'):
        maxchain.solve(triangle, {"--soft": 6, "b": 2, "c": 2})
