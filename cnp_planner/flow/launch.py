"""Starting a group of local processes with torch's launcher. The call and its outcome travel as files."""

import os
import pickle
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import distributed
from torch.multiprocessing import ProcessExitedException, start_processes

from cnp_planner import schema
from cnp_planner.files import write_whole
from cnp_planner.processes import end_with_parent

Result = TypeVar("Result")
LOOPBACK = "lo" if sys.platform == "linux" else "lo0"
RAISED = 70
"""The exit code of a process that has left its error in a file. Torch itself would pass on only the error's text."""


def spawn(function: Callable[..., Result], processes: int, *args: Any) -> Result:
    """Run `function(*args)` in each process of a new group, and return the leader's result.

    Each process gets its own copy of the arguments, and one GPU as its current device or else one CPU thread. The
    first error stops them all and is raised here. With one process, this is a plain call.
    """
    processes = schema.integer(processes, "processes")
    if processes == 1:
        return function(*args)
    if 0 < (gpus := torch.cuda.device_count()) < processes:
        raise ValueError(f"processes must be at most the number of GPUs, {gpus}, got {processes}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _put(folder / "call", (function, args))  # Torch's own pickler would make all share one model's memory.
        group = start_processes(_serve, (processes, folder), nprocs=processes, join=False)
        try:
            while not group.join():
                pass
        except ProcessExitedException as ended:
            if ended.exit_code == RAISED:
                raise _get(min(folder.glob("*.error"))) from None  # The later ones only miss their lost peer.
            if not _all_returned(folder, processes):  # Gloo's threads may abort a process as Python shuts down.
                raise RuntimeError(f"process {ended.error_index} of {processes} ended without a result") from ended
        finally:
            for child in group.processes:
                child.kill()
                child.join()
        return _get(folder / "0.result")


def _serve(rank: int, processes: int, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent takes the interrupt, and ends its children.
    end_with_parent()  # Torch's own way works only on Linux, and not while a process waits for its peers.
    try:
        _join_group(rank, processes, folder / "group")
        function, args = _get(folder / "call")
        result = function(*args)
        _put(folder / f"{rank}.result", result if rank == 0 else None)
    except Exception as error:
        error.add_note(f"In process {rank}:\n{traceback.format_exc()}")
        _put(folder / f"{time.time_ns()}.error", error)
        os._exit(RAISED)
    distributed.destroy_process_group()
    while not _all_returned(folder, processes):  # Such an abort would make torch stop those that are still at work.
        time.sleep(0.05)


def _all_returned(folder: Path, processes: int) -> bool:
    return all((folder / f"{rank}.result").exists() for rank in range(processes))


def _join_group(rank: int, processes: int, rendezvous: Path) -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = LOOPBACK
    if torch.cuda.is_available():
        torch.cuda.set_device(rank)
    else:
        torch.set_num_threads(1)
    backend = "nccl" if torch.cuda.is_available() else "gloo"
    store = distributed.FileStore(str(rendezvous), processes)
    distributed.init_process_group(backend, store=store, rank=rank, world_size=processes)


def _put(path: Path, value: object) -> None:
    write_whole(path, pickle.dumps(value))


def _get(path: Path) -> Any:
    return pickle.loads(path.read_bytes())
