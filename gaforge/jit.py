"""The one way kernels are compiled.

numba's cache misses edits made in other files. So a kernel's helpers stand in its own file, or are `shared` and
imported by name.
"""

import contextlib
import functools
import logging
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
log = logging.getLogger(__name__)

_shared: list[Callable[..., Any]] = []


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache imports its whole compiler before it loads a kernel, which takes a quarter of a second.

    Compiled code needs only the runtime, provided that it calls no BLAS. A full disk must not stop a run either.
    """

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        try:
            return self._load_overload(signature, target_context)
        except Exception:  # a file that a crash left empty or torn can fail in any way; it is compiled anew
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _shared_stamps(self._py_func.__module__)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


@functools.cache
def _shared_stamps(module: str) -> tuple[tuple[float, int], ...]:
    """The time and size of each file whose shared functions that module imports."""
    imported = {id(value) for value in vars(sys.modules[module]).values()}
    files = sorted({function.__code__.co_filename for function in _shared if id(function) in imported})
    return tuple((status.st_mtime, status.st_size) for status in map(os.stat, files))


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Where no cache folder is writable numba refuses to cache, and each run compiles anew.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise. NaN and infinity keep their meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, numba.njit(error_model="numpy", no_cpython_wrapper=True, forceinline=True)(function))


def shared(function: Function) -> Function:
    """A plain function that the kernels of any file may call too."""
    _shared.append(function)
    return cast(Function, register_jitable(error_model="numpy", forceinline=True)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            log.info("Compiling for this machine. That takes some seconds, on a first run only.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())
