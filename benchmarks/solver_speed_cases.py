"""The sweeps that `solver_speed` times, each with the peer's calls that make the same fits."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn import ensemble, linear_model
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import HuberRegressor, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, SVR, NuSVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBRegressor

import biasvar as bv


def compute_friedman1(X):
    """Return Friedman's first function, reusing columns if X has fewer than five."""
    x = X[:, np.arange(5) % X.shape[1]].T
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


@dataclass(frozen=True)
class Sweep:
    name: str
    estimator: BaseEstimator
    grid: dict
    target_speedup: float | None = None
    scheme: str = "bootstrap"  # or "disjoint", "simulate" or "select"
    row_count: int = 500  # of each training set, and of the test set
    feature_count: int = 20
    replicates: int = 200
    peer_replicates: int = 40  # The peer's time is extrapolated from this many.
    text_column_count: int = 0
    has_positive_target: bool = False
    peer_model: tuple = ()  # the peer's estimator and grid, if they differ

    @property
    def process(self):
        return bv.Process(
            lambda rng, row_count: rng.random((row_count, self.feature_count)),
            compute_friedman1,
            noise=1,
        )

    def sample(self, row_count, seed):
        X, y = self.process.sample(row_count, seed)
        if is_classifier(self.estimator):
            y = (y > 14).astype(int)
        elif self.has_positive_target:
            y = np.exp(y / 10)
        if self.text_column_count:
            X = pd.DataFrame(X)
            for column in X.columns[-self.text_column_count :]:
                X[column] = (X[column] * 4).astype(int).map("level {}".format)
        return X, y

    def make_biasvar_call(self, n_jobs):
        """Return a function that runs the sweep. The data is drawn now, so it is not timed.

        The function looks up `bv`'s attribute, so its first call includes the lazy import.
        """
        options = {"sweep": self.grid, "n_jobs": n_jobs}
        table_size = 2 * self.row_count if self.scheme == "disjoint" else self.row_count
        X, y = self.sample(table_size, 0)
        if self.scheme == "select":
            return lambda: bv.select(self.estimator, X, y, **options)
        options["replicates"] = self.replicates
        if self.scheme == "simulate":
            options |= {"n_train": self.row_count, "n_test": self.row_count}
            return lambda: bv.simulate(self.estimator, self.process, **options)
        options |= {"test": self.sample(self.row_count, 1), "resampling": self.scheme}
        return lambda: bv.decompose(self.estimator, X, y, **options)

    def make_peer_calls(self):
        """Return the peer's calls, and the factor that scales their time to the whole sweep."""
        from mlxtend.evaluate import bias_variance_decomp

        estimator, grid = self.peer_model or (self.estimator, self.grid)
        train, test = self.sample(self.row_count, 0), self.sample(self.row_count, 1)
        if self.scheme == "select":
            return [partial(GridSearchCV(estimator, grid, cv=10, refit=False).fit, *train)], 1
        fit_count = 2 * self.replicates if self.scheme == "disjoint" else self.replicates
        timed_fit_count = min(self.peer_replicates, fit_count)
        loss = "0-1_loss" if is_classifier(estimator) else "mse"

        def run_peer(params, num_rounds):
            variant = clone(estimator).set_params(**params)
            bias_variance_decomp(
                variant, *train, *test, loss=loss, num_rounds=num_rounds, random_seed=0
            )

        run_peer(ParameterGrid(grid)[0], 1)  # a warm-up, so that import time is not extrapolated
        calls = [partial(run_peer, params, timed_fit_count) for params in ParameterGrid(grid)]
        return calls, fit_count / timed_fit_count


def make_variant(sweep, suffix, target_speedup=None, **changes):
    return replace(sweep, name=f"{sweep.name}, {suffix}", target_speedup=target_speedup, **changes)


def add_transformer(transformer, sweep, suffix, **changes):
    estimator = Pipeline([("prepare", transformer), ("model", sweep.estimator)])
    grid = {f"model__{name}": values for name, values in sweep.grid.items()}
    return make_variant(sweep, suffix, estimator=estimator, grid=grid, **changes)


def make_ensemble_sweep(name, estimator, target_speedup=8):
    grid = {"n_estimators": list(range(10, 101, 10))}
    return Sweep(
        f"{name}, 10 sizes", estimator, grid, target_speedup, replicates=20, peer_replicates=4
    )


def make_glm_sweep(name, estimator, **changes):
    sweep = Sweep(f"{name}, 12 penalties", estimator, {"alpha": np.logspace(-3, 2, 12)})
    return add_transformer(StandardScaler(), sweep, "scaled", target_speedup=25, **changes)


