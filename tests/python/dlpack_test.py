"""Arrays of other libraries. Without --libraries, those that are absent are skipped."""

import os
import pickle
from importlib import import_module
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pytest
import warpfit
from numpy.testing import assert_allclose

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


class Library(NamedTuple):
    name: str
    module: Any
    put: Any
    get: Any


def load(name):
    if name == "emulated":
        module = import_module("emulated_array")
        return Library(name, module, module.asarray, lambda array: array.host)
    module = import_module(name.removesuffix("-cuda"))
    if name == "cupy":
        return Library(name, module, module.asarray, module.asnumpy)
    if name == "jax":
        module.config.update("jax_enable_x64", True)
        return Library(name, module, module.numpy.asarray, np.asarray)
    device = "cpu" if name == "torch" else "cuda"
    return Library(
        name, module, lambda a: module.tensor(a, device=device), lambda a: a.cpu().numpy()
    )


def pytest_generate_tests(metafunc):
    names = metafunc.config.getoption("libraries") or "torch,jax"
    metafunc.parametrize("library", names.split(","), indirect=True)


@pytest.fixture
def library(request):
    if not request.config.getoption("libraries"):
        pytest.importorskip(request.param)
    return load(request.param)


def device_name(array):
    kind, index = array.__dlpack_device__()
    return "cpu" if kind == 1 else f"cuda:{index}"


ESTIMATORS = {
    "least squares": lambda: warpfit.LinearRegression(),
    "ridge": lambda: warpfit.Ridge(3),
    "lasso": lambda: warpfit.Lasso(0.1),
    "quantile": lambda: warpfit.QuantileRegressor(alpha=0),
    "sgd": lambda: warpfit.SGDRegressor(max_iter=2, random_state=0),
    "mlp": lambda: warpfit.MLPRegressor(hidden_layer_sizes=3, max_iter=2, random_state=0),
}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_fits_and_predictions_stay_on_the_device(library, rows, kind, dtype):
    X, y = (array[:40].astype(dtype) for array in rows[:2])
    want = ESTIMATORS[kind]().fit(X, y)
    there = library.put(X)
    got = ESTIMATORS[kind]().fit(there, library.put(y))
    assert got.device_ == device_name(there)

    predictions = pickle.loads(pickle.dumps(got)).predict(there)
    assert type(predictions) is type(there)
    assert device_name(predictions) == device_name(there)
    assert library.get(predictions).dtype == dtype
    tolerance = 1e-10 if dtype == np.float64 else 1e-4
    assert_allclose(library.get(predictions), want.predict(X), atol=tolerance)
    assert got.score(there, library.put(y)) == pytest.approx(want.score(X, y), abs=tolerance)
    assert_allclose(library.get(there), X, rtol=0)


def test_any_strides_and_types_work(library, rows):
    X, y, _ = rows
    whole = library.put(np.round(X * 10))
    for there in (
        library.put(X.T.copy()).T,
        whole[:, ::2],
        whole[:, 1:3],
        library.put(np.round(X * 10).astype(np.int32)),
    ):
        want = warpfit.LinearRegression().fit(library.get(there), y.astype(np.float32))
        got = warpfit.LinearRegression().fit(there, library.put(y.astype(np.float32)))
        assert_allclose(got.coef_, want.coef_, rtol=1e-10)
        assert_allclose(
            library.get(got.predict(there)), want.predict(library.get(there)), atol=1e-10
        )


def test_targets_and_weights_may_stay_on_the_host(library, rows):
    X, y, weights = rows
    for targets in (y, np.c_[y, -y], np.asfortranarray(np.c_[y, -y]), np.c_[y, -y][:, 0]):
        want = warpfit.LinearRegression().fit(X, targets, weights)
        got = warpfit.LinearRegression().fit(library.put(X), targets, list(weights))
        assert_allclose(library.get(got.predict(library.put(X))), want.predict(X), atol=1e-10)


def test_inference_and_partial_fit(library, rows):
    X, y, _ = rows
    there = library.put(X), library.put(y)
    want = warpfit.LinearRegression(cov_type="hc3").fit(X, y)
    got = warpfit.LinearRegression(cov_type="hc3").fit(*there)
    assert_allclose(got.std_errors_, want.std_errors_, rtol=1e-9)
    for end, wanted in zip(got.predict_interval(there[0]), want.predict_interval(X), strict=True):
        assert device_name(end) == device_name(there[0])
        assert_allclose(library.get(end), wanted, atol=1e-9)

    chunked = warpfit.LinearRegression().partial_fit(X[:50], y[:50])
    chunked.partial_fit(there[0][50:], there[1][50:])
    assert_allclose(chunked.coef_, want.coef_, rtol=1e-10)


def test_many_fits_stay_on_the_device(library, rows):
    X, y = (array[:60] for array in rows[:2])
    keys = np.arange(60, dtype=np.int32) % 3
    there = library.put(X), library.put(y)
    want = warpfit.fit_groups(X, y, keys, outputs=["coefficients", "fitted"])
    for groups in (keys, library.put(keys)):
        got = warpfit.fit_groups(*there, groups)
        assert got.device == device_name(got.coefficients) == device_name(there[0])
        assert_allclose(library.get(got.coefficients), want.coefficients, atol=1e-10)
        assert_allclose(library.get(got.predict(there[0], groups)), want.fitted, atol=1e-10)
    want = warpfit.fit_rolling(X, y, 15, groups=keys)
    got = warpfit.fit_rolling(*there, 15, groups=library.put(keys))
    assert_allclose(library.get(got.status), want.status)
    assert_allclose(library.get(got.coefficients), want.coefficients, atol=1e-10)


