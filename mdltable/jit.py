"""The one decorator that wraps numba."""

import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba
from numba.core import event
from numba.core.registry import CPUDispatcher

from mdltable.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explain the pause, once, when a kernel is not found in the cache."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].__module__.startswith("mdltable."):
            self.given = True
            print("mdltable: compiling kernels; later runs reuse them.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


class _Interruptible(CPUDispatcher):  # type: ignore[misc]
    """numba turns Ctrl-C in a kernel that returns several arrays into a SystemError."""

    def __call__(self, *args: Any, **options: Any) -> Any:
        try:
            return super().__call__(*args, **options)
        except SystemError as error:
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            raise cause if isinstance(cause, KeyboardInterrupt) else error from None


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function of arrays and scalars on first use: serial, cached, free of the GIL.

    Kernels are never `parallel=True`, which kills forked workers; `parallel.thread_map` spreads
    them over cores. Setting MDLTABLE_NO_CACHE turns the cache off. Keywords go to `numba.njit`.
    """
    if function is None:
        return lambda function: kernel(function, **options)
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    if numba.config.DISABLE_JIT:
        return compiled
    compiled.__class__ = _Interruptible
    if not os.environ.get("MDLTABLE_NO_CACHE"):
        compiled._cache = KernelCache(compiled)
    return compiled


def in_place(*, inner: bool = False, **options: Any) -> Callable[[Function], Function]:
    """A `kernel` that neither makes nor returns an array, and so need not count references.

    An `inner` one compiles sooner, and may be called only by other kernels.
    """
    return kernel(_nrt=False, no_cpython_wrapper=inner, **options)
