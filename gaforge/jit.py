"""The one way kernels are compiled.

Keep a kernel and its helpers in one file: numba's cache misses edits made in other files.
"""

import contextlib
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])
log = logging.getLogger(__name__)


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

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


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


class _CompileNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            log.info("Compiling for this machine. That takes some seconds, on a first run only.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())
