"""What differs between the peers: how each draws data, solves, and reaches the host."""

import importlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from forms import Array, Batched, Fit, Products, Widened, cuml_recipe, plain


@dataclass(frozen=True)
class Case:
    """The fields of a `prepare` request for least squares."""

    rows: int
    features: int
    targets: int
    float32: bool
    row_major: bool
    small: bool
    batches: int
    offsets: list[float]
    coefficients: list[float]
    noise: float


@dataclass(frozen=True)
class Form:
    """One way to fit. `fit` takes x and y as they are stored, and answers on the host."""

    name: str
    fit: Fit
    widen: bool = False
    peer: str | None = None


def upright(case: Case, stored: Array) -> Array:
    """A column-major matrix is stored as its transpose, since JAX has no layouts."""
    return stored if case.row_major else stored.T


class Library(ABC):
    xp: Any
    chunk_values = 1 << 29

    @abstractmethod
    def uniform(self, shape: tuple[int, ...], dtype: Any) -> Array:
        """New values from [0, 1)."""

    def from_host(self, values: Array) -> Array:
        return self.xp.asarray(values)

    def to_host(self, values: Array) -> Array:
        return np.asarray(values)

    def to_float64(self, values: Array) -> Array:
        return values.astype(self.xp.float64)

    def solve(self, gram: Array, cross: Array) -> Array:
        return self.xp.linalg.solve(gram, cross)

    def compile(self, function: Any) -> Any:
        return function

    def free_memory(self) -> None:  # noqa: B027
        """Hands cached device memory back, for the other peers."""

    def draw(self, case: Case) -> tuple[Array, Array]:
        """x and y as stored, distributed as synthetic.hpp says."""
        host_type = np.float32 if case.float32 else np.float64
        offsets = np.array([case.offsets], host_type)
        slopes = np.array(case.coefficients, host_type).reshape(case.targets, case.features)
        order = 1 if case.row_major else -1
        dtype = self.xp.float32 if case.float32 else self.xp.float64

        x = self.uniform((case.rows, case.features)[::order], dtype)
        x += self.from_host(upright(case, offsets))
        y = self.uniform((case.rows, case.targets)[::order], dtype)
        y -= 0.5
        y *= case.noise
        y += x @ self.from_host(slopes.T) if case.row_major else self.from_host(slopes) @ x
        self.to_host(y[:1, :1])  # Waits for the device.
        return x, y

    def products(self, case: Case) -> dict[str, Products]:
        return {"plain": plain, "batched": Batched(case.batches)}

    def forms(self, case: Case) -> list[Form]:
        forms = []
        for widen in (False, True) if case.float32 else (False,):
            for name, narrow in self.products(case).items():
                products = Widened(narrow, self.to_float64, self.chunk_values) if widen else narrow
                fits = self.fits(case, products)
                forms += [Form(name + suffix, fit, widen) for suffix, fit in fits.items()]
        return forms

    def fits(self, case: Case, products: Products) -> dict[str, Fit]:
        """The ways to go from `products` to coefficients, by the suffix of their names."""
        whole = self.compile(lambda x, y: self.solve(*products(upright(case, x), upright(case, y))))
        fits: dict[str, Fit] = {"": lambda x, y: self.to_host(whole(x, y))}
        if case.small and self.xp is not np:
            joined = self.compile(partial(self.joined_products, case, products))
            fits["+host"] = lambda x, y: self.solve_on_host(joined(x, y))
        return fits

    def joined_products(self, case: Case, products: Products, x: Array, y: Array) -> Array:
        return self.xp.hstack(products(upright(case, x), upright(case, y)))

    def solve_on_host(self, joined: Array) -> Array:
        """For a small system, one download and LAPACK can beat the launches of a device solve."""
        values = self.to_host(joined)
        return np.linalg.solve(values[:, : len(values)], values[:, len(values) :])


