"""How kernels are compiled and cached.

Kernels allocate nothing and hold no global state, so any number of threads may run them at once.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}
_INNER = {**_OPTIONS, "nopython": True, "no_cpython_wrapper": True, "forceinline": False}  # Else inherited.
_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}

# Numba checks a cached function against its own file alone. A digest of every kernel file goes into each cached
# name, so that a change to a callee can never leave a stale caller.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES + repr(numba.config.BOUNDSCHECK).encode()).hexdigest()[:12]


def array_of(dtype: Any, dimensions: int = 1) -> Any:
    """The numba type of a C-ordered array, for `Annotated[Any, ...]` on a kernel's parameter."""
    return numba.types.Array(numba.from_dtype(dtype), dimensions, "C")


def _numba_type(annotation: Any) -> Any:
    """Of a number, of an annotated array, or of a named tuple of those."""
    if hasattr(annotation, "_fields"):
        fields = inspect.get_annotations(annotation).values()
        return numba.types.BaseTuple.from_types(list(map(_numba_type, fields)), annotation)
    return _SCALARS[annotation] if isinstance(annotation, type) else annotation.__metadata__[0]


def kernel(function: Callable[..., Any]) -> Any:
    """A function that Python calls. It releases the GIL, and is compiled once, for its annotated types, on import."""
    annotations = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    function.__qualname__ += f"_{_DIGEST}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        compiled.enable_caching()
    with event.install_listener("numba:compile", _Announcer()):
        compiled.compile(tuple(map(_numba_type, annotations)))
    compiled.disable_compile()
    return compiled


def routine(function: F) -> F:
    """A function that only kernels call."""
    return _Routine(function, targetoptions=_INNER, pipeline_class=_ForLinking)


def inline(function: F) -> F:
    """A routine that is small, or has one caller, and whose arguments should stay in registers."""
    return _Routine(function, targetoptions={**_INNER, "forceinline": True}, pipeline_class=_ForLinking)


def spliced(function: F) -> F:
    """A routine that returns records, in a tuple. A call would copy them, so its body is put in its caller's place."""
    return _Routine(function, targetoptions={**_INNER, "inline": "always"}, pipeline_class=_ForLinking)


class _LinkedOnly(JITCodeLibrary):
    """A routine's code is only ever linked into kernels, which optimise it and turn it into machine code.

    Numba would do both for each routine too, with all that it calls, which doubles the time to compile.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized, self._codegen = True, SimpleNamespace(set_env=lambda *_: None)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _ForLinking(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        super().__init__(typing, target, _LinkedOnly(target.codegen(), "routine"), *others)


class _Routine(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Compile once for a type, and not again for each constant that is passed."""
        return super().get_call_template(tuple(map(numba.types.unliteral, args)), kws)


class _Announcer(event.Listener):
    def on_start(self, _: Any) -> None:
        _announce()

    def on_end(self, _: Any) -> None:
        pass


@cache
def _announce() -> None:
    message = "cnp_planner: compiling the kernels for this processor. It takes under a minute, and is then cached."
    print(message, file=sys.stderr, flush=True)
