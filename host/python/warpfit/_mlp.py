"""A dense neural network."""

import math
from collections.abc import Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._arrays import ArrayLike, Floats, fill_beside, require_finite
from ._estimator import Regressor
from ._parameters import choice, count, flag, number, only, refuse
from ._training import check_status, draw_seed, set_precision, training_options

Layers = list[tuple[Floats, Floats]]

_ACTIVATIONS = {
    "identity": _core.Activation.identity,
    "logistic": _core.Activation.sigmoid,
    "tanh": _core.Activation.tanh,
    "relu": _core.Activation.relu,
}
_SOLVERS = {"adam": _core.Optimizer.adam, "sgd": _core.Optimizer.sgd}
_AUTO_BATCH_SIZE = 200


class MLPRegressor(MultiOutputMixin, Regressor):  # type: ignore[misc]
    """A multi-layer perceptron, as scikit-learn's MLPRegressor.

    Parameters
    ----------
    loss
        Must be "squared_error".
    solver
        "adam" or "sgd".
    learning_rate
        Must be "constant" for "sgd". As in scikit-learn, "adam" ignores it.
    scale
        "auto", "standard", "minmax" or None: how X and y are scaled for training. `alpha`, `tol`
        and the losses are those of the scaled data; `coefs_` and predictions are in raw units.
    n_jobs, device
        As for LinearRegression.

    The others are as in scikit-learn.
    """

    def __init__(
        self,
        loss: str = "squared_error",
        hidden_layer_sizes: int | Sequence[int] = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        alpha: float = 0.0001,
        batch_size: int | str = "auto",
        learning_rate: str = "constant",
        learning_rate_init: float = 0.001,
        power_t: float = 0.5,
        max_iter: int = 200,
        shuffle: bool = True,
        random_state: Any = None,
        tol: float = 1e-4,
        verbose: bool = False,
        warm_start: bool = False,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        n_iter_no_change: int = 10,
        max_fun: int = 15000,
        scale: str | bool | None = "auto",
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.loss = loss
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rate_init = learning_rate_init
        self.power_t = power_t
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.tol = tol
        self.verbose = verbose
        self.warm_start = warm_start
        self.momentum = momentum
        self.nesterovs_momentum = nesterovs_momentum
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.n_iter_no_change = n_iter_no_change
        self.max_fun = max_fun
        self.scale = scale
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Trains from random weights, or with `warm_start` from the last ones."""
        warm = flag(self, "warm_start") and hasattr(self, "_model")
        self._train(X, y, self._model.without_optimizer_state() if warm else None, one_epoch=False)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Trains one more epoch, on these rows."""
        self._train(X, y, getattr(self, "_model", None), one_epoch=True)
        return self

    def predict(self, X: ArrayLike) -> ArrayLike:
        """Predictions, with the array library, device and floating-point type of `X`."""
        x = self._read_features(X, as_fitted=True)
        machine = self._machine()
        require_finite(x, machine)
        columns = None if self.n_outputs_ == 1 else self.n_outputs_
        return fill_beside(self._widen_for_prediction(x), columns, machine, self._model.predict)

    @property
    def coefs_(self) -> list[Floats]:
        """A copy of each layer's weights, with a row for each input."""
        return [weights for weights, _ in self._unscaled_layers()]

    @property
    def intercepts_(self) -> list[Floats]:
        """A copy of each layer's biases."""
        return [biases for _, biases in self._unscaled_layers()]

    def _unscaled_layers(self) -> Layers:
        check_is_fitted(self)
        layers = self._model.layers
        (weights, biases), (offsets, scales) = layers[0], self._model.feature_scaling
        layers[0] = weights / scales[:, None], biases - offsets / scales @ weights
        (weights, biases), (offsets, scales) = layers[-1], self._model.target_scaling
        layers[-1] = weights * scales, biases * scales + offsets
        return layers

    def _train(
        self, X: ArrayLike, y: ArrayLike, earlier: _core.NetworkModel | None, *, one_epoch: bool
    ) -> None:
        x, targets, _ = self._read_rows(X, y, as_fitted=earlier is not None)
        outputs = targets.data.cols
        options = self._options(x.data.rows, outputs, one_epoch=one_epoch)
        activation = choice(self, "activation", _ACTIVATIONS)
        widths = [x.data.cols, *self._hidden_widths(), outputs]
        random = check_random_state(self.random_state)
        layers = []
        if earlier is None:
            layers = self._random_layers(widths, random)
        elif [weights.shape for weights, _ in earlier.layers] != list(pairwise(widths)):
            raise ValueError(f"Training cannot continue with layers of other widths: {widths}")
        else:
            options.resume = earlier
        options.seed = draw_seed(random)

        set_precision(options, x)
        fit = _core.fit_network(self._machine(), x.data, targets.data, options, activation, layers)
        check_status(self, fit, options, "learning_rate_init")
        if earlier is None:
            self._set_feature_names(x)
            self.loss_curve_: list[float] = []
            self.t_ = 0
        self._model: _core.NetworkModel = fit.model
        self.n_outputs_: int = outputs
        self.n_layers_ = len(widths)
        self.out_activation_ = "identity"
        self.n_iter_ = len(fit.loss)
        self.t_ += self.n_iter_ * fit.rows_used
        self.loss_curve_ += [loss / outputs for loss in fit.loss]
        self.validation_loss_curve_ = [loss / outputs for loss in fit.validation_loss]
        self.loss_ = self.loss_curve_[-1]
        self.best_loss_ = None if self.early_stopping else min(self.loss_curve_)
        self.device_ = fit.device

    def _options(self, rows: int, outputs: int, *, one_epoch: bool) -> _core.TrainingOptions:
        only(self, "loss", "squared_error")
        options = training_options(self, one_epoch=one_epoch)
        options.optimizer = choice(self, "solver", _SOLVERS)
        options.learning_rate = number(self, "learning_rate_init", positive=True)
        if self.solver == "sgd":
            only(self, "learning_rate", "constant")
            options.momentum = number(self, "momentum", below=1)
            options.nesterov = flag(self, "nesterovs_momentum")
        else:
            options.beta1 = number(self, "beta_1", below=1)
            options.beta2 = number(self, "beta_2", below=1)
            options.epsilon = number(self, "epsilon", positive=True)

        batch_size = _AUTO_BATCH_SIZE if self.batch_size == "auto" else count(self, "batch_size")
        training_rows = max(1, rows - round(rows * options.validation_fraction))
        options.batch_size = batch_size
        # scikit-learn descends on a sum over the outputs, but reports and stops on their mean.
        options.loss_factor = outputs / 2
        options.l2 = number(self, "alpha") / (2 * min(batch_size, training_rows))
        if not one_epoch:
            # On standard targets, a gain of tol in R² is a fall of tol / 2 in the loss.
            options.tolerance = number(self, "tol") * outputs / (2 if self.early_stopping else 1)
            never = self.n_iter_no_change == math.inf
            options.patience = count(self, "max_iter" if never else "n_iter_no_change") + 1
        return options

    def _hidden_widths(self) -> list[int]:
        widths = np.atleast_1d(self.hidden_layer_sizes).tolist()
        if not all(isinstance(width, Integral) and int(width) > 0 for width in widths):
            refuse(self, "hidden_layer_sizes", "positive ints")
        return list(widths)

    def _random_layers(self, widths: list[int], random: np.random.RandomState) -> Layers:
        """Glorot-uniform weights and biases: those that scikit-learn draws from `random`."""
        layers = []
        for inputs, outputs in pairwise(widths):
            limit = math.sqrt((2 if self.activation == "logistic" else 6) / (inputs + outputs))
            weights = random.uniform(-limit, limit, (inputs, outputs))
            layers.append((weights, random.uniform(-limit, limit, outputs)))
        return layers
