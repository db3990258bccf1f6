import pytest

from support.driver import CHROMIUM, User, chromium


@pytest.fixture(scope="session")
def browser(require):
    require(CHROMIUM, "Chromium is not on PATH")
    # So that tabs share their compiled scripts.
    with chromium("--process-per-site") as launched:
        yield launched


@pytest.fixture(scope="session")
def visitor(browser, server):
    """Kept from test to test, so that the browser fetches and compiles its scripts once.

    Each test has a new tab. Compiled scripts last as long as the site's process, which an idle tab
    keeps alive.
    """
    visitor = User(browser, server)
    visitor.context.new_page().goto(server.url + "assets/logo.svg")
    return visitor


@pytest.fixture
def user(visitor, server):
    """A signed-in user, whose visit must leave the console and the server's log clean."""
    logged = len(server.log.read_text())
    visitor.page.close()
    visitor.new_tab()
    yield visitor
    assert visitor.complaints == []
    assert "Traceback" not in server.log.read_text()[logged:]