class NumPy(Library):
    xp = np
    chunk_values = 1 << 17

    def __init__(self, _device: str) -> None:
        self.random = np.random.default_rng(0)

    def uniform(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.random.random(shape, dtype)

    def products(self, case: Case) -> dict[str, Products]:
        return {"plain": plain}


class ScikitLearn(NumPy):
    """It trains, and fits the lasso: see training.py and estimators.py."""

    def __init__(self, device: str) -> None:
        super().__init__(device)
        importlib.import_module("sklearn.neural_network")


class Statsmodels(NumPy):
    """Its fits answer with their standard errors."""

    def __init__(self, device: str) -> None:
        super().__init__(device)
        self.models = importlib.import_module("statsmodels.regression.linear_model")

    def forms(self, case: Case) -> list[Form]:
        def errors(method: str, x: Array, y: Array) -> Array:
            return self.models.OLS(upright(case, y), upright(case, x)).fit(method=method).bse

        return [Form(method, partial(errors, method)) for method in ("pinv", "qr")]


class PolarsOls(NumPy):
    """It only fits windows: see many.py."""

    def __init__(self, device: str) -> None:
        super().__init__(device)
        os.environ["POLARS_MAX_THREADS"] = os.environ.get("OMP_NUM_THREADS", "1")
        self.polars = importlib.import_module("polars")
        importlib.import_module("polars_ols")


class Torch(Library):
    def __init__(self, device: str) -> None:
        self.xp = importlib.import_module("torch")
        self.device = device
        self.on_gpu = device != "cpu"
        self.xp.set_grad_enabled(False)
        if self.on_gpu:
            self.xp.cuda.set_device(device)

    def uniform(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.rand(shape, dtype=dtype, device=self.device)

    def from_host(self, values: Array) -> Array:
        return self.xp.tensor(values, device=self.device)

    def to_host(self, values: Array) -> Array:
        return values.cpu().numpy()

    def to_float64(self, values: Array) -> Array:
        return values.double()

    def solve(self, gram: Array, cross: Array) -> Array:
        # Unlike cholesky, cholesky_ex does not wait for the device in order to check for errors.
        return self.xp.cholesky_solve(cross, self.xp.linalg.cholesky_ex(gram).L)

    def free_memory(self) -> None:
        self.xp.cuda.empty_cache()

    def fits(self, case: Case, products: Products) -> dict[str, Fit]:
        fits = super().fits(case, products)
        if case.small and self.on_gpu:
            replay = self.capture_graph(partial(self.joined_products, case, products))
            fits["+graph+host"] = lambda x, y: self.solve_on_host(replay(x, y))
        return fits

    def capture_graph(self, function: Callable[..., Array]) -> Callable[..., Array]:
        """Captures `function` at the first call. Later calls must have the same arguments."""
        graph = self.xp.cuda.CUDAGraph()
        output = None

        def replay(*arguments: Array) -> Array:
            nonlocal output
            if output is None:
                # cuBLAS and cuSOLVER cannot initialize for a stream during its capture.
                stream = self.xp.cuda.Stream()
                self.xp.cuda.synchronize()
                with self.xp.cuda.stream(stream):
                    function(*arguments)
                with self.xp.cuda.graph(graph, stream=stream):
                    output = function(*arguments)
            graph.replay()
            return output

        return replay


class CuPy(Library):
    def __init__(self, device: str) -> None:
        self.xp = importlib.import_module("cupy")
        self.xp.cuda.Device(int(device.removeprefix("cuda:"))).use()
        self.xp.get_default_memory_pool().set_limit(fraction=0.33)

    def uniform(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.random.random_sample(shape, dtype=dtype)

    def to_host(self, values: Array) -> Array:
        return self.xp.asnumpy(values)

    def free_memory(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()

    def forms(self, case: Case) -> list[Form]:
        def recipe(x: Array, y: Array) -> Array:
            fit = cuml_recipe(self.xp, case.batches, upright(case, x), upright(case, y))
            return self.to_host(fit)

        return [*super().forms(case), Form("in CuPy", recipe, peer="cuML-recipe")]


class Jax(Library):
    def __init__(self, device: str) -> None:
        # JAX never hands memory back, so it gets a share that leaves room for the other peers.
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        os.environ.pop("XLA_PYTHON_CLIENT_MEM_FRACTION", None)
        os.environ["XLA_CLIENT_MEM_FRACTION"] = "0.4"
        self.jax = importlib.import_module("jax")
        self.jax.config.update("jax_enable_x64", True)
        self.jax.config.update("jax_default_matmul_precision", "highest")
        platform, _, index = device.partition(":")
        self.jax.config.update("jax_default_device", self.jax.devices(platform)[int(index or 0)])
        self.xp = importlib.import_module("jax.numpy")
        self.linalg = importlib.import_module("jax.scipy.linalg")
        self.draws = 0

    def uniform(self, shape: tuple[int, ...], dtype: Any) -> Array:
        self.draws += 1
        return self.jax.random.uniform(self.jax.random.key(self.draws), shape, dtype)

    def solve(self, gram: Array, cross: Array) -> Array:
        return self.linalg.cho_solve(self.linalg.cho_factor(gram, lower=True), cross)

    def compile(self, function: Any) -> Any:
        return self.jax.jit(function)


LIBRARIES: dict[str, Callable[[str], Library]] = {
    "numpy": NumPy,
    "polars": PolarsOls,
    "sklearn": ScikitLearn,
    "statsmodels": Statsmodels,
    "torch": Torch,
    "cupy": CuPy,
    "jax": Jax,
}
