"""Sharing work in torch.distributed's default group. Without one, a process is a group of one."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

TRANSFER_SIZE = 2**24
"""Numbers summed at a time, which bounds the GPU memory that a large CPU tensor borrows."""


def _in_group() -> bool:
    return distributed.is_available() and distributed.is_initialized()


def rank() -> int:
    return distributed.get_rank() if _in_group() else 0


def process_count() -> int:
    return distributed.get_world_size() if _in_group() else 1


def is_leader() -> bool:
    """Whether this is the one process that should print and write files."""
    return rank() == 0


def wait_for_all() -> None:
    if _in_group():
        distributed.barrier()


def sum_over_processes(tensor: Tensor) -> Tensor:
    """Replace a contiguous tensor by the sum of every process's, and return it."""
    if _in_group():
        for part in tensor.view(-1).split(TRANSFER_SIZE):
            total = part.cuda() if distributed.get_backend() == "nccl" else part
            distributed.all_reduce(total)
            part.copy_(total)
    return tensor


def adopt_leaders_buffers(model: nn.Module) -> None:
    """Buffers such as running statistics follow each process's own rows, so they differ after a step."""
    if _in_group():
        for buffer in model.buffers():
            distributed.broadcast(buffer, src=0)


class _Objective(nn.Module):
    """A loss as a module's forward pass, which is what DistributedDataParallel watches."""

    def __init__(self, model: nn.Module, loss: Callable[..., Tensor]) -> None:
        super().__init__()
        self.model = model
        self.loss = loss
        # Torch warns when its search for unused parameters finds none.
        self.unused = nn.Parameter(torch.zeros(1, device=next(model.parameters()).device))

    def forward(self, *args: Any) -> Tensor:
        return self.loss(*args)


def data_parallel(model: nn.Module, loss: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The same loss, with the model's gradients averaged over the processes. All start from the leader's weights.

    Searching for unused parameters also fixes the order in which gradients are summed, so a resumed run is exact.
    """
    return DistributedDataParallel(_Objective(model, loss), find_unused_parameters=True) if _in_group() else loss