DEGREES = list(range(1, 13))
RAW_POWERS = make_pipeline(PolynomialFeatures(), LinearRegression())
RAW_POWERS_GRID = {"polynomialfeatures__degree": DEGREES}
POLYNOMIAL = Sweep(
    "polynomial, 12 degrees",
    bv.PolynomialRegression(),
    {"degree": DEGREES},
    100,
    feature_count=1,
    peer_model=(RAW_POWERS, RAW_POWERS_GRID),
)
RIDGE = Sweep("ridge, 30 penalties", Ridge(), {"alpha": np.logspace(-3, 3, 30)}, 100)
KNN = Sweep("k-NN, k = 1..30", KNeighborsRegressor(), {"n_neighbors": range(1, 31)}, 100)
TREE = Sweep("tree, 15 depths", DecisionTreeRegressor(), {"max_depth": range(1, 16)}, 25)
LASSO = Sweep("lasso, 30 penalties", Lasso(), {"alpha": np.logspace(-4, 0, 30)}, 20)
FOREST = make_ensemble_sweep("forest", ensemble.RandomForestRegressor())
HUBER = Sweep("refit: Huber, 3 values", HuberRegressor(), {"epsilon": [1.2, 1.5, 2]}, 1.8)
LEAF_COUNT_GRID = {"max_leaf_nodes": np.geomspace(2, 256, 15).round().astype(int)}
CATBOOST = CatBoostRegressor(
    learning_rate=0.1, verbose=False, allow_writing_files=False, thread_count=1
)
SVM_SIZES = {"replicates": 100, "peer_replicates": 20}
COLUMN_TRANSFORMER = make_column_transformer(
    (StandardScaler(), list(range(16))), (OneHotEncoder(sparse_output=False), list(range(16, 20)))
)

SWEEPS_BY_TITLE = {
    "Targets": [
        POLYNOMIAL,
        RIDGE,
        KNN,
        TREE,
        replace(TREE, name="tree, 15 leaf counts", grid=LEAF_COUNT_GRID),
        replace(
            TREE, name="tree, 15 values of ccp_alpha", grid={"ccp_alpha": np.logspace(-3, 0, 15)}
        ),
        LASSO,
        FOREST,
        make_ensemble_sweep("bagging", ensemble.BaggingRegressor()),
        make_ensemble_sweep("boosting", ensemble.GradientBoostingRegressor()),
        make_ensemble_sweep("LightGBM", LGBMRegressor(n_jobs=1, verbose=-1), 9),
        make_ensemble_sweep("XGBoost", XGBRegressor(n_jobs=1), 9),
        make_ensemble_sweep("CatBoost", CATBOOST, 9),
        make_glm_sweep("logistic", LogisticRegression()),
        make_glm_sweep("Poisson", linear_model.PoissonRegressor(), has_positive_target=True),
        make_glm_sweep("gamma", linear_model.GammaRegressor(), has_positive_target=True),
        Sweep(
            "kernel ridge, 12 penalties",
            KernelRidge(kernel="rbf"),
            {"alpha": np.logspace(-4, 1, 12)},
            35,
            peer_replicates=20,
        ),
        Sweep("SVC, 8 values of C", SVC(), {"C": np.logspace(-1, 2, 8)}, 6, **SVM_SIZES),
        Sweep("SVR, 3 values of C", SVR(), {"C": [0.1, 1, 10]}, 3, **SVM_SIZES),
        add_transformer(StandardScaler(), RIDGE, "scaled", target_speedup=100),
        add_transformer(StandardScaler(), KNN, "scaled", target_speedup=100),
        make_variant(POLYNOMIAL, "5,000 rows", row_count=5000, target_speedup=60),
        make_variant(RIDGE, "5,000 rows", row_count=5000, target_speedup=60),
        HUBER,
        Sweep("refit: NuSVR, 3 values", NuSVR(), {"C": [0.1, 1, 10]}, 1.8, **SVM_SIZES),
    ],
    "Other uses": [
        make_variant(KNN, "classifier", estimator=KNeighborsClassifier()),
        make_variant(TREE, "classifier", estimator=DecisionTreeClassifier()),
        make_variant(FOREST, "classifier", estimator=ensemble.RandomForestClassifier()),
        *(make_variant(sweep, "disjoint", scheme="disjoint") for sweep in (RIDGE, KNN, TREE)),
        *(
            make_variant(sweep, "simulate", scheme="simulate")
            for sweep in (POLYNOMIAL, RIDGE, KNN, TREE)
        ),
        *(make_variant(sweep, "select", scheme="select") for sweep in (RIDGE, KNN, TREE)),
        make_variant(POLYNOMIAL, "raw powers", estimator=RAW_POWERS, grid=RAW_POWERS_GRID),
        add_transformer(COLUMN_TRANSFORMER, RIDGE, "encoded", text_column_count=4),
        add_transformer(COLUMN_TRANSFORMER, TREE, "encoded", text_column_count=4),
    ],
    "Other sizes": [
        *(make_variant(sweep, "50 rows", row_count=50) for sweep in (POLYNOMIAL, RIDGE, KNN, TREE)),
        *(
            make_variant(sweep, "5,000 rows", row_count=5000, peer_replicates=4)
            for sweep in (KNN, TREE, LASSO)
        ),
        *(
            make_variant(sweep, "2,000 replicates", replicates=2000)
            for sweep in (POLYNOMIAL, RIDGE, KNN)
        ),
    ],
}
