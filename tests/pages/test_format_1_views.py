"""A view of format 1 shows what it showed.

format_1_views.json has the settings and clusters of release 0.1.0 for support/format_1_studies.py.
"""

import json
from importlib import import_module
from pathlib import Path

import pytest
from plotly.io.json import to_json_plotly

from exprism.components.frame.context import PageContext
from exprism.components.frame.overlap import OVERLAP_TAB
from exprism.components.frame.screen import PageRequest
from exprism.components.frame.selections import cluster_labels
from exprism.components.server.site import Site
from exprism.engine.data.dataset import Contents
from exprism.engine.workflows.anova_profiles import AnovaSettings
from exprism.engine.workflows.saved_views import view_query
from exprism.pages.saved import SCREEN

from support.designs import sheet, simulated
from support.format_1_studies import studies

RELEASED = json.loads(Path(__file__).with_name("format_1_views.json").read_text())


@pytest.fixture
def site(tmp_path, empty_cache):
    return Site.open(tmp_path / "data")


def old_view(library, page, query):
    view = library.add_view(page, query, "Old")
    path = library.views.folder(view.id) / "item.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 1}))
    return library.views.get(view.id)


def released_view(library, name, **held):
    page, study = studies()[name]
    data = library.add_dataset(Contents(study, None), name)
    return old_view(library, page, {"data": data.id, **RELEASED[name]["address"], **held})


def opened(site, view, **more):
    page = import_module(f"exprism.pages.{view.details['page']}").PAGE
    return PageContext.read(site, page, view_query(site.library, view) | more)


@pytest.mark.parametrize("name", RELEASED)
def test_the_same_genes_are_in_the_same_clusters(site, name):
    labels = cluster_labels(opened(site, released_view(site.library, name)))
    members = {label: " ".join(genes) for label, genes in labels.groupby(labels).groups.items()}
    members.pop("", None)
    assert members == RELEASED[name]["clusters"]


@pytest.mark.parametrize("page", ["prepare", "anova", "dose", "linkage"])
def test_each_page_accepts_the_added_keys(site, page):
    data = "example-anova" if page == "prepare" else f"example-{page}"
    context = opened(site, old_view(site.library, page, {"data": data}))
    assert (context.settings.normalise, context.common.background) == ("none", "every")
    assert context.focus.tab == ("tree" if page == "anova" else "")


def test_what_a_view_holds_stands(site):
    held = {"tab": "pca", "normalise": "median", "input": "values", "height": "0.5"}
    query = view_query(site.library, released_view(site.library, "classes", **held))
    assert query.items() >= held.items()
    assert "k" not in query


def test_a_view_of_today_gains_nothing(site):
    query = {"data": "example-anova", **AnovaSettings().to_text(defaults=True)}
    assert view_query(site.library, site.library.add_view("anova", query, "New")) == query


def test_a_view_from_before_suspects_were_left_out_keeps_its_samples_values_and_tests(site):
    view = site.library.add_view("anova", {"data": "example-prepare"}, "Old")
    settings = opened(site, view).settings
    assert (settings.keep_suspects, settings.fill_absent) == (True, False)
    assert settings.one_correlation


def test_a_view_from_before_groups_were_parted_keeps_them_pooled(site):
    view = site.library.add_view("dose", {"data": "example-dose"}, "Old")
    assert opened(site, view).settings.pool_groups is True


def test_a_view_from_before_sibs_were_joined_keeps_its_pedigree(site):
    view = site.library.add_view("linkage", {"data": "example-linkage"}, "Old")
    assert opened(site, view).settings.join_sibs is False


@pytest.mark.parametrize(
    ("columns", "saved", "split", "name"),
    [
        ({"genotype": ["wt", "ko"] * 12}, "B", "compound", "B"),
        ({"time": ["am", "pm"] * 12}, "B / pm", "compound,time", "B / pm"),
        ({"time": [2, 8] * 12, "time_unit": ["d", "h"] * 12}, "B / 8", "compound,time", "B / 8 h"),
    ],
)
def test_a_dose_view_finds_a_series_that_is_no_longer_made(site, columns, saved, split, name):
    factors = sheet(compound=["A"] * 12 + ["B"] * 12, dose=sorted([0, 1, 10] * 4) * 2, **columns)
    data = site.library.add_dataset(Contents(simulated(factors, 50, 1)), "Doses").id
    view = site.library.add_view("dose", {"data": data, "compound": saved}, "Old")
    query = view_query(site.library, view)
    assert (query["split-by"], query["compound"]) == (split, name)


def test_renaming_changes_neither_the_stored_query_nor_the_one_in_force(site):
    library = site.library
    view = released_view(library, "classes")
    query = view_query(library, view)
    library.views.describe(view.id, "Renamed", "")
    renamed = library.views.get(view.id)
    assert (renamed.details, view_query(library, renamed)) == (view.details, query)


def test_the_saved_page_and_overlap_use_that_query(site):
    view = released_view(site.library, "factorial")
    link = site.url("anova", view_query(site.library, view))
    assert to_json_plotly(link) in to_json_plotly(SCREEN.respond(site, PageRequest({})).body)
    chart = OVERLAP_TAB.panels[0].build(opened(site, view, compare=view.id))
    assert "adjusted Rand 1.000" in chart.sentence


def test_views_that_take_long_to_work_out_go_to_a_job(site, monkeypatch):
    released_view(site.library, "factorial")
    monkeypatch.setattr("exprism.components.server.site.REQUEST_SECONDS", -1)
    task = SCREEN.respond(site, PageRequest({})).task
    task.step(*task.arguments)
    listed = SCREEN.respond(site, PageRequest({}))
    assert listed.task is None and "anova?" in to_json_plotly(listed.body)


def test_a_view_whose_data_are_deleted_is_still_listed(site):
    view = released_view(site.library, "counts")
    site.library.datasets.delete(view.details["address"]["data"])
    assert "needs the deleted data set" in to_json_plotly(
        SCREEN.respond(site, PageRequest({})).body
    )
