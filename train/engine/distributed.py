"""The processes that share a run: one, or those that `torchrun` started."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, distributed, nn

from unshade.devices import choose_device
from unshade.errors import UnshadeError

T = TypeVar("T")

_MOST_WORKERS = 14
_SHARED_MEMORY = Path("/dev/shm")


@dataclass(frozen=True)
class Cluster:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The leader alone prepares, validates, prints and writes."""
        return self.rank == 0

    def from_leader(self, work: Callable[[], T]) -> T:
        """What `work` gives on the leader, on every process."""
        if self.size == 1:
            return work()
        results: list = [None]
        try:
            results = [work() if self.leads else None]
        except (UnshadeError, OSError) as refusal:  # passed on, or the other processes would wait for ever
            results = [refusal]
        distributed.broadcast_object_list(results, device=torch.device("cpu"))
        if isinstance(results[0], Exception):
            raise results[0]
        return results[0]

    def mean(self, values: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(values)
        return values / self.size

    def follow_leader(self, tensors: Iterable[Tensor]) -> None:
        if self.size > 1:
            for tensor in tensors:
                distributed.broadcast(tensor, 0)

    def parallel(self, network: nn.Module) -> nn.Module:
        if self.size == 1:
            return network
        # A network may skip some of its parts for some batches.
        return nn.parallel.DistributedDataParallel(network, find_unused_parameters=True)

    def loader_workers(self, batch_bytes: int) -> int:
        """A GPU needs many cores to feed it; on a CPU, one keeps a batch ready.

        Workers hand their batches over in shared memory, of which a container may have only 64 MB.
        """
        neighbours = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        if self.device.type == "cpu":
            wanted = 1 if torch.get_num_threads() > 1 else 0
        else:
            cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
            wanted = max(1, min(_MOST_WORKERS, cores // neighbours - 2))
        if not _SHARED_MEMORY.is_dir():
            return wanted
        batches = shutil.disk_usage(_SHARED_MEMORY).free // (neighbours * max(batch_bytes, 1))
        # Each worker holds two batches ready and builds a third, and the loop holds two of its own.
        return max(0, min(wanted, (batches - 2) // 3))


@contextmanager
def join_cluster(device_name: str | None) -> Iterator[Cluster]:
    size = int(os.environ.get("WORLD_SIZE", 1))
    if size > 1 and (device_name or "cuda").startswith("cuda"):
        # Each process takes a GPU of its own. Apple's cannot be shared between processes.
        on_gpus = device_name or torch.cuda.is_available()
        device_name = f"cuda:{os.environ['LOCAL_RANK']}" if on_gpus else "cpu"
    device = choose_device(device_name)
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    if size == 1:
        yield Cluster(device)
        return
    # The others wait while the leader renders, which can take hours.
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
    distributed.init_process_group(backend, timeout=timedelta(days=1))
    try:
        yield Cluster(device, distributed.get_rank(), size)
    finally:
        distributed.destroy_process_group()
