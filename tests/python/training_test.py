"""SGDRegressor and MLPRegressor. Unshuffled and unscaled, they take scikit-learn's very steps."""

import numpy as np
import pytest
import warpfit
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model, neural_network
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

PEERS = {"SGDRegressor": linear_model.SGDRegressor, "MLPRegressor": neural_network.MLPRegressor}
SETTINGS = {
    "SGDRegressor": {"alpha": 0.05, "tol": None},
    "MLPRegressor": {"alpha": 0.5, "hidden_layer_sizes": (6, 3), "batch_size": 25},
}
each_kind = pytest.mark.parametrize("kind", PEERS)


def both(kind, scale=None, **parameters):
    parameters = {"shuffle": False, "random_state": 1, "max_iter": 8} | SETTINGS[kind] | parameters
    return getattr(warpfit, kind)(scale=scale, **parameters), PEERS[kind](**parameters)


def assert_same_training(got, want, X):
    names = ["n_iter_", "t_"]
    if isinstance(got, warpfit.SGDRegressor):
        pairs = [(got.coef_, want.coef_), (got.intercept_, want.intercept_)]
    else:
        pairs = list(zip(got.coefs_ + got.intercepts_, want.coefs_ + want.intercepts_, strict=True))
        names += ["n_layers_", "n_outputs_"]
    for ours, theirs in [*pairs, (got.predict(X), want.predict(X))]:
        assert ours.shape == theirs.shape
        assert_allclose(ours, theirs, rtol=1e-8, atol=1e-10)
    assert [getattr(got, name) for name in names] == [getattr(want, name) for name in names]


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        ("SGDRegressor", {}),
        ("SGDRegressor", {"loss": "huber", "epsilon": 0.7, "power_t": 0.1}),
        ("SGDRegressor", {"penalty": None, "learning_rate": "constant", "fit_intercept": False}),
        ("SGDRegressor", {"penalty": None, "tol": 0.01, "max_iter": 500}),
        ("MLPRegressor", {}),
        ("MLPRegressor", {"activation": "logistic", "beta_1": 0.8, "beta_2": 0.9, "epsilon": 0.01}),
        ("MLPRegressor", {"activation": "tanh", "solver": "sgd", "batch_size": "auto"}),
        ("MLPRegressor", {"activation": "identity", "solver": "sgd", "nesterovs_momentum": False}),
        ("MLPRegressor", {"hidden_layer_sizes": ()}),
        ("MLPRegressor", {"alpha": 0, "tol": 0.02, "max_iter": 500, "learning_rate_init": 0.01}),
    ],
)
def test_agrees_with_scikit_learn(rows, kind, parameters):
    X, y, _ = rows
    got, want = (model.fit(X, y) for model in both(kind, **parameters))
    assert_same_training(got, want, X)


def test_several_targets_and_their_loss_curve(rows):
    X, y, _ = rows
    got, want = (model.fit(X, np.c_[y, X[:, 0] ** 2]) for model in both("MLPRegressor", alpha=0))
    assert_same_training(got, want, X)
    assert_allclose(got.loss_curve_, want.loss_curve_, rtol=1e-9)


@each_kind
def test_partial_fit_and_warm_start_agree_with_scikit_learn(rows, kind):
    X, y, _ = rows
    models = both(kind)
    for model in models:
        for chunk in np.split(np.arange(200), [100, 150]):
            model.partial_fit(X[chunk], y[chunk])
    assert_same_training(*models, X)
    models = [model.fit(X, y).fit(X, y) for model in both(kind, warm_start=True)]
    assert_same_training(*models, X)


def test_initial_coefficients(rows):
    X, y, _ = rows
    models = [m.fit(X, y, coef_init=[1, 2, 3, 4], intercept_init=[5]) for m in both("SGDRegressor")]
    assert_same_training(*models, X)
    with pytest.raises(ValueError):
        models[0].fit(X, y, coef_init=[1, 2])


@each_kind
def test_scaling_is_a_standard_scaler_on_both_sides(rows, kind):
    X, y = rows[0] * 1e4 + 1e5, rows[1] * 1e6
    got, inner = both(kind, scale="standard")
    pipeline = make_pipeline(StandardScaler(), inner)
    want = TransformedTargetRegressor(pipeline, transformer=StandardScaler()).fit(X, y)
    assert_allclose(got.fit(X, y).predict(X), want.predict(X), rtol=1e-8)


def test_a_networks_weights_are_in_the_datas_units(rows):
    X, y, _ = rows
    model = warpfit.MLPRegressor(max_iter=3, random_state=0).fit(X, y)
    hidden = np.maximum(X @ model.coefs_[0] + model.intercepts_[0], 0)
    assert_allclose(hidden @ model.coefs_[1][:, 0] + model.intercepts_[1], model.predict(X))


@each_kind
@pytest.mark.parametrize("early_stopping", [False, True])
def test_the_defaults_learn_and_a_seed_repeats(rows, kind, early_stopping):
    X, y, _ = rows
    fits = [
        getattr(warpfit, kind)(random_state=seed, early_stopping=early_stopping).fit(X, y)
        for seed in (0, 0, 1)
    ]
    assert fits[0].score(X, y) > linear_model.LinearRegression().fit(X, y).score(X, y) - 0.05
    assert_array_equal(fits[0].predict(X), fits[1].predict(X))
    assert (fits[0].predict(X) != fits[2].predict(X)).any()


@each_kind
def test_trouble_is_reported(rows, kind, capsys):
    X, y, _ = rows
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        getattr(warpfit, kind)(max_iter=2, verbose=True).fit(X, y)
    assert "Iteration 2, loss = " in capsys.readouterr().out
    rate = {"eta0": 1e3} if kind == "SGDRegressor" else {"solver": "sgd", "learning_rate_init": 1e3}
    with pytest.raises(ValueError, match="diverged"):
        getattr(warpfit, kind)(**rate).fit(X, y)


def test_default_sgd_fits_rare_one_hot_levels_as_well_as_scikit_learn():
    random = np.random.default_rng(0)
    levels = np.minimum(random.zipf(2, 3000), 60) - 1
    X = np.c_[random.normal(size=(3000, 2)), np.eye(60)[levels]]
    y = X @ random.normal(size=62) + 0.3 * random.normal(size=3000)
    actual, expected = (
        kind(random_state=0).fit(X, y).score(X, y)
        for kind in (warpfit.SGDRegressor, linear_model.SGDRegressor)
    )
    assert actual >= expected


@each_kind
@pytest.mark.parametrize("chunk_rows", [2, 50])
def test_default_partial_fit_matches_scikit_learn_on_an_ordered_stream(kind, chunk_rows):
    random = np.random.default_rng(0)
    X = np.c_[np.linspace(-1.7, 1.7, 400), random.normal(size=400)]
    y = X @ [1, 0.5] + 0.3 * random.normal(size=400)
    actual, expected = both(kind, scale="auto", alpha=0)
    for start in range(0, 400, chunk_rows):
        for model in (actual, expected):
            model.partial_fit(X[start : start + chunk_rows], y[start : start + chunk_rows])
    assert actual.score(X, y) >= expected.score(X, y) - 1e-6
