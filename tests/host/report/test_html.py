"""The HTML report, as Chromium shows it."""

from dataclasses import replace

import pytest

from daprof.profile import Growth, GrowthPoint, Spread
from daprof.report.annotation_sources import Sources
from daprof.report.html import code, page
from daprof.report.text import printable
from tests.support.annotated import ESCAPES, MARKUP, ODD_NAME, capture
from tests.support.browser import chromium, visit

DEAD_LINKS = """[...document.querySelectorAll('a[href]')].map(a => a.getAttribute('href'))
    .filter(link => link[0] != '#' || !document.getElementById(link.slice(1)))"""
EVERY = "summary loops flame functions traces code"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def write(tmp_path):
    def write(kind="all", **changes):
        recorded, path = capture(kind), tmp_path / "report.html"
        profile = replace(recorded.profile(detail=True), **changes)
        path.write_text(page.render_html(recorded, profile, Sources(recorded.sources)), "utf-8")
        return path

    return write


def drawn(tab, selector):
    plot = tab.locator(f"{selector} .plot:visible").first
    plot.scroll_into_view_if_needed()
    tab.wait_for_function("plot => plot.classList.contains('drawn')", arg=plot.element_handle())
    return plot


def click(tab, shape):
    """Plotly takes the pointer on a layer above its shapes."""
    shape.scroll_into_view_if_needed()
    box = shape.bounding_box()
    tab.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    tab.wait_for_selector(".hovertext")
    tab.mouse.down()
    tab.mouse.up()


def target(tab, prefix):
    """Waits until a link has led to an element that can be seen."""
    return tab.wait_for_selector(f":target[id^={prefix}]")


def own_cycles(tab):
    return sum(int(x.replace(",", "")) for x in tab.locator("#functions .own").all_text_contents())


def growth(name, address):
    spread = Spread(min=1, mean=1, max=1)
    points = [
        GrowthPoint(size=n, calls=2, min=n * n, mean=n * n + 1, max=n * n + 2, instructions=spread)
        for n in range(1000)
    ]
    verdict = {"model": "n^2", "exponent": 2, "confidence": 1, "bounded": True, "no_verdict": None}
    curve = {"projected": 1e8, "fit": [(1, 1), (999, 999**2)], "points": points}
    return Growth(function=name, address=address, stack=[name], **verdict, **curve)


@pytest.mark.parametrize(
    ("kind", "sections", "words"),
    [
        ("table", "summary loops code", "from DAProf's table"),
        ("samples", EVERY, "samples of cycles"),
        ("misses", EVERY, "samples of dcache_misses"),
        ("flow", "summary loops flame functions code", "hot traces (--collect samples)"),
        ("gaps", "summary loops flame functions code", "too slow for the trace"),
        ("stripped", EVERY, "nothing was lost"),
        ("no source", EVERY, "nothing was lost"),
        ("warm", EVERY, "--from walk --skip 1 --count 1"),
    ],
)
def test_each_kind_of_capture_opens_and_says_what_it_is(browser, write, kind, sections, words):
    summary = capture(kind).profile().summary
    with visit(browser, write(kind)) as tab:
        for section in tab.locator("section:has(.plot:visible)").all():
            drawn(tab, "#" + section.get_attribute("id"))
        assert [x.get_attribute("id") for x in tab.locator("section").all()] == sections.split()
        assert words in tab.inner_text(".trust")
        assert ("Incomplete" in tab.inner_text(".trust")) == (kind == "gaps")
        assert tab.evaluate(DEAD_LINKS) == []
        assert tab.locator("h2").count() == tab.locator("h2 small:not(:empty)").count()
        text = tab.text_content("main")
        assert "None" not in text
        assert ("sink = table[i]" in text) == (kind not in ("stripped", "no source"))
        if kind == "flow":
            assert "Own instructions" in tab.inner_text("#functions th:nth-child(2)")
            assert own_cycles(tab) == summary.instructions
        elif kind == "misses":
            assert own_cycles(tab) == summary.counters["dcache_misses"]
        elif kind != "table":
            assert own_cycles(tab) == summary.cycles


def test_the_views_lead_to_each_other(browser, write):
    profile = capture().profile(detail=True)
    driver = next(loop for loop in profile.loops if loop.function == "arithmetic")
    start = capture().program.symbols.address_of("arithmetic")
    with visit(browser, write(growth=[growth("arithmetic", start)])) as tab:
        tab.click(f"#l-{driver.header:x} td")
        histogram = drawn(tab, f"#p-{driver.header:x}").evaluate("plot => plot.data[0]")
        assert histogram["x"] == [*map(str, range(1, 17)), "17\N{EN DASH}20"]
        assert histogram["y"] == [1] * 16 + [4]

        tab.click(f"#l-{driver.header:x} a")
        target(tab, f"i-{driver.header:x}").query_selector("text=loop").click()
        assert "selected" in target(tab, "l-").get_attribute("class")

        tab.click(f"#f-{start:x} .source tr:has-text('divides') .aside a")
        assert "div" in target(tab, "f-").query_selector("summary").inner_text()

        tab.click(f"#f-{start:x} a:has-text('Growth')")
        target(tab, "g-")
        assert 300 < drawn(tab, "#growth").locator(".point").count() <= 400

        tab.click("#t-1 table a")
        assert tab.inner_text("#t-1 .text") in target(tab, "s-").inner_text()

        click(tab, drawn(tab, "#topdown").locator(".point").nth(1))
        target(tab, f"f-{profile.functions[0].address:x}")

        flame = drawn(tab, "#flame")
        click(tab, flame.locator("text", has_text="arithmetic"))
        tab.click("#flame-code")
        target(tab, f"f-{start:x}")
        low, high = flame.evaluate("plot => plot.layout.xaxis.range")
        row = next(row for row in profile.functions if row.address == start)
        assert high - low == pytest.approx(row.cycles / profile.summary.cycles)
        assert tab.evaluate(DEAD_LINKS) == []


def test_markup_and_escapes_stay_text(browser, write):
    profile, shown = capture().profile(detail=True), printable(ODD_NAME)
    summary = replace(profile.summary, program=ODD_NAME, notes=[ODD_NAME])
    loops = [replace(loop, file=f"a/{ODD_NAME[10:]}.c") for loop in profile.loops]
    path = write(summary=summary, loops=loops, growth=[growth(ODD_NAME, None)])
    assert not set(ESCAPES) - set("[2J") & set(path.read_text("utf-8").split("<script>")[0])
    with visit(browser, path) as tab:
        assert tab.title().startswith(shown)
        for section in ("summary", "loops", "functions", "traces", "growth", "code"):
            assert shown in tab.text_content(f"#{section}"), section
        assert f"/* {MARKUP}" in tab.text_content("#code")
        assert shown[:25] in drawn(tab, "#topdown").text_content()
        click(tab, drawn(tab, "#flame").locator("text", has_text=shown[:25]))
        tab.wait_for_function("name => flame.textContent.includes(name)", arg=shown)
        assert tab.locator("img, svg a, main script").count() == 0


def test_past_its_limits_the_page_says_so_and_still_adds_up(browser, write, monkeypatch):
    monkeypatch.setattr(page, "MOST_ROWS", 3)
    monkeypatch.setattr(code, "MOST_INSTRUCTIONS", 60)
    with visit(browser, write()) as tab:
        assert "more functions are not listed" in tab.inner_text("#code")
        assert 0 < tab.locator("tr[id^=i-]").count() <= 60
        assert own_cycles(tab) == capture().profile().summary.cycles
        assert tab.evaluate(DEAD_LINKS) == []
