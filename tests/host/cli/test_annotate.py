import re
from pathlib import Path

import pytest
from rich.cells import cell_len

from daprof.report.annotation_sources import Sources
from tests.support.annotated import MARKUP, ODD_NAME, SOURCE, capture, line_of


def annotate(daprof, kind, *words):
    result = daprof("annotate", capture(kind).name, *words)
    assert (result.status, result.err) == (0, "")
    assert all(line.isprintable() and cell_len(line) <= 80 for line in result.out.split("\n"))
    return result.out


def test_a_line_has_its_count_cycles_and_helpers(daprof):
    text = annotate(daprof, "all", "arithmetic")
    row = next(row for row in capture().profile().functions if row.name == "arithmetic")
    assert text.startswith(f"arithmetic: {row.cycles:,} cycles in 20 calls")
    assert re.search(
        rf"% +210 +[\d,]+ .* {line_of('divides')} +sink = .*\n +-> .*div.*, 210 c", text
    )
    assert re.search(r" 210 +[\d,]+ +flush +\d+% +\w+ \| bne ", text)


@pytest.mark.parametrize(
    ("kind", "name", "basis", "unit"),
    [
        ("all", "arithmetic", "Exact, from the trace.", "cycles"),
        ("flow", "arithmetic", "no timing", "instructions"),
        ("samples", "arithmetic", "Estimated from", "cycles"),
        ("misses", "walk", "samples of dcache_misses", "dcache_misses"),
        ("gaps", "arithmetic", "INCOMPLETE", "cycles"),
        ("warm", "walk", "--from walk --skip 1 --count 1", "cycles"),
    ],
)
def test_each_listing_names_its_basis_and_unit(daprof, kind, name, basis, unit):
    text = annotate(daprof, kind, name)
    assert basis in " ".join(text.split())
    assert ("~" in text) == (kind in ("samples", "misses"))
    headers = [line.split() for line in text.split("\n") if line.lstrip().startswith("share")]
    assert len(headers) == 2
    assert all(unit in header for header in headers)
    assert ("cycles" in text) == (unit == "cycles")


def test_markup_and_escapes_stay_text(daprof):
    text = annotate(daprof, "all", ODD_NAME)
    assert MARKUP in text
    assert r"\x1b[2J\x9b\u202e" in text
    assert re.search(rf"{line_of('while (n--)')} +while \(n--\)", text)


def test_a_stripped_function_goes_by_an_address_within_it(daprof):
    address = capture().program.symbols.address_of("walk")
    text = annotate(daprof, "stripped", hex(address + 4))
    assert text.startswith(f"sub_{address:x}: ")
    assert "no line numbers" in text


@pytest.mark.parametrize(
    ("kind", "words", "message"),
    [
        ("all", "arithmetik", "Did you mean arithmetic"),
        ("all", "mix", "inlined. Annotate what holds it: arithmetic"),
        ("all", "never", "was not seen to run"),
        ("all", "sink", "not a function"),
        ("all", "main --source nowhere", "not a folder"),
        ("table", "main", "--collect timing or samples"),
    ],
)
def test_bad_input_gets_its_cause(daprof, kind, words, message):
    result = daprof("annotate", capture(kind).name, *words.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_local_source_is_read_only_under_the_named_folder(daprof):
    # The file is still where it was compiled, and now in the working folder too.
    saved = "\ufeff" + SOURCE.replace("\n", "\r\n")
    Path("program.c").write_bytes(saved.encode())
    assert "sink = " not in annotate(daprof, "no source", "arithmetic")
    text = annotate(daprof, "no source", "arithmetic", "--source", ".")
    assert text.replace(", under --source", "") == annotate(daprof, "all", "arithmetic")

    Path("program.c").write_text("edited since\n" * 30)
    assert "edited" not in annotate(daprof, "all", "arithmetic", "--source", ".")


def test_no_path_leads_out_of_the_folder(tmp_path):
    inside, secret = tmp_path / "inside", tmp_path / "secret.c"
    (inside / "src").mkdir(parents=True)
    for path in secret, inside / "src/a.c", inside / "a.c", inside / ".env":
        path.write_text(path.relative_to(tmp_path).as_posix())
    (inside / "link.c").symlink_to(secret)
    (inside / "loop.c").symlink_to("loop.c")
    (inside / "up").symlink_to(tmp_path)
    sources = Sources({}, inside)
    refused = [str(secret), "../secret.c", "src/../../secret.c", "..\\secret.c", "up/secret.c"]
    for name in [*refused, "link.c", "loop.c", ".env", "x" * 5000 + ".c", "/"]:
        assert sources.line(name, 1) == "", name
    for name in "/build/src/a.c", "C:\\build\\src\\a.c":
        assert sources.line(name, 1) == "inside/src/a.c"


def test_html_does_not_replace_a_capture(daprof):
    data = Path(capture().name).read_bytes()
    Path("a.daprof").write_bytes(data)
    assert daprof("report", "a.daprof", "--html", "a.daprof").status == 2
    assert Path("a.daprof").read_bytes() == data
    for _ in range(2):
        result = daprof("report", "a.daprof", "--html", "a.html")
        assert (result.status, result.out) == (0, "")
        assert "source and assembly" in result.err
    assert sorted(path.name for path in Path().iterdir()) == ["a.daprof", "a.html"]
