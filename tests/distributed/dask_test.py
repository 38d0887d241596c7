"""warpfit.dask on a cluster of two workers, against the estimators that run in one process."""

import os
import pickle
import signal
from pathlib import Path

import numpy as np
import pytest
import warpfit

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
pd = pytest.importorskip("pandas")
on_dask = pytest.importorskip("warpfit.dask")

# Uneven, with empty partitions, and enough of them for two levels of merges.
CHUNKS = (0, 1, 40, 0, 9, 50, 3, 47, 20, 30)
random = np.random.default_rng(0)
X = random.normal(size=(200, 4)) * [1, 2, 0.5, 3] + [0, 30, -2, 0.5]
X[:, 0] += X[:, 2] + X[:, 3] / 4  # So that these can be its instruments.
Y = X @ random.normal(size=(4, 2)) + 4 + random.normal(size=(200, 2))
WEIGHTS = random.integers(0, 4, 200).astype(float)
FRAME = pd.DataFrame(X, columns=list("abcd")).assign(
    city=np.repeat(["Oslo", "Lima", "accra", "Pune"], 50), y=Y[:, 0], z=Y[:, 1], w=WEIGHTS
)


@pytest.fixture(scope="module", autouse=True)
def client():
    with distributed.Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        yield client


def spread(array, chunks=CHUNKS):
    return da.from_array(array, (chunks, *[3] * (array.ndim - 1)))


def assert_close(got, want, tolerance=1e-11):
    assert np.shape(got) == np.shape(want)
    np.testing.assert_allclose(got, want, rtol=tolerance, equal_nan=False)


def assert_same_model(got, want, tolerance=1e-11):
    assert_close(got.coef_, want.coef_, tolerance)
    assert_close(got.intercept_, want.intercept_, tolerance)


@pytest.mark.parametrize(
    ("name", "parameters", "y"),
    [
        ("LinearRegression", {}, Y[:, 0]),
        ("LinearRegression", {"fit_intercept": False}, Y),
        ("Ridge", {"alpha": [3, 50]}, Y),
        ("ElasticNet", {"alpha": 0.2}, Y[:, 0]),
        ("TwoStageLeastSquares", {"endogenous": [0], "instruments": [2, 3]}, Y[:, 0]),
    ],
)
def test_arrays_match_one_process(name, parameters, y):
    rows = spread(X), spread(y, 64), WEIGHTS  # Cut differently, and not cut at all.
    got = getattr(on_dask, name)(**parameters).fit(*rows)
    want = getattr(warpfit, name)(**parameters).fit(X, y, WEIGHTS)
    assert_same_model(got, want)
    assert_close(got.predict(rows[0]).compute(), want.predict(X), 1e-9)
    assert_close(got.score(*rows), want.score(X, y, WEIGHTS))
    if hasattr(want, "inference_"):
        assert_close(got.inference_.std_errors, want.inference_.std_errors)


@pytest.mark.parametrize(("name", "degree"), [("Filip", 10), ("Longley", 1)])
def test_nist_matches_one_process(name, degree):
    if "WARPFIT_DATA" not in os.environ:
        pytest.skip("WARPFIT_DATA is not set")
    path = Path(os.environ["WARPFIT_DATA"], "nist", f"{name}.csv")
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    terms, y = np.hstack([table[:, 1:] ** power for power in range(1, degree + 1)]), table[:, 0]
    got = on_dask.LinearRegression().fit(spread(terms, 13), y)
    assert_same_model(got, warpfit.LinearRegression().fit(terms, y), 1e-12)


def test_partitions_agree_on_levels():
    frame = dd.from_pandas(FRAME, npartitions=5).query("d > -3")  # Of unknown lengths.
    features, whole = ["a", "city", "b"], FRAME.query("d > -3")
    got = on_dask.LinearRegression().fit(frame[features], frame.y, frame.w)
    assert got.levels_ == {"city": ["Lima", "Oslo", "Pune", "accra"]}
    dummies = pd.get_dummies(whole[features], prefix_sep="=", drop_first=True)
    dummies = dummies[["a", "city=Oslo", "city=Pune", "city=accra", "b"]]
    want = warpfit.LinearRegression().fit(dummies, whole.y, whole.w)
    assert got.summary() == want.summary()
    assert_same_model(got, want)

    predictions = got.predict(frame[features]).compute()
    assert predictions.index.equals(whole.index)
    assert_close(predictions, want.predict(dummies), 1e-9)
    restored = pickle.loads(pickle.dumps(got))
    ends = restored.predict_interval(whole[features]), want.predict_interval(dummies)
    assert_close(*ends, 1e-9)
    with pytest.raises(ValueError, match="'city' has 'Quito', which is not a level"):
        got.predict(frame[features].assign(city="Quito")).compute()