def test_bad_arrays_are_rejected(library, rows):
    X, y, _ = rows
    model = warpfit.LinearRegression().fit(X, y)
    holed = X.copy()
    holed[7, 2] = np.nan
    for bad, message in [
        (holed, "NaN"),
        (X[:, 0], "2D array"),
        (X[:0], "shape"),
        (X + 1j, "Complex data"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(library.put(bad), library.put(y))
        with pytest.raises(ValueError, match=message):
            model.predict(library.put(bad))

    there = library.put(X)
    if device_name(there) != "cpu":
        with pytest.raises(ValueError, match="y is in device memory"):
            model.fit(X, library.put(y))
        model.set_params(device="cpu")
        with pytest.raises(ValueError, match="device is cpu"):
            model.fit(there, y)
        with pytest.raises(ValueError, match="device is cpu"):
            model.predict(there)
    if library.name.startswith("torch"):
        with pytest.raises(TypeError, match="detach"):
            model.fit(there.requires_grad_(), y)


def test_work_on_the_producers_stream_comes_first(library, rows):
    X, y, _ = rows
    want = warpfit.LinearRegression().fit(X, y).predict(X)
    there, targets, stale = library.put(X), library.put(y), library.put(0 * X)
    model = warpfit.LinearRegression().fit(there, targets)  # A first fit allocates, which waits.
    if library.name == "emulated":
        library.module.requested_streams.clear()
        assert_allclose(library.get(model.fit(there, targets).predict(there)), want, atol=1e-10)
        assert library.module.requested_streams == [1, 1, 1]
        return

    if library.name == "torch-cuda":
        stream = library.module.cuda.stream(library.module.cuda.Stream())
    elif library.name == "cupy":
        stream = library.module.cuda.Stream(non_blocking=True)
    else:
        pytest.skip("this library shows no streams")
    ballast = library.put(np.zeros(1 << 27, np.float32))
    library.get(ballast[:1])
    with stream:
        for _ in range(50):
            ballast += 1
        stale += there
        got = library.get(model.fit(stale, targets).predict(stale))
    assert_allclose(got, want, atol=1e-10)


def test_host_data_can_be_sent_to_a_gpu(library, rows):
    X, y, _ = rows
    device = device_name(library.put(X))
    model = warpfit.LinearRegression(device=device).fit(X, y)
    assert model.device_ == device
    assert device == "cpu" or device in warpfit.devices()["gpus"]
    assert_allclose(model.predict(X), warpfit.LinearRegression().fit(X, y).predict(X), atol=1e-10)
    warpfit.release_memory()


@pytest.mark.filterwarnings("error")
def test_jax_keeps_float64_results_in_32_bit_mode(library, rows):
    if library.name != "jax":
        pytest.skip("only JAX has a 32-bit mode")
    library.module.config.update("jax_enable_x64", False)
    X, y = rows[0].astype(np.float32) + 30000, rows[1] + 1.7e9
    keys = np.arange(200, dtype=np.int32) % 3
    actual = warpfit.fit_groups(library.put(X), y, library.put(keys))
    expected = warpfit.fit_groups(X, y, keys)
    assert_allclose(library.get(actual.coefficients), expected.coefficients, rtol=1e-9)
    predictions = library.get(actual.predict(library.put(X), keys))
    assert_allclose(predictions, expected.predict(X, keys), rtol=1e-13)

    model = warpfit.LinearRegression().fit(library.put(X), y)
    assert_allclose(library.get(model.predict(library.put(X))), model.predict(X), rtol=1e-13)
    ends = model.predict_interval(library.put(X))
    assert_allclose([library.get(end) for end in ends], model.predict_interval(X), rtol=1e-13)
    narrow = library.put(rows[0]).astype("bfloat16")
    assert warpfit.LinearRegression().fit(narrow, rows[1]).score(narrow, rows[1]) > 0.7


def test_float64_targets_and_cluster_labels_beside_float32_features(library, rows):
    X, y, clusters = rows[0].astype(np.float32), rows[1] + 1.7e9, np.arange(200) % 9
    model = warpfit.LinearRegression(cov_type="cluster")
    expected = model.fit(X.astype(float), y, clusters=clusters).std_errors_
    model.fit(library.put(X), library.put(y), clusters=library.put(clusters))
    assert_allclose(model.std_errors_, expected, rtol=1e-6)


def test_cuda_array_interface_is_read_through_cupy(library, rows, monkeypatch):
    X, y, _ = rows
    device_array = library.put(X)
    if device_name(device_array) == "cpu":
        pytest.skip("the interface describes GPU memory")
    monkeypatch.setattr(
        "warpfit._dlpack.import_module",
        {"cupy": SimpleNamespace(asarray=lambda _: device_array)}.get,
    )
    expected = warpfit.LinearRegression().fit(X, y).predict(X)
    for members in ({"__cuda_array_interface__": {}}, {"to_cupy": lambda _: device_array}):
        source = type("DeviceArray", (), {"shape": X.shape, **members})()
        model = warpfit.LinearRegression().fit(source, y)
        assert model.device_ == device_name(device_array)
        assert_allclose(library.get(model.predict(source)), expected, atol=1e-10)
