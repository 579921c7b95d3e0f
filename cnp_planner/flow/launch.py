"""Starting a group of local processes."""

import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import distributed

from .checks import check_integer

Result = TypeVar("Result")
LOOPBACK = "lo" if sys.platform == "linux" else "lo0"


def spawn(function: Callable[..., Result], processes: int, *args: Any) -> Result:
    """Run `function(*args)` in each process of a new group, and return the leader's result.

    Each process gets its own copy of the arguments, and one GPU as its current device or else one CPU thread. The
    first error stops them all and is raised here. With one process, this is a plain call.
    """
    check_integer("processes", processes)
    if processes == 1:
        return function(*args)
    if 0 < (gpus := torch.cuda.device_count()) < processes:
        raise ValueError(f"processes must be at most the number of GPUs, {gpus}, got {processes}")
    call = pickle.dumps((function, args))  # Multiprocessing's own pickler would make all share one model's memory.
    context = multiprocessing.get_context("spawn")
    children, pipes = [], []
    with tempfile.TemporaryDirectory() as folder:
        try:
            for rank in range(processes):
                ours, theirs = context.Pipe()
                child = context.Process(target=_serve, args=(rank, processes, Path(folder, "group"), theirs))
                child.start()
                theirs.close()
                children.append(child)
                pipes.append(ours)
            result = _call_all(pipes, call)
            for child in children:
                child.join()
            return result
        finally:
            for child in children:
                child.kill()
                child.join()


def _call_all(pipes: list[Any], call: bytes) -> Any:
    for pipe in pipes:
        with suppress(ConnectionError):  # A process that has died is reported below.
            pipe.send_bytes(call)
    results: dict[int, Any] = {}
    while len(results) < len(pipes):
        ready: Any = wait([pipe for rank, pipe in enumerate(pipes) if rank not in results])[0]
        rank = pipes.index(ready)
        try:
            error, results[rank] = pickle.loads(ready.recv_bytes())
        except (EOFError, ConnectionError):
            raise RuntimeError(f"process {rank} of {len(pipes)} ended without a result") from None
        if error is not None:
            raise error
    return results[0]


def _serve(rank: int, processes: int, rendezvous: Path, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent takes the interrupt, and ends its children.
    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    watcher.start()
    try:
        call = pipe.recv_bytes()
        _join_group(rank, processes, rendezvous)
        function, args = pickle.loads(call)
        del call
        result = function(*args)
        pipe.send_bytes(pickle.dumps((None, result if rank == 0 else None)))
    except Exception as error:
        error.add_note(f"In process {rank}:\n{traceback.format_exc()}")
        pipe.send_bytes(pickle.dumps((error, None)))
        watcher.join()  # Leaving would give the others connection errors, which could hide this one.
    distributed.destroy_process_group()


def _join_group(rank: int, processes: int, rendezvous: Path) -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = LOOPBACK
    if torch.cuda.is_available():
        torch.cuda.set_device(rank)
    else:
        torch.set_num_threads(1)
    backend = "nccl" if torch.cuda.is_available() else "gloo"
    store = distributed.FileStore(str(rendezvous), processes)
    distributed.init_process_group(backend, store=store, rank=rank, world_size=processes)


def _exit_with_parent() -> None:
    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os._exit(1)
