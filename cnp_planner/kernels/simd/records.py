"""Records: structs of fixed size that Python and the kernels share, so that no robot or scene recompiles anything.

A record is declared as a class, which is never instantiated. Kernels see a numpy record with its fields, and so does
mypy. Python makes an array of them with `np.zeros(count, Class.dtype)`, and a kernel makes one with `local(Class)`.
"""

import inspect
from typing import Any, TypeAlias

import numba
import numpy as np
from numba.extending import typeof_impl

Array: TypeAlias = np.ndarray

_SCALARS = {int: np.int64, float: np.float64, bool: np.bool_}


class RecordType(type):
    dtype: np.dtype

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
        super().__init__(name, bases, namespace)
        fields = inspect.get_annotations(cls).items()
        cls.dtype = np.dtype([(key, *(namespace.get(key) or array(kind))) for key, kind in fields], align=True)


class Record(metaclass=RecordType):
    """A field is an `int`, `float`, `bool` or record, or else an array that is declared by its default."""


def array(kind: Any, *shape: int) -> Any:
    """A field that is an array of a numpy type or of records, or a single number of a numpy type."""
    if kind is bool and shape:  # Numba has no arrays of booleans within a record.
        return np.uint8, shape
    return (kind.dtype if isinstance(kind, RecordType) else _SCALARS.get(kind, kind)), shape


def floats(*shape: int) -> Any:
    """A field of float32, which is what lanes hold."""
    return array(np.float32, *shape)


def doubles(*shape: int) -> Any:
    return array(np.float64, *shape)


@typeof_impl.register(RecordType)
def _typeof_record_class(record: RecordType, _: Any) -> Any:
    return numba.types.DType(numba.from_dtype(record.dtype))
