"""Every tab of every example draws, is accessible, and keeps users' text as text."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def serious(user, part="html"):
    # The thousands of marks inside a plot take most of the time, and are drawn by plotly.
    # A grid far below the window is not drawn until one scrolls to it.
    # A grid's later rows are built like its first ones.
    excluded = [".main-svg", ".ag-delay-render", ".ag-row:nth-child(n + 4)"]
    axe = Axe("undefined") if user.page.evaluate("'axe' in window") else Axe()  # load it once
    found = axe.run(user.page, {"include": [part], "exclude": excluded}).response["violations"]
    return [
        (violation["id"], node["html"][:200])
        for violation in found
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:2]
    ]


def tabs(user):
    return user.page.eval_on_selector_all(".tabs button", "all => all.map(b => b.id.slice(4))")


@pytest.mark.parametrize("page", ["", "data", "saved", "nowhere"])
def test_a_plain_page_is_accessible(user, page):
    assert serious(user.open(page)) == []


@pytest.mark.parametrize("page", ["prepare", "anova", "dose", "linkage"])
def test_each_tab_of_an_example_draws_and_is_accessible(user, page):
    user.open(page)
    for summary in user.page.locator(".sidebar details:not([open]):not([hidden]) > summary").all()[
        ::-1
    ]:
        summary.click()
    assert serious(user) == []
    for tab in tabs(user):
        user.tab(tab)
        assert user.page.locator(".panel:visible").count(), tab
        assert tab == "overlap" or not user.page.locator(".panel.failed").count(), tab
        assert serious(user, "#results") == [], tab


def test_a_drop_down_is_named_by_its_label_and_described_by_its_value(user):
    button = user.open("dose").page.get_by_role("button", name="Compound or group", exact=True)
    expect(button).to_have_accessible_description("A")
