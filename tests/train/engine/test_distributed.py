import os
import shutil
from types import SimpleNamespace

import pytest
import torch

from train.engine import distributed


@pytest.mark.parametrize(("megabytes", "workers"), [(8, 0), (64, 2), (8000, 14)])
def test_loader_workers_fit_the_shared_memory(monkeypatch, tmp_path, megabytes, workers):
    monkeypatch.setattr(distributed, "_SHARED_MEMORY", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(32), raising=False)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=megabytes * 2**20))
    assert distributed.Cluster(torch.device("cuda")).loader_workers(6 * 2**20) == workers
