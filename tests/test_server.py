"""A real server: bad links, and what is left after workers and the server itself are killed."""

import contextlib
import dataclasses
import os
import re
import select
import socket
import subprocess

import psutil
import pytest

from exprism.engine.data.dataset import Contents
from exprism.engine.workflows.anova.example import EXAMPLE
from exprism.engine.workflows.dose.example import simulate_dose_study
from exprism.engine.workflows.registry import workflow

from support.client import Client, JobError, components, sentences, words
from support.driver import EXPRISM, Server
from support.sample_steps import until


@pytest.fixture(scope="module")
def client(server):
    return Client(server)


@pytest.mark.parametrize(
    ("page", "query", "message"),
    [
        ("anova", {"data": "0123456789ab"}, "There is no data set '0123456789ab'"),
        ("anova", {"data": "../token"}, "There is no data set"),
        ("anova", {"list": "gone"}, "There is no gene list"),
        ("anova", {"method": "avera"}, "Method (method) must be one of"),
        ("dose", {"lambda": "0.1)."}, "must be a number, not '0.1).'"),
        ("dose", {"lamb": ""}, "no setting called 'lamb'"),
        ("linkage", {"data": "example-dose"}, "These data do not fit this page"),
        ("dose", {"tab": "gene-sets", "sets": "gone"}, "There is no gene-set collection"),
        ("elsewhere", {}, "There is no page at this address"),
    ],
)
def test_a_stale_or_mangled_link_gives_a_plain_message(client, page, query, message):
    assert message in words(client.view(page, query))


def test_a_link_to_deleted_data_works_again_once_they_are_restored(server, client):
    item = server.library.add_dataset(Contents(simulate_dose_study(300)), "deleted")
    before = sentences(client.view("dose", {"data": item.id}))
    server.library.datasets.delete(item.id)
    dead = client.view("dose", {"data": item.id})
    assert "This data set was deleted" in words(dead)
    (button,) = (p for p in components(dead["updates"]) if p.get("children") == "Restore")
    restore = {"name": button["data-action"], "argument": button["data-argument"]}
    assert sentences(client.view("dose", {"data": item.id}, action=restore)) == before != {}


def test_a_deleted_gene_list_does_not_cost_the_other_settings(server, client):
    item = server.library.add_gene_list(["sim00001"], "doomed")
    server.library.gene_lists.delete(item.id)
    reply = client.view("dose", {"list": item.id, "lambda": "0.3"})
    assert "This gene list was deleted" in words(reply)
    assert "/dose?lambda=0.3" in [props.get("href") for props in components(reply["updates"])]


def test_a_later_upload_of_gene_sets_does_not_change_a_link(server, client):
    study = simulate_dose_study(300)
    query = {"data": server.library.add_dataset(Contents(study), "linked").id, "tab": "gene-sets"}
    server.library.add_gene_sets({"early": study.genes[:50].tolist()}, "early")
    sent = client.view("dose", query)
    server.library.add_gene_sets({"late": study.genes[:90].tolist()}, "late")
    assert "50 of the sets' 50 genes" in words(client.view("dose", sent["query"]))


def test_what_is_picked_out_last_is_tested(client):
    query = {"top": "300", "tab": "gene-sets", "cluster": "2", "selection": "cluster:1"}
    assert sentences(client.view("anova", query))["enrichment"].startswith("Cluster 1:")
    zoomed = client.view("anova", query, changes={"zoom": "10,29"})
    assert re.match(r"The branch in view: .* its 20 genes", sentences(zoomed)["enrichment"])


def test_other_genes_end_a_zoom_but_keep_the_settings(server, client):
    item = server.library.add_gene_list(EXAMPLE.study.genes[:100].tolist(), "hundred")
    query = {"top": "300", "k": "4", "zoom": "10,29", "cluster": "2"}
    after = client.view("anova", query, changes={"list": item.id})["query"]
    assert after == {"data": EXAMPLE.id, "list": item.id, "top": "300", "k": "4"}


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections("inet")
    assert [s.laddr.ip for s in sockets if s.status == "LISTEN"] == ["127.0.0.1"]


def test_a_port_in_use_is_named(server, tmp_path):
    command = [EXPRISM, "--no-browser", "--port", str(server.port), "--data-dir", tmp_path / "d"]
    second = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (second.returncode, second.stderr.count("\n")) == (2, 1)
    assert "Choose another with --port" in second.stderr


def long_job(client, seed):
    """Start a permutation test, and wait until a worker runs it."""
    client.view("dose")
    handles = client.start(client.ask("dose", {"permutations": 50_000, "seed": seed})["job"])
    until(lambda: (client.poll(handles)[0] or {}).get("fraction"))
    return handles


def stored(server):
    stores = (server.directory / name for name in ("datasets", "views", "uploads"))
    return {f: f.read_bytes() for store in stores for f in store.rglob("*") if f.is_file()}


