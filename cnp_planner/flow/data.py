"""Training data: rows of (target, condition), fetched a batch of indices at a time."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

import torch
from torch import Tensor

from cnp_planner import schema

Condition = Tensor | tuple[Tensor, ...]
"""A tensor with a leading batch axis, or a tuple of them."""


class Data(Protocol):
    """Anything that maps a CPU tensor of int64 row indices to (targets, condition).

    An index must give the same row every time, because reversed targets are matched to conditions by index.
    """

    def __len__(self) -> int: ...

    def __getitem__(self, indices: Tensor, /) -> tuple[Tensor, Condition]: ...


class Pairs:
    """Data held in tensors or numpy arrays, on any device and at any precision, without a copy."""

    def __init__(self, targets: Any, condition: Any) -> None:
        self.targets = torch.as_tensor(targets)
        self.condition = map_condition(torch.as_tensor, condition)
        check_batch(self.targets, self.condition)

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, indices: Tensor) -> tuple[Tensor, Condition]:
        return take(self.targets, indices), map_condition(lambda part: take(part, indices), self.condition)


def take(rows: Tensor, indices: Tensor) -> Tensor:
    """`rows[indices]`, by the faster kernel, and cut off from any graph that made the rows."""
    return rows.detach().index_select(0, indices.to(rows.device))


def map_condition(function: Callable[[Tensor], Tensor], condition: Condition) -> Condition:
    return tuple(map(function, condition)) if isinstance(condition, tuple) else function(condition)


def condition_rows(condition: Condition) -> int:
    """The length of the batch axis, on which all parts of the condition must agree."""
    parts = condition if isinstance(condition, tuple) else (condition,)
    if not parts or not all(isinstance(part, Tensor) and part.ndim > 0 for part in parts):
        raise ValueError("a condition must be a tensor with a leading batch axis, or a tuple of such tensors")
    rows = [part.shape[0] for part in parts]
    if any(count != rows[0] for count in rows):
        raise ValueError(f"the parts of a condition must have the same number of rows, got {rows}")
    return rows[0]


def check_samples(samples: Tensor) -> None:
    if not (isinstance(samples, Tensor) and samples.ndim > 0 and samples.is_floating_point()):
        raise ValueError("samples must be a floating-point tensor with a leading batch axis")


def check_batch(samples: Tensor, condition: Condition) -> None:
    check_samples(samples)
    if (rows := condition_rows(condition)) != samples.shape[0]:
        raise ValueError(f"got {samples.shape[0]} samples but {rows} conditions")


def count_rows(data: Data) -> int:
    if len(data) == 0:
        raise ValueError("the data is empty")
    return len(data)


def fetch(data: Data, indices: Tensor) -> tuple[Tensor, Condition]:
    """The rows at `indices` as they are stored, checked against the `Data` protocol."""
    if isinstance(data, tuple | list | Tensor):
        raise ValueError("data[indices] must give (targets, condition); wrap tensors in Pairs(targets, condition)")
    batch = data[indices]
    if not isinstance(batch, tuple) or len(batch) != 2:
        raise ValueError("data[indices] must give the tuple (targets, condition)")
    check_batch(*batch)
    if len(batch[0]) != len(indices):
        raise ValueError(f"data[indices] gave {len(batch[0])} rows for {len(indices)} indices")
    return batch


def index_batches(data: Data, batch_size: int) -> Iterator[Tensor]:
    """Every row's index once, in order."""
    schema.integer(batch_size, "batch_size")
    return iter(torch.arange(count_rows(data)).split(int(batch_size)))
