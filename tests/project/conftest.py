import fcntl
import shutil

import pytest

from tests.project.projects import Project, copy_of_checkout


@pytest.fixture(scope="session")
def finished(tmp_path_factory, worker_id):
    """A checkout that has run and been committed. Tests that change it take `project` instead."""
    shared = tmp_path_factory.getbasetemp()
    if worker_id != "master":
        shared = shared.parent
    # The first of pytest's workers to need it makes it for all.
    with (shared / "checkout.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / "checkout.done").exists():
            shutil.rmtree(shared / "checkout", ignore_errors=True)
            project = copy_of_checkout(shared / "checkout")
            project.repro()
            project.commit()
            (shared / "checkout.done").touch()
    return Project(shared / "checkout")


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "project")
