"""Compiled kernels on disk, each checked against all that went into it.

numba's own cache watches only the file that defines a kernel, so it misses a change in a kernel
or constant of another file. It also raises where the disk is full, and runs damaged machine code.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import EnumMeta
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

from mdltable.atomic import staged
from mdltable.errors import InputError

SEAL_BYTES = hashlib.sha256().digest_size
_NEEDS_LIBRARIES = re.compile(rb"numba_(?:hashsecret|xx|ez_|raw_)")


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """One file for each signature of a kernel, in the folder that numba would choose.

    A file begins with a seal: a hash of the kernel's ingredients and of the rest of the file.
    One that is stale or damaged fails that check, and is compiled and written anew.
    """

    def __init__(self, kernel: Dispatcher) -> None:
        self.kernel = kernel

    @cached_property
    def _numba(self) -> Any:
        """Raises RuntimeError where no folder is writable."""
        return caching.CompileResultCacheImpl(self.kernel.py_func)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None."""
        try:
            stored = self._path(signature).read_bytes()
        except (OSError, RuntimeError):
            return None
        seal, payload = stored[:SEAL_BYTES], stored[SEAL_BYTES:]
        if seal != self._seal(payload):
            return None
        # Loading all that numba compiles with takes a third of a second, and machine code needs
        # none of it but the runtime, unless it hashes text or calls BLAS.
        rtsys.initialize(context)
        if _NEEDS_LIBRARIES.search(payload):
            context.refresh()
        return self._numba.rebuild(context, pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep the compiled kernel, if there is anywhere to keep it."""
        with suppress(InputError, RuntimeError):
            if self._numba.check_cachable(compiled):
                payload = serialize.dumps(self._numba.reduce(compiled))
                with staged(self._path(signature)) as draft:
                    draft.write_bytes(self._seal(payload) + payload)

    def _path(self, signature: Any) -> Path:
        function = self.kernel.py_func
        machine = self.kernel.targetctx.codegen().magic_tuple()
        versions = sys.implementation.cache_tag, numba.__version__, np.__version__
        arguments = tuple(getattr(signature, "args", signature))
        key = self._digest((arguments, machine, versions)).hex()[:16]
        module = function.__module__.rpartition(".")[2]
        name = f"{module}.{function.__qualname__.replace('<locals>.', '')}-{key}.nbc"
        return Path(self._numba.locator.get_cache_path(), name)

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._digest(self.kernel) + payload).digest()

    def _digest(self, value: Any) -> bytes:
        package = _package(self.kernel.py_func.__module__)
        return hashlib.sha256("\n".join(_Ingredients(package).of(value)).encode()).digest()


class _Ingredients:
    """Spells out what numba compiles into a kernel: code, options, and the globals that it names.

    Comments and line numbers are left out. Other packages' functions are known by their names.
    """

    def __init__(self, package: str) -> None:
        self.package = package
        self.seen: dict[Any, int] = {}

    def of(self, value: Any) -> Iterator[str]:
        yield type(value).__name__
        if isinstance(value, Dispatcher):
            yield from self.of((value.targetoptions, value.locals))
            yield from self._function(value.py_func)
        elif isinstance(value, numba.extending._Intrinsic):
            yield from self._function(value._defn)
        elif isinstance(value, FunctionType) and _package(value.__module__) == self.package:
            yield from self._function(value)
        elif isinstance(value, CodeType):
            counts = value.co_argcount, value.co_kwonlyargcount, value.co_flags
            yield repr((value.co_code, value.co_exceptiontable, counts))
            yield repr((value.co_names, value.co_varnames, value.co_freevars))
            yield from self.of(value.co_consts)
        elif isinstance(value, numba.types.BaseTuple):
            yield from self.of((getattr(value, "instance_class", None), tuple(value.types)))
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
        elif isinstance(value, tuple | list):
            yield f"{len(value)} {getattr(value, '_fields', '')}"
            for item in value:
                yield from self.of(item)
        elif isinstance(value, set | frozenset):
            yield from self.of(sorted(value, key=repr))
        elif isinstance(value, dict):
            yield from self.of(list(value.items()))
        elif isinstance(value, EnumMeta):
            yield repr(value.__members__)
        elif isinstance(value, ModuleType):
            yield value.__name__
        elif hasattr(value, "__qualname__"):
            yield f"{getattr(value, '__module__', '')}.{value.__qualname__}"
            yield from self.of([getattr(value, n, None) for n in ("_fields", "_field_defaults")])
        else:
            yield repr(value)

    def _function(self, function: FunctionType) -> Iterator[str]:
        if function in self.seen:
            yield str(self.seen[function])
            return
        self.seen[function] = len(self.seen)
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        yield from self.of((function.__code__, function.__defaults__, function.__kwdefaults__))
        names = sorted(set(_names(function.__code__)))
        values = enclosed + [function.__globals__[n] for n in names if n in function.__globals__]
        opened = set()
        for value in values:  # Grows by what is reached as `module.name`.
            yield from self.of(value)
            if isinstance(value, ModuleType) and value not in opened:
                opened.add(value)
                if _package(value.__name__) == self.package:
                    values += [vars(value)[name] for name in names if name in vars(value)]


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that the code and its inner functions name."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _package(module: str | None) -> str:
    return str(module).partition(".")[0]
