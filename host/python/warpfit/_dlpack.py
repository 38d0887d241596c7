"""The arrays of PyTorch, CuPy, JAX and any other library that speaks DLPack."""

import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Any

import numpy as np

from . import _core

_HOST_KINDS = (1, 3)  # DLPack's kDLCPU and kDLCUDAHost.
_GPU_KINDS = (2, 13)  # kDLCUDA and kDLCUDAManaged.
# The producer makes this stream wait for its own work, and a context's stream waits for this one.
_LEGACY_DEFAULT_STREAM = 1


def library_of(array: Any) -> Any:
    """The module with the `from_dlpack` that makes such arrays. None for NumPy and non-arrays."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
        return None
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    packages = (sys.modules.get(kind.__module__.partition(".")[0]) for kind in type(array).__mro__)
    return next((package for package in packages if hasattr(package, "from_dlpack")), None)


def convert_cuda_array(source: Any) -> Any:
    """A cuDF object, or an array with the CUDA array interface, as a CuPy array; else None."""
    if hasattr(type(source), "to_cupy"):
        return source.to_cupy()
    if not hasattr(type(source), "__cuda_array_interface__"):
        return None
    try:
        return import_module("cupy").asarray(source)
    except ImportError:
        return None


def enable_64_bits(library: Any) -> AbstractContextManager[Any]:
    """Outside this context, JAX by default truncates float64 and int64 to 32 bits."""
    if getattr(library, "__name__", "") != "jax.numpy":
        return nullcontext()
    jax = sys.modules["jax"]
    namespace = jax if hasattr(jax, "enable_x64") else jax.experimental
    context: AbstractContextManager[Any] = namespace.enable_x64(True)
    return context


def convert_like(source: Any, array: Any, shape: tuple[int, ...] | None = None) -> Any:
    """`array` in the library of `source`, with the same memory and type; optionally reshaped."""
    library = library_of(source)
    if library is None:
        return array if shape is None else array.reshape(shape)
    with enable_64_bits(library):
        array = library.from_dlpack(array)
        return array if shape is None else array.reshape(shape)


def on_gpu(array: Any, name: str) -> bool:
    try:
        kind = int(array.__dlpack_device__()[0])
    except BufferError as error:
        raise TypeError(f"{name} must be on one device, not sharded: {error}") from error
    if kind not in _HOST_KINDS + _GPU_KINDS:
        raise TypeError(
            f"{name} is on neither the CPU nor a CUDA GPU (its DLPack device is {kind})"
        )
    return kind in _GPU_KINDS


def as_numpy(array: Any, name: str) -> Any:
    """A host array's own memory, or a float32 copy of bfloat16, which NumPy lacks."""
    if "bfloat16" in str(getattr(array, "dtype", "")):
        library = library_of(array)
        array = library.asarray(array, dtype=library.float32)
    try:
        return np.from_dlpack(array)
    except (BufferError, RuntimeError) as error:
        raise TypeError(f"{name} cannot be shared through DLPack: {error}") from error


def borrow_from_gpu(array: Any, name: str, dtype: str | None) -> _core.Data:
    """Without a copy, unless its type or its strides need one. Its own library makes that."""
    if "complex" in str(array.dtype):
        raise ValueError(f"Complex data not supported: {name} is {array.dtype}")
    if array.ndim not in (1, 2) or 0 in array.shape:
        raise ValueError(f"{name} has the shape {tuple(array.shape)}; it needs rows of values")
    data = _borrow(array, name)
    if data is None or dtype not in (None, data.dtype):
        library = library_of(array)
        requested = dtype or ("float32" if "float32" in str(array.dtype) else "float64")
        # A product is dense in every library.
        with enable_64_bits(library):
            data = _borrow(library.asarray(array, dtype=getattr(library, requested)) * 1, name)
    if data is None:
        raise TypeError(f"{name} cannot be converted to a dense array of float32 or float64")
    return data


def _borrow(array: Any, name: str) -> _core.Data | None:
    return _core.borrow(export(array, name))


def export(array: Any, name: str) -> object:
    """A GPU array's capsule, in order with the engine's stream."""
    try:
        return array.__dlpack__(stream=_LEGACY_DEFAULT_STREAM)
    except BufferError as error:
        raise TypeError(f"{name} cannot be shared through DLPack: {error}") from error