def test_killed_workers_a_killed_server_and_a_corrupt_cache_lose_nothing(tmp_path):
    with Server(tmp_path / "data") as server:
        client = Client(server)
        item = server.library.add_dataset(Contents(simulate_dose_study(300)), "kept")
        query = {"data": item.id, "lambda": "0.3"}
        client.view("dose", query)
        saving = client.ask("dose", query, action={"name": "save-view", "text": "kept view"})
        seen, files = sentences(saving), stored(server)

        handles = long_job(client, seed=1)
        for pid in server.workers():
            with contextlib.suppress(psutil.NoSuchProcess):
                psutil.Process(pid).kill()
        with pytest.raises(JobError, match="ended from outside"):
            client.finish(handles)

        long_job(client, seed=2)
        descendants = psutil.Process(server.process.pid).children(recursive=True)
        with socket.create_connection(("127.0.0.1", server.port)) as upload:
            head = (
                "POST /upload?name=half.csv HTTP/1.1\r\nHost: localhost\r\n"
                f"Authorization: token {server.token}\r\nContent-Length: 9000000\r\n\r\n"
            )
            upload.sendall(head.encode() + b"1,2\n" * 10**6)
            # No answer yet: the server has taken the request, and waits for the rest of it.
            assert select.select([upload], [], [], 0.5)[0] == []
            server.process.kill()
        until(lambda: not any(map(alive, descendants)))

    for file in (server.directory / "cache").rglob("*.*"):
        file.write_bytes(b"rubbish" * 999)
    with Server(server.directory) as restarted:
        assert (restarted.token, stored(restarted)) == (server.token, files)
        (view,) = restarted.library.views.items()
        assert sentences(Client(restarted).view("dose", view.details["address"])) == seen != {}


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_choice_that_points_into_a_replaced_result_is_cleared_with_a_notice(client):
    query = {"top": "300", "zoom": "10,29", "cluster": "2", "selection": "cluster:1"}
    recut = client.ask("anova", query, changes={"k": 3})
    assert recut["query"].keys() & {"zoom", "cluster", "selection"} == {"zoom"}
    assert recut["message"] == "Cleared, as the result has changed: Cluster and Genes to test."
    assert "zoom" not in client.ask("anova", query, changes={"estimator": "reml"})["query"]
    looked = client.ask("anova", query, changes={"scale": True})
    assert (looked["query"].items() >= query.items(), looked["message"]) == (True, "")


def test_a_transcript_outlasts_a_new_clustering_and_a_cluster_does_not(client):
    gene = workflow("linkage").example.study.genes[5]
    query = {"also-scan": f"cluster2,{gene}", "first-trait": "cluster1", "second-trait": gene}
    after = client.ask("linkage", query, changes={"min-size": "3"})["query"]
    assert (after["also-scan"], after["second-trait"]) == (gene, gene)
    assert "first-trait" not in after


def test_a_second_server_is_kept_out_of_the_data_directory(server):
    command = [EXPRISM, "--no-browser", "--port", "0", "--data-dir", server.directory]
    second = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (second.returncode, "Another Exprism is serving" in second.stderr) == (2, True)


@pytest.mark.parametrize("framing", ["Content-Length: 900000000", "Transfer-Encoding: chunked"])
def test_a_large_body_without_the_token_is_refused_before_it_is_sent(server, framing):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as upload:
        upload.sendall(f"POST /upload HTTP/1.1\r\nHost: localhost\r\n{framing}\r\n\r\n".encode())
        assert upload.recv(12).endswith(b" 401")


def test_the_token_stays_out_of_systemds_journal(tmp_path):
    journal = tmp_path / "journal"
    with journal.open("w") as stream:
        status = journal.stat()
        environment = os.environ | {"JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"}
        command = [EXPRISM, "--no-browser", "--port", "0", "--data-dir", tmp_path / "data"]
        with subprocess.Popen(command, stdout=stream, env=environment) as process:
            try:
                until(lambda: "Ctrl+C" in journal.read_text())
            finally:
                process.terminate()
    assert (tmp_path / "data/token").read_text().strip() not in journal.read_text()


def test_erased_means_gone_from_disk_and_from_the_servers_memory_map(tmp_path):
    study = simulate_dose_study(3000, 1)
    study = dataclasses.replace(study, genes="private-" + study.genes)
    with Server(tmp_path / "data") as server:
        client, item = Client(server), server.library.add_dataset(Contents(study), "erased")
        client.view("anova", {"data": item.id, "estimator": "reml"})
        client.view("dose", {"data": item.id, "permutations": 50_000})
        cached = list((server.directory / "cache").rglob("*.val"))
        assert cached
        for name in ("delete", "erase"):
            client.view("data", action={"name": name, "argument": f"data:{item.id}"})
        files = [path for path in server.directory.rglob("*") if path.is_file()]
        assert [path for path in files if b"private-" in path.read_bytes()] == []
        # The warm-up may be adding results for its own simulated data.
        assert [path for path in cached if path.exists()] == []

        def mapped():
            parent = psutil.Process(server.process.pid)
            with contextlib.suppress(psutil.Error):
                processes = [parent, *parent.children(recursive=True)]
                return [m.path for p in processes for m in p.memory_maps() if item.id in m.path]

        until(lambda: mapped() == [], seconds=20)


def test_gene_sets_can_be_declined(client):
    reply = client.view("dose", {"tab": "gene-sets", "sets": "none"})
    assert (reply["query"]["sets"], reply["values"]["sets"]) == ("none", "none")
    assert "No gene sets are chosen" in words(reply)
