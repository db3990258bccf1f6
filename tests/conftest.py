import os
from pathlib import Path

import pytest

from exprism.engine.cache import results

from support.driver import Server

TESTS = Path(__file__).parent
SHARED = TESTS.resolve().parents[1] / "shared" / "data"


def unavailable(reason):
    """Skip the test, or fail it in CI, where nothing may be missing."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def require():
    """require(found, reason) skips the test, or fails it in CI, unless something was found."""
    return lambda found, reason: found or unavailable(reason)


@pytest.fixture(scope="session")
def shared(require):
    """The folder of real data sets and reference results."""
    require(SHARED.is_dir(), "the reference data in ../shared/data are not here")
    return SHARED


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all tests; `server.library` stores data in it directly."""
    with Server(tmp_path_factory.mktemp("server") / "data") as running:
        yield running


@pytest.fixture
def empty_cache():
    results.forget()
    yield results
    results.forget()


def pytest_make_parametrize_id(val, argname):
    """A file's bytes make a poor name, and gzip's differ between the processes of a run."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_modifyitems(items):
    """The engine's tests compile the kernels that servers then load. The slow files follow, so
    that quick ones are left to keep both processes busy until the end."""
    ranks = {"engine": 0, "browser": 1, "pages": 3, "components": 4}
    items.sort(key=lambda item: ranks.get(item.path.relative_to(TESTS).parts[0], 2))
