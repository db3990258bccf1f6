"""What every workflow page has: links, saved things, gene sets, downloads and jobs."""

import html
import re
import shlex
import subprocess
import zipfile

import pytest

from exprism.engine.data.dataset import Contents
from exprism.engine.workflows.dose.example import simulate_dose_study

from support.driver import EXPRISM, User


def test_reload_back_and_a_colleagues_link_give_the_same_view(user, browser, server):
    user.open("anova", {"tab": "tree", "k": "6"}).choose("method", "DIANA")
    six = user.sentence("tree")
    user.type("k", 4)
    four = user.sentence("tree")
    assert ("DIANA" in six, "6 clusters" in six, "4 clusters" in four) == (True, True, True)
    assert server.token not in user.page.url

    colleague = User(browser, server)
    assert colleague.open("anova", user.query).sentence("tree") == four
    colleague.choose("metric", "Euclidean")
    colleague.context.close()

    user.page.reload()
    assert user.settle().sentence("tree") == four
    user.page.go_back()
    assert user.settle().sentence("tree") == six
    assert user.control("k").locator("input:visible").input_value() == "6"


def test_the_last_of_many_quick_changes_wins_and_no_action_is_lost(user):
    user.open("dose").control("lambda").get_by_role("slider").focus()
    for _ in range(15):
        user.page.keyboard.press("ArrowRight")
    dragged = user.settle().page.inner_text("#results")
    assert user.query["lambda"] == "0.3"
    user.page.reload()
    assert user.settle().page.inner_text("#results") == dragged
    user.page.evaluate("""() => {
        for (const text of ["first", "second", "third"]) exprism.act({ name: "save-view", text });
        document.getElementById("go-saved").click();
    }""")
    assert re.search(r"(?s)third.*second.*first", user.settle().page.inner_text("main"))


def test_a_mistyped_value_is_named_and_changes_nothing(user):
    user.open("dose").type("fdr", "5")
    assert "must be from 0 to 1, not 5" in user.page.inner_text("#toast")
    assert "fdr" not in user.query
    assert user.control("fdr").locator("input").input_value() == "0.05"


def test_a_cluster_becomes_a_list_and_a_view_is_compared(user):
    user.open("anova", {"tab": "gene-sets", "cluster": "2"})
    size = re.search(r"^Cluster 2: .* its ([\d,]+) genes within", user.sentence("enrichment"))[1]
    user.press("Save as gene list", "second cluster").press("Save view", "six clusters")

    user.choose("list", "second cluster")
    assert f"{size} genes ×" in user.page.inner_text("#data-summary")
    user.choose("list", "All genes").tab("overlap").choose("compare", "six clusters")
    assert "Jaccard 1.000 and adjusted Rand 1.000" in user.sentence("overlap")
    user.choose("method", "DIANA")
    assert "Jaccard 0." in user.sentence("overlap")

    compared = user.query
    user.page.click("#go-saved")
    user.settle().page.click("#go-anova")
    assert user.settle().query == compared
    user.page.click("#go-saved")
    user.page.get_by_role("link", name="six clusters").click()
    assert f"its {size} genes" in user.settle().sentence("enrichment")


def test_a_long_table_sorts_on_the_server_and_follows_the_settings(user, server):
    server.library.add_dataset(Contents(simulate_dose_study(900, 1)), "one compound")
    table = user.open("dose", {"tab": "genes"}).page.locator("[id*=long-grid]").first
    panel = table.evaluate("grid => grid.closest('.panel').id").removeprefix("panel-")
    for _ in range(2):
        table.locator(".ag-header-cell-text").first.click()
        user.settle()
    genes = [row[0] for row in user.rows(panel)]
    assert genes == sorted(genes, reverse=True)
    before = user.rows(panel)
    assert user.choose("compound", "B").rows(panel) != before
    assert user.rows(panel)[0][0] == genes[0]
    table.locator(".ag-cell").get_by_text(genes[3], exact=True).click()
    assert user.settle().query["gene"] == genes[3]
    assert genes[3] in table.locator(".ag-row.chosen").inner_text()
    table.hover()
    user.page.mouse.wheel(0, 9000)
    user.page.wait_for_function(
        "(p) => exprism.grids[p].getFirstDisplayedRowIndex() > 99", arg=panel
    )
    assert user.settle().rows(panel)[-1][0] < "sim16900"
    user.page.mouse.wheel(0, -9000)
    user.page.wait_for_function("(p) => !exprism.grids[p].getFirstDisplayedRowIndex()", arg=panel)
    # These data have a tab fewer, and the table keeps its order all the same.
    assert user.choose("data", "one compound").rows(panel)[0][0] == "sim00900"


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("anova", {"k": "4", "top": "300", "fixed": "", "normalise": "median"}),
        ("dose", {"compound": "B", "min-sd": "0.5", "fold-change": "4", "robust": "yes"}),
    ],
)
def test_the_download_has_a_report_whose_command_gives_the_same_tables(user, page, query, tmp_path):
    user.open(page, query)
    zipfile.ZipFile(user.download("[data-action=download]")).extractall(tmp_path)
    report = (tmp_path / "report.html").read_text("utf-8")
    command = shlex.split(html.unescape(re.search(r"<pre>(exprism .*?)</pre>", report)[1]))
    subprocess.run([EXPRISM, *command[1:]], cwd=tmp_path, check=True, capture_output=True)
    tables = sorted(path.name for path in tmp_path.glob("*.csv"))
    assert tables == sorted(path.name for path in (tmp_path / "results").glob("*.csv"))
    assert "clusters.csv" in tables
    for name in tables:
        assert (tmp_path / name).read_bytes() == (tmp_path / "results" / name).read_bytes(), name
    assert (tmp_path / "tables.xlsx").is_file()
    assert (tmp_path / "screen/gene-set-tests.csv").is_file()
    assert ("Gene sets: simulated" in report, "Click " in report.split("<main>")[1]) == (
        True,
        False,
    )

    fetched = []
    user.page.on("request", lambda request: fetched.append(request.url))
    user.page.goto((tmp_path / "report.html").as_uri())
    figures = user.page.locator("[data-figure]")
    assert figures.count() > 4
    assert figures.locator("css=.svg-container").count() == figures.count()
    assert [url for url in fetched if url.startswith("http")] == []
    assert "These data are simulated" in user.page.inner_text("main")
