import pytest

from exprism.engine.data.dataset import Contents
from exprism.engine.dose.tuning import PHIS
from exprism.engine.workflows.dose.example import simulate_dose_study

from support.dose import two_sexes


@pytest.fixture(scope="module")
def small(server):
    return {"data": server.library.add_dataset(Contents(simulate_dose_study(1500, 1)), "Doses").id}


def test_clusters_follow_a_dragged_slider_and_lead_to_their_genes(user, small):
    before = user.open("dose", small).sentence("multiples")
    thumb = user.control("lambda").get_by_role("slider").bounding_box()
    x, y = thumb["x"] + thumb["width"] / 2, thumb["y"] + thumb["height"] / 2
    user.page.mouse.move(x, y)
    user.page.mouse.down()
    track = user.control("lambda").locator(".dash-slider-track").bounding_box()
    user.page.mouse.move(x + 0.28 * track["width"], y, steps=3)
    user.page.wait_for_url("**lambda=0.4*")
    assert user.settle().sentence("multiples") != before
    user.page.mouse.up()

    size = user.rows("cluster-table")[1][1]
    user.click_plot("multiples", 1.5, -0.7)
    assert user.query["cluster"] == "up 2"
    assert user.sentence("gene-table").startswith(f"Cluster up 2: {size},")
    gene = user.rows("gene-table")[2][0]
    user.page.locator("#panel-gene-table").get_by_text(gene).click()
    assert f"({gene})" in user.settle().sentence("gene")
    assert "cluster up 2" in user.sentence("gene")


def test_the_map_and_the_suggestion_set_the_sliders(user, small):
    user.open("dose", small | {"tab": "tuning"}).click_plot("map", 0.6, PHIS.index(10))
    assert (user.query["lambda"], user.query["phi"]) == ("0.6", "10")
    suggested = user.sentence("resampled").split()[3]
    user.press(f"Use λ = {suggested}")
    assert user.control("lambda").locator("input:visible").input_value() == suggested


def test_benchmark_doses_follow_the_response_and_lead_to_a_genes_curve(user, small):
    user.open("dose", small).tab("benchmark")
    before = user.sentence("accumulation")
    assert before.startswith("Point of departure")
    user.type("bmr", 2)
    assert user.settle().sentence("accumulation") != before
    gene = user.rows("bmd-genes")[0][0]
    user.page.locator("#panel-bmd-genes").get_by_text(gene).click()
    assert f"({gene})" in user.settle().sentence("gene")
    assert "µM (shaded: " in user.sentence("gene")
    assert "BMD for 2 SD" in user.sentence("gene-models")


def test_sexes_that_respond_differently_are_apart_until_pooled(user, server):
    data = server.library.add_dataset(Contents(two_sexes(1, 0.4, 0)), "Two sexes").id
    assert "M is analysed alone (12 samples)" in user.open("dose", {"data": data}).sentence(
        "multiples"
    )
    assert "average over it" in user.press("Pool the groups").sentence("multiples")
    user.press("Separate by sex")
    assert "This is the series F; in M," in user.page.inner_text("#results")
    assert "genes have a trend" in user.press("Show M").sentence("multiples")
    assert (user.query["split-by"], user.query["compound"]) == ("sex", "M")
