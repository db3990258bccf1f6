"""A real server on loopback and a user in headless Chromium, for browser tests and benchmarks."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import psutil
from playwright.sync_api import sync_playwright

from exprism.engine.store.library import Library

EXPRISM = Path(sys.executable).with_name("exprism")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("chrome")

# Counts the drawings that plotly has begun and not finished.
_WATCH_PLOTS = """
window.plotting = 0;
let plotly;
Object.defineProperty(window, "Plotly", {
  get: () => plotly,
  set(value) {
    plotly = value;
    const react = value.react;
    value.react = (...given) =>
      (window.plotting++, react(...given).finally(() => window.plotting--));
  },
});
const isDrawn = (body) => body.querySelector(".main-svg, .ag-header-cell-filtered") ||
  body.querySelector(".ag-row")?.textContent && !body.querySelector(".ag-row-loading");
window.drawn = (bodies, states = ["idle"]) =>
  states.includes(document.body.dataset.state) && !window.plotting && bodies.every(isDrawn) &&
  [...document.querySelectorAll(".control > label[for]")].every((label) =>
    document.getElementById(label.htmlFor));
window.bodies = () => [...document.querySelectorAll("main .deferred")];
window.settled = () => window.drawn(window.bodies()) && !exprism.undrawn() &&
  !document.querySelector(".ag-row-loading");
"""


class Server:
    """`exprism serve` on a free loopback port. Its stderr goes to `log`."""

    def __init__(self, directory, *flags, port=0, launcher=(EXPRISM,)):
        self.directory = Path(directory)
        self.log = self.directory.with_suffix(".log")
        command = [*launcher, "serve", "--no-browser", "--port", str(port), *flags]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*command, "--data-dir", self.directory],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                cwd=self.directory.parent,
            )
        links = (re.search(r"(http://\S+)\?token=(\w+)", line) for line in self.process.stdout)
        found = next(filter(None, links), None)
        assert found, self.log.read_text()
        self.link, self.url, self.token = found[0], found[1], found[2]
        self.port = urlsplit(self.url).port
        self.library = Library(self.directory)

    def workers(self):
        """The IDs of the processes that work for it, whether they were forked or spawned."""
        pids = set()
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if not process.children() and "resource_tracker" not in str(process.cmdline()):
                    pids.add(process.pid)
        return pids

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=20)


@contextmanager
def chromium(*more):
    flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*flags, *more])
        yield browser
        browser.close()


class User:
    """Someone signed in. `page` is Playwright's; `complaints` are the console's errors."""

    def __init__(self, browser, server, size=(1366, 768)):
        self.server = server
        self.context = browser.new_context(viewport={"width": size[0], "height": size[1]})
        self.context.add_init_script(_WATCH_PLOTS)
        self.context.request.get(server.link)
        self.new_tab()

    def new_tab(self):
        self.page = self.context.new_page()
        self.complaints = []
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on(
            "console", lambda m: m.type in ("error", "warning") and self.complaints.append(m.text)
        )

    def open(self, path, query=None):
        self.page.goto(self.server.url + path + (f"?{urlencode(query)}" if query else ""))
        return self.settle()

    def settle(self, seconds=180):
        """Wait until no request or job is under way, and every control, plot and table is drawn."""
        self.page.evaluate(
            """(limit) => new Promise((resolve, reject) => {
                let calm = 0;
                const start = performance.now();
                (function look() {
                    calm = window.settled() ? calm + 1 : 0;
                    if (calm > 4) resolve();
                    else if (performance.now() - start > limit) reject(new Error("never settled"));
                    else setTimeout(look, 15);
                })();
            })""",
            seconds * 1000,
        )
        return self

    def run_jobs(self):
        """Press Run until no long job is on offer."""
        while self.page.locator("#job-run").is_visible():
            assert "stopped" not in self.page.inner_text("#job-text")
            self.page.click("#job-run")
            self.settle(1800)
        return self

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.page.url).query, keep_blank_values=True))

    def control(self, key):
        return self.page.locator(f"#control-{key}")

    def choose(self, key, label, search=None):
        """Pick from a drop-down, after typing `search` into it if given."""
        self.control(key).locator("button").first.click()
        if search:
            self.page.locator(".dash-dropdown-search").fill(search)
        self.page.locator(".dash-dropdown-content").get_by_text(label).first.click()
        if self.page.locator(".dash-dropdown-content").count():
            self.page.keyboard.press("Escape")
        return self.settle()

    def tick(self, key, label):
        self.control(key).locator("label").get_by_text(label, exact=True).click()
        return self.settle()

    def type(self, key, value):
        """Type into a number box, a text box or a slider's box."""
        box = self.control(key).locator("input:visible").first
        box.fill(str(value))
        box.press("Enter")
        return self.settle()

    def unfold(self, group):
        self.page.locator(".sidebar > details > summary").get_by_text(group, exact=True).click()
        return self

    def tab(self, tab_id):
        self.page.click(f"#tab-{tab_id}")
        return self.settle()

    def press(self, label, answer=None):
        """Press a button, and answer its question with a text or, given True, confirm it."""
        self.page.locator("main").get_by_role("button", name=label, exact=True).first.click()
        if answer is not None:
            if answer is not True:
                self.page.fill("#question-answer", answer)
            self.page.click("#question-yes")
        return self.settle()

    def sentence(self, panel):
        return self.page.inner_text(f"#sentence-{panel}")

    def rows(self, panel):
        """The cells of the rows that a table shows, top to bottom."""
        return self.page.eval_on_selector_all(
            f"#panel-{panel} .ag-row",
            """(rows) => rows.sort((a, b) => a.ariaRowIndex - b.ariaRowIndex)
                .map((row) => [...row.querySelectorAll(".ag-cell")].map((cell) => cell.innerText))
                .filter((cells) => cells.length)""",
        )

    def click_plot(self, panel, x, y, axes=("xaxis", "yaxis")):
        """Click a plot at data coordinates."""
        plot = self.page.locator(f"#panel-{panel} .js-plotly-plot")
        plot.scroll_into_view_if_needed()
        left, top = plot.evaluate(
            f"""(plot) => {{
                const [x, y] = {json.dumps(axes)}.map((name) => plot._fullLayout[name]);
                const box = plot.getBoundingClientRect();
                return [box.left + x._offset + x.d2p({json.dumps(x)}),
                        box.top + y._offset + y.d2p({json.dumps(y)})];
            }}"""
        )
        self.page.mouse.move(left, top, steps=2)
        self.page.wait_for_timeout(120)
        self.page.mouse.click(left, top)
        self.page.wait_for_timeout(120)
        return self.settle()

    def download(self, selector):
        """Click, and return the path of the file that arrives."""
        with self.page.expect_download(timeout=120_000) as arriving:
            self.page.click(selector)
        return arriving.value.path()
