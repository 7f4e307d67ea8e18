"""The processes that share a run: one, or those that `torchrun` started."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor, distributed, nn

from unshade.devices import choose_device
from unshade.errors import UnshadeError

T = TypeVar("T")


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
        except (UnshadeError, OSError) as refusal:  # the others must hear of it, or they wait in vain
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

    def loader_workers(self) -> int:
        """A GPU needs many cores to feed it; on a CPU, one keeps a batch ready."""
        if self.device.type == "cpu":
            return 1 if torch.get_num_threads() > 1 else 0
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return max(1, min(14, cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - 2))


@contextmanager
def join_cluster(device_name: str | None) -> Iterator[Cluster]:
    device = choose_device(device_name)
    size = int(os.environ.get("WORLD_SIZE", 1))
    if device.type == "cuda":
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}" if size > 1 else device)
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