def test_a_level_can_be_an_instrument():
    whole = FRAME.assign(a=FRAME.a + 5 * (FRAME.city == "Pune"))
    frame = dd.from_pandas(whole, npartitions=4)
    roles = ["a"], ["city=Pune", "c"]
    got = on_dask.TwoStageLeastSquares(*roles).fit(frame[["a", "c", "city"]], frame.y)
    dummies = pd.get_dummies(whole[["a", "c", "city"]], prefix_sep="=", drop_first=True)
    assert got.summary() == warpfit.TwoStageLeastSquares(*roles).fit(dummies, whole.y).summary()


def test_shuffled_frames_and_arrays_of_unknown_size_pair_up():
    frame = dd.from_pandas(FRAME, npartitions=3)
    want = warpfit.LinearRegression().fit(X, Y)
    shuffled = frame.shuffle("city")
    got = on_dask.LinearRegression().fit(shuffled[list("abcd")], shuffled[["y", "z"]])
    assert_same_model(got, want)
    assert_close(got.predict(frame[list("abcd")]).compute(), want.predict(X), 1e-9)
    assert_same_model(got.fit(frame[list("abcd")].to_dask_array(), frame[["y", "z"]]), want)


def test_partial_fit_adds_rows():
    got = on_dask.LinearRegression()
    for rows in slice(80), slice(80, None):
        got.partial_fit(spread(X[rows], 50), Y[rows])
    assert_same_model(got, warpfit.LinearRegression().fit(X, Y))


def test_predictions_wait_and_keep_their_model():
    model = on_dask.LinearRegression().fit(spread(X, 100), Y[:, 0])
    want, lazy = model.predict(X), model.predict(spread(X.astype(np.float32), 100))
    failing = model.predict(spread(X * np.nan, 100))
    model.coef_ *= 2
    got = lazy.compute()
    assert got.dtype == lazy.dtype == np.float32
    assert_close(got, want, 1e-5)
    with pytest.raises(ValueError, match="NaN"):
        failing.compute()


def test_bad_input_is_rejected_and_changes_nothing():
    model = on_dask.LinearRegression().fit(spread(X, 100), Y)
    before = model.coef_.copy()
    holed = X.copy()
    holed[60, 2] = np.nan
    frame = dd.from_pandas(FRAME, npartitions=2)
    ids = dd.from_pandas(pd.DataFrame({"id": np.arange(1002).astype(str), "y": 1.0}), 2)
    renamed = dd.from_map(lambda name: FRAME[[name]], ["a", "b"], enforce_metadata=False)
    for rows, message in [
        ((spread(holed), Y), "partition 5: .*NaN"),
        ((spread(X, 100), Y, np.r_[WEIGHTS[1:], -1]), "partition 1: .*weight"),
        ((spread(X), Y[1:]), "X has 200 rows, but y has 199"),
        ((spread(X[:0], 1), Y[:0]), "no rows"),
        ((spread(X), None), "y must be 1D or 2D"),
        ((frame[["a"]], frame.y.repartition(npartitions=1)), "2 partitions, but y has 1"),
        ((frame[["a"]], frame.y.map_partitions(lambda y: y[::-1])), "differ in their index"),
        ((frame[["city"]].mask(frame.city == "Pune"), frame.y), "missing value, at index 150"),
        ((frame[["a"]].assign(day=pd.Timestamp(0)), frame.y), "'day' holds datetime"),
        ((ids[["id"]], ids.y), "'id' has over 1000 levels"),
        ((renamed, spread(np.ones(400), 200)), r"partition 1: X has the columns \['b'\]"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(*rows)
    assert (model.coef_ == before).all()
    with pytest.raises(TypeError, match="must be a Dask array or frame"):
        model.fit(X, Y)
    with pytest.raises(ValueError, match="'cov_type'"):
        on_dask.LinearRegression(cov_type="hc1").fit(spread(X), Y)


def test_a_killed_worker_changes_no_bit(tmp_path):
    def end_this_worker_once(block, block_id=None):
        if block_id[0] == 5 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    rows = da.from_array(X, (CHUNKS, -1))
    want = on_dask.LinearRegression().fit(rows, Y)
    got = on_dask.LinearRegression().fit(rows.map_blocks(end_this_worker_once, meta=X[:0]), Y)
    assert (tmp_path / "killed").exists()
    assert_same_model(got, want, 0)
    assert_close(got.std_errors_, want.std_errors_, 0)
