import pytest

from tests.project.projects import copy_of_checkout


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A checkout that has run and been committed. Tests that change it take `project` instead."""
    project = copy_of_checkout(tmp_path_factory.mktemp("checkout"))
    project.repro()
    project.commit()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "project")
