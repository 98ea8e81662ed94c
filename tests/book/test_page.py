from sklearn.neighbors import KNeighborsRegressor

import biasvar as bv
from biasvar.book.page import count_sweep_shapes


def count_knn_sweep_shapes(*neighbor_counts):
    model = bv.simulate(
        KNeighborsRegressor(),
        bv.generator("sine"),
        sweep={"n_neighbors": neighbor_counts},
        n_train=60,
        replicates=100,
    )
    counts = count_sweep_shapes(model)
    return [counts[key] for key in ("sweeps", "tradeoff", "u_shaped")]


def test_tradeoff_and_u_shape_are_counted_only_where_present():
    assert count_knn_sweep_shapes(1, 6, 40) == [1, 1, 1]
    assert count_knn_sweep_shapes(1, 6) == [0, 0, 0]
    assert count_knn_sweep_shapes(20, 30, 40)[2] == 0
