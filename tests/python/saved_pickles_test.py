"""Pickles that releases saved must load, predict, summarise and continue training."""

import pickle
from pathlib import Path

import pandas as pd
import pytest
import warpfit
from numpy.testing import assert_allclose
from pickle_samples import record_outputs
from sklearn.base import BaseEstimator, clone

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

SAMPLES = sorted(p for p in Path(__file__).parent.glob("data/*/*.pickle") if p.stem != "inputs")


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_sample_reproduces_its_outputs(path):
    columns, target, groups = pickle.loads(path.with_stem("inputs").read_bytes())
    X, y = pd.DataFrame(columns), pd.Series(target, name="y")
    loaded, expected = pickle.loads(path.read_bytes())
    for model in (loaded, pickle.loads(pickle.dumps(loaded))):
        actual = record_outputs(model, X, y, groups)
        for name, values in expected.items():
            assert_allclose(actual[name], values, rtol=1e-9, atol=1e-12, err_msg=name)
    if hasattr(loaded, "summary"):
        assert {"intercept", "a", "b"} <= set(loaded.summary().split())
    if isinstance(loaded, BaseEstimator):
        assert clone(loaded).get_params() == loaded.get_params()


def test_every_estimator_has_a_sample():
    saved = {type(pickle.loads(path.read_bytes())[0]) for path in SAMPLES}
    exported = [getattr(warpfit, name) for name in warpfit.__all__]
    assert {kind for kind in exported if hasattr(kind, "fit")} <= saved
