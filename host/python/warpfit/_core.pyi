"""The extension. All but `devices`, `release_memory` and `DeviceError` is private."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, Literal, TypedDict, type_check_only

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Pair = tuple[_Floats, _Floats]

__version__: str

class DeviceError(RuntimeError): ...

# calls.cpp

@type_check_only
class _Devices(TypedDict):
    cpu_threads: int
    cpu_instructions: str
    gpus: dict[str, str]
    why_no_gpu: str

class Machine:
    def __init__(self, device: str, threads: int, /) -> None: ...

def devices() -> _Devices: ...
def release_memory() -> None: ...

# arrays.cpp

class Data:
    rows: int
    cols: int
    dtype: str
    order: Literal["C", "F"]
    on_gpu: bool
    def set_column_names(self, names: object, /) -> None: ...

def borrow(array: object, /) -> Data | None: ...
def all_finite(dense: object, /) -> bool: ...
def borrow_columns(columns: Sequence[object], /) -> Data | None: ...
def allocate_beside(machine: Machine, x: Data, columns: int | None, /) -> Any: ...
def copy(machine: Machine, source: Data, out: object, /) -> None: ...

# linear.cpp

class LinearModel:
    targets: int
    has_intercept: bool
    coefficients: _Floats
    intercepts: _Floats
    def __init__(self, coefficients: _Floats, intercepts: _Floats, /) -> None: ...
    def predict(self, machine: Machine, x: Data, out: object, /) -> None: ...

class RidgeFit:
    model: LinearModel
    device: str
    inaccurate: bool

class LeastSquaresFit:
    model: LinearModel
    device: str
    inaccurate: bool
    rank: int
    aliased: list[int]
    digits: float
    has_moments: bool

def fit_least_squares(
    machine: Machine,
    x: Data,
    y: Data,
    weights: Data | None,
    intercept: bool,
    coefficients_only: bool,
    /,
) -> LeastSquaresFit: ...
def extend_least_squares(
    machine: Machine, x: Data, y: Data, weights: Data | None, earlier: LeastSquaresFit, /
) -> LeastSquaresFit: ...
def fit_ridge(
    machine: Machine,
    x: Data,
    y: Data,
    weights: Data | None,
    intercept: bool,
    alphas: Sequence[float],
    /,
) -> RidgeFit: ...

# accumulator.cpp

class Accumulator:
    def __init__(self, intercept_or_fit: bool | LeastSquaresFit, /) -> None: ...
    def add(self, machine: Machine, x: Data, y: Data, weights: Data | None, /) -> None: ...
    def merge(self, other: Accumulator, /) -> None: ...
    def least_squares(self, machine: Machine, /) -> LeastSquaresFit: ...
    def ridge(self, machine: Machine, alphas: Sequence[float], /) -> RidgeFit: ...

# inference.cpp

class Inference:
    def fields(
        self, fit: LeastSquaresFit, features: Sequence[str], targets: Sequence[str], /
    ) -> dict[str, Any]: ...

def infer(fit: LeastSquaresFit, level: float, /) -> Inference: ...
def infer_robust(
    machine: Machine,
    x: Data,
    y: Data,
    weights: Data | None,
    fit: LeastSquaresFit,
    covariance: str,
    level: float,
    clusters: NDArray[np.intp],
    lags: int,
    /,
) -> Inference: ...
def diagnose(
    machine: Machine, x: Data, y: Data, weights: Data | None, fit: LeastSquaresFit, /
) -> tuple[_Floats, _Floats, _Floats]: ...
def covariance_matrix(model: LinearModel, errors: list[list[float]], target: int, /) -> _Floats: ...
def predict_interval(
    model: LinearModel,
    of_new_row: bool,
    level: float,
    weights: Data | None,
    machine: Machine,
    x: Data,
    out: object,
    /,
) -> None: ...

# many.cpp

class Groups:
    keys: NDArray[np.int64]
    rows_dropped: int

class ManyOptions:
    def __init__(
        self, intercept: bool, alpha: float, min_rows: int | None, /, *outputs: bool
    ) -> None: ...

def group_labels(
    machine: Machine, x: Data, keys: object, times: object, on_gpu: bool, /
) -> Groups: ...
def group_offsets(machine: Machine, x: Data, offsets: NDArray[np.int64], /) -> Groups: ...
def fit_many(
    machine: Machine,
    x: Data,
    y: Data,
    weights: Data | None,
    groups: Groups | None,
    options: ManyOptions,
    windows: bool,
    length: int | None,
    partial: bool,
    /,
) -> dict[str, Any]: ...
def predict_groups(
    machine: Machine, x: Data, groups: Groups, coefficients: _Floats, intercept: bool, /
) -> Any: ...

# estimators.cpp

class ElasticNetOptions:
    def __init__(self, l1_ratio: float, tolerance: float, max_iterations: int, /) -> None: ...

def fit_elastic_net(
    machine: Machine,
    x: Data,
    y: Data,
    weights: Data | None,
    intercept: bool,
    alpha: float,
    options: ElasticNetOptions,
    /,
) -> dict[str, Any]: ...
def solve_elastic_net(
    machine: Machine, rows: Any, alpha: float, options: ElasticNetOptions, /
) -> dict[str, Any]: ...
def cross_validate_elastic_net(
    machine: Machine,
    x: Data,
    y: Data,
    weights: Data | None,
    intercept: bool,
    alphas: Sequence[float],
    folds: int,
    options: ElasticNetOptions,
    /,
) -> dict[str, Any]: ...
def fit_quantiles(
    machine: Machine,
    x: Data,
    y: Data,
    weights: Data | None,
    intercept: bool,
    features: Sequence[str],
    targets: Sequence[str],
    level: float,
    quantiles: Sequence[float],
    alpha: float,
    max_iterations: int,
    /,
) -> list[dict[str, Any]]: ...
def fit_huber(
    machine: Machine,
    x: Data,
    y: Data,
    weights: Data | None,
    intercept: bool,
    features: Sequence[str],
    targets: Sequence[str],
    level: float,
    threshold: float,
    max_iterations: int,
    /,
) -> dict[str, Any]: ...
def fit_two_stage(
    machine: Machine,
    x: Data,
    y: Data,
    weights: Data | None,
    intercept: bool,
    features: Sequence[str],
    targets: Sequence[str],
    level: float,
    endogenous: Sequence[int],
    instruments: Sequence[int],
    covariance: str,
    clusters: NDArray[np.intp],
    lags: int,
    /,
) -> dict[str, Any]: ...
def solve_two_stage(
    machine: Machine,
    rows: Any,
    features: Sequence[str],
    targets: Sequence[str],
    level: float,
    endogenous: Sequence[int],
    instruments: Sequence[int],
    /,
) -> dict[str, Any]: ...

# training.cpp

class Activation(Enum):
    relu = ...
    tanh = ...
    sigmoid = ...
    identity = ...

class ScalarType(Enum):
    float32 = ...
    float64 = ...

class Loss(Enum):
    squared = ...
    huber = ...

class Optimizer(Enum):
    sgd = ...
    adam = ...

class Scaling(Enum):
    automatic = ...
    standard = ...
    minmax = ...
    none = ...

class Schedule(Enum):
    constant = ...
    inverse_time = ...

class NetworkModel:
    layers: list[_Pair]
    feature_scaling: _Pair
    target_scaling: _Pair
    def without_optimizer_state(self) -> NetworkModel: ...
    def predict(self, machine: Machine, x: Data, out: object, /) -> None: ...

class EpochReport:
    epoch: int
    loss: float

class TrainingOptions:
    optimizer: Optimizer | None
    learning_rate: float | None
    epochs: int | None
    batch_size: int | None
    momentum: float
    nesterov: bool
    beta1: float
    beta2: float
    epsilon: float
    schedule: Schedule
    decay: float | None
    decay_power: float
    loss: Loss
    huber_delta: float
    loss_factor: float
    l2: float
    patience: int | None
    tolerance: float | None
    restore_best: bool
    validation_fraction: float
    scaling: Scaling
    precision: ScalarType | None
    shuffle: bool
    seed: int
    resume: NetworkModel | None
    incremental: bool
    on_epoch: Callable[[EpochReport], bool] | None

class TrainingSummary:
    status: str
    device: str
    advice: str
    loss: list[float]
    validation_loss: list[float]
    rows_used: int

class DescentFit(TrainingSummary):
    model: LinearModel
    state: NetworkModel

class NetworkFit(TrainingSummary):
    model: NetworkModel

def fit_descent(
    machine: Machine,
    x: Data,
    y: Data,
    options: TrainingOptions,
    intercept: bool,
    start: LinearModel | None,
    /,
) -> DescentFit: ...
def fit_network(
    machine: Machine,
    x: Data,
    y: Data,
    options: TrainingOptions,
    activation: Activation,
    layers: Sequence[_Pair],
    /,
) -> NetworkFit: ...
