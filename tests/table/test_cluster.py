"""A real Dask scheduler and two worker processes, on loopback."""

import os
import signal
import socket
from functools import partial

import distributed
import numpy as np
import pytest

from ridgeway.api import load_model
from ridgeway.runtime import cluster as cluster_module
from ridgeway.runtime.errors import UserError
from ridgeway.steps import transform
from tests.project.projects import Project
from tests.support import assert_same_metrics, mixed_table, quick_fit

FRAME = mixed_table(3000)
SECTIONS = {
    "outliers": {"z": 2.5},
    "transform": {"degrees": [1, 2]},
    "split": {"column": "zone", "folds": 2},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for part in range(6):
        FRAME[500 * part :][:500].to_parquet(folder / f"{part}.parquet", index=False)
    return folder


def local_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Even without a dashboard there is a status server, on every interface by default.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as cluster:
        yield cluster


def dying_once(marker, *arguments):
    try:
        os.close(os.open(marker, os.O_CREAT | os.O_EXCL))
    except FileExistsError:
        return transform._summarise_partition(*arguments)
    assert distributed.get_worker()
    os.kill(os.getpid(), signal.SIGKILL)


def test_results_equal_local_ones_even_when_a_worker_is_killed(
    folder, cluster, tmp_path, monkeypatch
):
    local = quick_fit(folder, **SECTIONS)
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", cluster.scheduler_address)
    monkeypatch.setattr(transform, "_summarise_partition", partial(dying_once, tmp_path / "died"))
    remote = quick_fit(folder, **SECTIONS)
    assert (tmp_path / "died").exists()
    assert_same_metrics(remote.metrics, local.metrics, 1e-9)
    np.testing.assert_allclose(remote.models["ridge"].coef, local.models["ridge"].coef, 1e-9, 1e-9)


def test_the_stages_find_the_same_effects_on_the_cluster(folder, cluster, tmp_path):
    project = Project(tmp_path)
    project.run("ridgeway", "init", folder, "--target", "y", "--features", "area", "town")
    before = cluster.scheduler.n_tasks
    project.repro(DASK_SCHEDULER_ADDRESS=cluster.scheduler_address)
    assert cluster.scheduler.n_tasks >= before + 6 * 6
    remote = project.metrics()
    assert remote["best"]["shape"] in ("curves", "interactions")
    final = project.folder / "data/results/models/final.json"
    predicted = load_model(final).predict(FRAME)
    project.run_in_process()
    np.testing.assert_allclose(predicted, load_model(final).predict(FRAME), 1e-9)
    assert_same_metrics(remote, project.metrics(), 1e-9)


def test_an_unreachable_scheduler_is_a_message(folder, monkeypatch):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        monkeypatch.setenv(
            "DASK_SCHEDULER_ADDRESS", f"tcp://127.0.0.1:{unlistening.getsockname()[1]}"
        )
        with pytest.raises(UserError, match="No Dask scheduler answers"):
            quick_fit(folder)


def test_a_scheduler_without_workers_is_a_message(folder, monkeypatch):
    monkeypatch.setattr(cluster_module, "_WORKER_SECONDS", 1)
    with local_cluster(0) as empty, pytest.raises(UserError, match="no workers"):
        monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", empty.scheduler_address)
        quick_fit(folder)


def test_workers_with_other_code_are_refused(folder, cluster, monkeypatch):
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", cluster.scheduler_address)
    monkeypatch.setattr(cluster_module, "code_fingerprint", lambda: "another")
    with pytest.raises(UserError, match="other Ridgeway code"):
        quick_fit(folder)
