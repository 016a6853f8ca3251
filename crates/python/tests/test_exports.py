"""What pandas, NumPy, SciPy and NetworkX write by default reads back right, or is refused with a
remedy that works."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_allclose

import maxchain

COUNTS = np.array(
    [[0, 3, 1, 0, 0], [2, 0, 2, 0, 4], [1, 1, 0, 6, 0], [0, 0, 5, 0, 3], [7, 0, 0, 1, 0]]
)
CHAIN = COUNTS / COUNTS.sum(axis=1, keepdims=True)
# These could pass for labels.
WEIGHTS = np.array([3, 4, 5, 2, 1])
PATHS = [[1, 0, 2, 3, 4, 0, 1], [2, 1, 4, 3, 2], [4, 0, 1, 2, 0, 1]]
NUMBERS = [1, 2, 3, 4, 5]
WORDS = ["a", "b", "c", "d", "e"]
TUPLES = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0)]

each_labelling = pytest.mark.parametrize(
    "labels", [list(range(5)), NUMBERS, WORDS, TUPLES], ids=["from 0", "from 1", "words", "tuples"]
)


def digraph(matrix, labels, kind=nx.DiGraph):
    graph = kind()
    graph.add_weighted_edges_from(
        (labels[row], labels[col], matrix[row, col]) for row, col in np.argwhere(matrix)
    )
    return graph


def edges(matrix, labels):
    return nx.to_pandas_edgelist(digraph(matrix, labels))


def square(matrix, labels):
    index = pd.Index(labels, tupleize_cols=False)
    return pd.DataFrame(matrix, index=index, columns=index)


def triples(matrix, labels):
    return edges(matrix, labels).set_axis(range(3), axis=1)


def keyed(matrix, labels):
    return nx.to_pandas_edgelist(digraph(matrix, labels, nx.MultiDiGraph), edge_key="key")


# How a matrix is written; whether as a square; and whether with its labels.
MATRIX_WRITERS = {
    "write_edgelist": (lambda m, x, f: nx.write_edgelist(digraph(m, x), f), False, True),
    "weighted": (lambda m, x, f: nx.write_weighted_edgelist(digraph(m, x), f), False, True),
    "edge frame": (lambda m, x, f: edges(m, x).to_csv(f), False, True),
    "no index": (lambda m, x, f: edges(m, x).to_csv(f, index=False), False, True),
    "multigraph": (lambda m, x, f: keyed(m, x).to_csv(f), False, True),
    "triples": (lambda m, x, f: triples(m, x).to_csv(f), False, True),
    "square frame": (lambda m, x, f: square(m, x).to_csv(f), True, True),
    "square, no index": (lambda m, x, f: square(m, x).to_csv(f, index=False), True, True),
    "savetxt": (lambda m, x, f: np.savetxt(f, m), True, False),
    "dense mmwrite": (lambda m, x, f: mmwrite(f, m), False, False),
    "sparse mmwrite": (lambda m, x, f: mmwrite(f, sp.coo_array(m)), False, False),
}


def mmwrite(file, matrix):
    with file.open("wb") as out:
        scipy.io.mmwrite(out, matrix)


def places(found, labels):
    """Where each of `labels` is among those `found` in a file."""
    return [list(found).index(str(label)) for label in labels]


def check_graph(file, labels, **options):
    for prior in (False, True):
        result = maxchain.solve(file, parry=True, prior=prior, **options)
        order = places(result.labels, labels)
        expected = maxchain.solve(COUNTS, parry=True, prior=prior).matrix
        assert_allclose(result.matrix.toarray()[np.ix_(order, order)], expected, atol=1e-9)


def check_chain(file, labels, **options):
    analysis = maxchain.analyze(file, **options)
    law = analysis.stationary[places(analysis.labels, labels)]
    assert_allclose(law, np.linalg.matrix_power(CHAIN, 512)[0])


@each_labelling
@pytest.mark.parametrize("writer", MATRIX_WRITERS)
def test_a_graph_and_a_chain(writer, labels, tmp_path):
    write, is_square, keeps_labels = MATRIX_WRITERS[writer]
    file, found = tmp_path / "export", labels if keeps_labels else NUMBERS
    write(COUNTS, labels, file)
    if is_square:
        with pytest.raises(ValueError, match="adjacency=True"):
            maxchain.solve(file, parry=True)
    check_graph(file, found, adjacency=is_square)
    write(CHAIN, labels, file)
    check_chain(file, found)


def test_numbered_columns_over_numbers_need_a_word(tmp_path):
    file = tmp_path / "export"
    triples(COUNTS, NUMBERS).to_csv(file, index=False)
    with pytest.raises(ValueError, match="header=True"):
        maxchain.solve(file, parry=True)
    check_graph(file, NUMBERS, header=True)
    np.savetxt(file, triples(COUNTS, NUMBERS))
    check_graph(file, NUMBERS)


@pytest.mark.parametrize(
    "write",
    [nx.write_adjlist, nx.write_multiline_adjlist, nx.write_gml, nx.write_graphml, nx.write_pajek],
)
def test_other_formats_of_networkx_are_refused(write, tmp_path):
    write(nx.cycle_graph(4, nx.DiGraph), tmp_path / "export")
    with pytest.raises(ValueError, match="write_edgelist"):
        maxchain.solve(tmp_path / "export", parry=True)


def test_binary_files_are_refused(tmp_path):
    np.save(tmp_path / "dense.npy", COUNTS)
    sp.save_npz(tmp_path / "sparse.npz", sp.csr_array(COUNTS))
    for name, remedy in [("dense.npy", "savetxt"), ("sparse.npz", "mmwrite")]:
        with pytest.raises(ValueError, match=remedy):
            maxchain.solve(tmp_path / name, parry=True)


def series(labels):
    return pd.Series(WEIGHTS, index=pd.Index(labels, tupleize_cols=False))


WEIGHT_WRITERS = {
    "series": lambda x, f: series(x).to_csv(f),
    "no header": lambda x, f: series(x).to_csv(f, header=False),
    "no index": lambda x, f: series(x).to_csv(f, index=False),
    "named index": lambda x, f: series(x).rename_axis("junction").to_csv(f),
    "value_counts": lambda x, f: series(x).index.repeat(WEIGHTS).value_counts().to_csv(f),
    "frame": lambda x, f: pd.DataFrame({"node": x, "cars": WEIGHTS}).to_csv(f),
    "savetxt": lambda x, f: np.savetxt(f, WEIGHTS),
    "mmwrite": lambda x, f: mmwrite(f, WEIGHTS[:, None]),
}


@each_labelling
@pytest.mark.parametrize("writer", WEIGHT_WRITERS)
def test_weights(writer, labels, tmp_path):
    square(COUNTS, labels).to_csv(tmp_path / "graph")
    WEIGHT_WRITERS[writer](labels, tmp_path / "weights")
    result = maxchain.solve(tmp_path / "graph", tmp_path / "weights", adjacency=True, stay=True)
    assert_allclose(result.stationary, WEIGHTS / WEIGHTS.sum())


def panel(paths):
    rows = [(who, time, state) for who, path in enumerate(paths) for time, state in enumerate(path)]
    return pd.DataFrame(rows, columns=["id", "time", "state"]).sample(frac=1, random_state=1)


@each_labelling
def test_paths(labels, tmp_path):
    paths = [[labels[state] for state in path] for path in PATHS]
    template = square(np.ones((5, 5)), labels)
    template.iloc[4] = np.nan
    expected = maxchain.estimate(*paths, template=template).table
    by_time = panel(paths).set_index(["id", "time"])["state"]
    padded = pd.DataFrame([path + [None] * (7 - len(path)) for path in paths])
    for frame in (panel(paths), padded, by_time):
        frame.to_csv(tmp_path / "paths")
        for given in (frame, tmp_path / "paths"):
            assert_allclose(maxchain.estimate(given, template=template).table, expected)
    files = [tmp_path / f"path {number}" for number in range(len(paths))]
    writers = [lambda path, file: pd.Series(path).to_csv(file)]
    writers += [lambda path, file: np.savetxt(file, path)] * isinstance(labels[0], int)
    for write in writers:
        for path, file in zip(paths, files, strict=True):
            write(path, file)
        assert_allclose(maxchain.estimate(*files, template=template).table, expected)
