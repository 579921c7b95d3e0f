"""Running the networks as a captured graph on a GPU."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

WARM_UP_CALLS = 3
TOLERANCE = 0.25 / 255  # Of a replay's mean difference from the eager result.


class Replayed:
    """A function of planes, as a graph if that gives the eager result on the first arguments, and else eagerly.

    The graph is recorded on other values than those, so the check also finds any that were frozen into it.
    """

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self.function = function
        self.chosen: Callable[..., Tensor] | None = None

    def __call__(self, *arguments: Tensor) -> Tensor:
        if self.chosen is not None:
            return self.chosen(*arguments)
        eager = self.function(*arguments)
        try:
            graph = Captured(self.function, *map(torch.ones_like, arguments))
            if not (graph(*arguments) - eager).abs().mean() <= TOLERANCE:
                raise RuntimeError("its replay gave other frames")
            self.chosen = graph
        except RuntimeError as error:
            warnings.warn(f"running more slowly, as a CUDA graph failed: {error}", stacklevel=1)
            self.chosen = self.function
        return eager


class Captured:
    """A function of CUDA tensors, recorded once as a graph and replayed on others of the same shapes.

    The function must not wait for the device, copy from the host or draw random numbers. A device's graphs share
    their scratch memory, so call one at a time.
    """

    def __init__(self, function: Callable[..., Tensor], *inputs: Tensor) -> None:
        self.inputs = inputs
        self.graph = torch.cuda.CUDAGraph()
        self.device = inputs[0].device
        stream, pool, self.finished = _workspace(self.device)
        stream.wait_stream(torch.cuda.current_stream(self.device))
        with torch.cuda.device(self.device), torch.cuda.stream(stream):  # A failed capture does not restore the stream.
            for _ in range(WARM_UP_CALLS):
                function(*inputs)
            with torch.cuda.graph(self.graph, pool, stream, capture_error_mode="thread_local"):
                self.output = function(*inputs)
        torch.cuda.current_stream(self.device).wait_stream(stream)

    def __call__(self, *arguments: Tensor) -> Tensor:
        stream = torch.cuda.current_stream(self.device)
        stream.wait_event(self.finished)  # The last caller may have had another stream.
        for recorded, argument in zip(self.inputs, arguments, strict=True):
            recorded.copy_(argument)
        self.graph.replay()
        output = self.output.clone()
        self.finished.record(stream)
        return output


@cache
def _workspace(device: torch.device) -> tuple[torch.cuda.Stream, Any, torch.cuda.Event]:
    return torch.cuda.Stream(device), torch.cuda.graph_pool_handle(), torch.cuda.Event()
