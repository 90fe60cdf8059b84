"""The one way kernels are compiled.

numba's cache misses edits made in other files. So a kernel's helpers stand in its own file, or are `shared` and
imported by name.

Some of numba's private names make a command start sooner. Where one of them has changed, only that time is lost.
"""

import contextlib
import functools
import logging
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
log = logging.getLogger(__name__)

_shared: list[Callable[..., Any]] = []


class _QuickCache:
    """Stands before numba's own cache, which imports the whole compiler to load a kernel: a quarter of a second.

    Compiled code needs only the runtime, provided that it calls no BLAS. No failure of a cache may stop a run, be it
    a full disk, a file that a crash left torn, or another version of numba.
    """

    def __init__(self, cache: Any, module: str) -> None:
        self._cache = cache
        with contextlib.suppress(AttributeError):
            own_key = cache._index_key
            cache._index_key = lambda *arguments: (own_key(*arguments), _shared_stamps(module))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cache, name)

    def load_overload(self, *arguments: Any, **options: Any) -> Any:
        for load in (self._load_quickly, self._cache.load_overload):
            with contextlib.suppress(Exception):
                compiled = load(*arguments, **options)
                break
        else:
            compiled = None
            with contextlib.suppress(Exception):
                self._cache.flush()
        if compiled is None:
            _announce_compiling()
        return compiled

    def _load_quickly(self, signature: Any, target_context: Any) -> Any:
        from numba.core.runtime import rtsys

        rtsys.initialize(target_context)
        return self._cache._load_overload(signature, target_context)

    def save_overload(self, *arguments: Any, **options: Any) -> None:
        with contextlib.suppress(Exception):
            self._cache.save_overload(*arguments, **options)


@functools.cache
def _announce_compiling() -> None:
    log.info("Compiling for this machine. That takes some seconds, on a first run only.")


@functools.cache
def _shared_stamps(module: str) -> tuple[tuple[float, int], ...]:
    """The time and size of each file whose shared functions that module imports."""
    imported = {id(value) for value in vars(sys.modules[module]).values()}
    files = sorted({function.__code__.co_filename for function in _shared if id(function) in imported})
    return tuple((status.st_mtime, status.st_size) for status in map(os.stat, files))


@functools.cache
def _supported(*options: str) -> dict[str, bool]:
    """Those of these undocumented options that this numba knows."""
    try:
        from numba.core.cpu import CPUTargetOptions
    except ImportError:
        return {}
    return {name: True for name in options if hasattr(CPUTargetOptions, name)}


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Where no cache folder is writable numba refuses to cache, and each run compiles anew.
    with contextlib.suppress(RuntimeError, AttributeError):
        compiled.enable_caching()
    with contextlib.suppress(AttributeError):
        compiled._cache = _QuickCache(compiled._cache, function.__module__)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise. NaN and infinity keep their meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, numba.njit(error_model="numpy", **_supported("no_cpython_wrapper", "forceinline"))(function))


def shared(function: Function) -> Function:
    """A plain function that the kernels of any file may call too."""
    _shared.append(function)
    return cast(Function, register_jitable(error_model="numpy", **_supported("forceinline"))(function))
