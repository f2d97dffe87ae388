"""The pages in Chromium, with their numbers checked against `report`, `diff` and LCOV."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from harness import LATEST, PROGRAMS, clrlens, compile_csharp, record, wait_until
from harness.browser import chromium
from harness.described import MS, described, row, sample
from instrumented import Covered, customer, fsharp, unusual
from selenium.webdriver import Keys

MAIN, TOTAL, PRICE = "Shop.App.Main()", "Shop.Cart.Total(List<Item>)", "Shop.Item.Price()"
SORT, COMPARE, WALK = "System.Array.Sort()", "Shop.Item.Compare(Item)", "Shop.Tree.Walk(int)"
HOSTILE = ["</script><script>document.title='run'</script>", "<img src=x onerror=alert(1)>()",
           "\"'&amp;<!-- @PAYLOAD@ -->", "__proto__", "Ünï.日本語.\U0001f525()"]
FLAME_ROW = 19


@pytest.fixture(scope="module")
def shared_browser():
    with chromium(log_requests=True) as browser:
        yield browser


@pytest.fixture
def page(shared_browser):
    """A browser whose pages must log no error and ask for nothing but themselves."""
    yield shared_browser
    events = [json.loads(entry["message"])["message"]
              for entry in shared_browser.driver.get_log("performance")]
    requests = [event["params"] for event in events
                if event["method"] == "Network.requestWillBeSent"
                and event["params"]["documentURL"].startswith("file:")]
    assert shared_browser.complaints() == []
    assert requests
    assert [request["request"]["url"] for request in requests if request["type"] != "Document"
            and not request["request"]["url"].startswith("data:")] == []


def exported(recording, *options):
    clrlens("export", recording.path, "-o", "page.html", *options)
    return Path("page.html")


def point_at_frame(page, depth, share, *actions):
    """Moves to the frame that lies `share` of the way across, and returns its tooltip."""
    box = page.box(".flame canvas")
    top = box["y"] - page.run("return document.querySelector('.flame').scrollTop")
    page.mouse(box["x"] + share * box["width"], top + (depth + 0.5) * FLAME_ROW, *actions)
    return page.text("#tooltip")


def frame_colour(page, depth, share):
    return page.run("""
        const canvas = document.querySelector(".flame canvas");
        const copy = new OffscreenCanvas(1, 1).getContext("2d");
        copy.drawImage(canvas, -Math.round(canvas.width * arguments[1]), -arguments[0]);
        return "#" + [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)]
            .map((part) => part.toString(16).padStart(2, "0")).join("");
        """, depth * FLAME_ROW + 1, share)


def theme_colour(page, name):
    return page.run("return getComputedStyle(document.body).getPropertyValue(arguments[0])",
                    f"--{name}")


@pytest.fixture
def shop():
    return described(
        row("info", program="shop", duration=1000 * MS),
        row("module", name="libcoreclr.so", native=True),
        row("function", name="libcoreclr.so+0x10", kind="GC"),
        row("function", name="libcoreclr.so+0x20", kind="GC"),
        row("module", name="System.Private.CoreLib.dll", image="used"),
        row("function", name=SORT, kind="precompiled"),
        row("function", name="System.Array.Swap()", kind="precompiled"),
        row("module", name="Shop.dll", path="/app/Shop.dll", image="refused",
            reason="it was built for Windows", remedy="publish for linux-x64"),
        row("function", name=TOTAL, kind="tier 0", il=0x1a),
        row("function", name=PRICE, kind="inlined"),
        row("thread", tid=1, name="main"),
        row("thread", tid=2, name="worker"),
        sample(MAIN, TOTAL, repeat=400, tid=1),
        sample(MAIN, TOTAL, PRICE, repeat=200, tid=1),
        sample(MAIN, SORT, "System.Array.Swap()", repeat=150, tid=1),
        sample(MAIN, SORT, "System.Array.Swap()", COMPARE, PRICE, repeat=50, tid=1),
        sample(WALK, WALK, WALK, PRICE, repeat=120, tid=2),
        sample("libcoreclr.so+0x10", "libcoreclr.so+0x20", repeat=80, tid=2),
        sample(MAIN, TOTAL, event="wall", weight=7 * MS, time=MS),
        sample(MAIN, "byte[]", event="alloc", weight=5_000_000_000, time=MS),
        sample(MAIN, SORT, event="locks", weight=3 * MS, time=MS),
        sample(MAIN, "IOException", event="exceptions", weight=1, repeat=4, time=MS),
        row("gc", time=920 * MS, duration=80 * MS, generation=2, reason="induced"),
        row("jit", function=TOTAL, time=MS, duration=2 * MS, outcome="compiled"))


def costs(rows):
    return {each["name"]: (each["self"], each["total"]) for each in rows}


def address(browser):
    return dict(parse_qsl(urlsplit(browser.driver.current_url).fragment))


def test_each_event_has_the_functions_of_report(page, shop):
    page.open(exported(shop), "addresses=1")
    page.click("#tabs button", "Functions")
    for event, total in [("wall", "7.00 ms"), ("alloc", "5.00 GB"), ("locks", "3.00 ms"),
                         ("exceptions", "4"), ("cpu", "1.00 s")]:
        page.click(f"#events [value={event}]")
        assert costs(page.rows("Functions")) == costs(shop.report("--event", event)["functions"])
        assert page.text("#total strong") == total


def test_flame_graph_zooms_inverts_and_goes_back(page, shop):
    page.open(exported(shop))
    tooltip = point_at_frame(page, 2, 0.3)
    assert TOTAL in tooltip and "Total600 ms (60.0%)Self400 ms (40.0%)" in tooltip
    assert "inlined" in point_at_frame(page, 3, 0.1)
    assert point_at_frame(page, 3, 0.5) == ""
    assert frame_colour(page, 2, 0.3) == theme_colour(page, "tier0")
    assert frame_colour(page, 3, 0.1) == theme_colour(page, "inlined")
    point_at_frame(page, 2, 0.7, "Pressed", "Released")
    assert SORT in point_at_frame(page, 2, 0.01)
    page.open("page.html", urlsplit(page.driver.current_url).fragment)
    assert COMPARE in point_at_frame(page, 4, 0.2)
    page.click("#invert")
    assert f"{PRICE}Total370 ms" in point_at_frame(page, 1, 0.5)
    assert f"{WALK}Total120 ms" in point_at_frame(page, 2, 0.65)
    page.driver.back()
    assert SORT in point_at_frame(page, 2, 0.01)


def test_call_tree_is_that_of_report(page, shop):
    page.open(exported(shop), "view=tree&addresses=1")
    for _ in range(20):
        if page.run("const closed = document.querySelector('.twisty.closed'); closed?.click();"
                    "return !closed"):
            break
    expected = shop.report("--view", "tree", "--min", "0")["tree"]
    shown = page.rows("Call tree")[1:]
    assert len(shown) == len(expected)
    for ours, theirs in zip(shown, expected):
        assert (ours["total"], ours["self"]) == (theirs["total"], theirs["self"])
        assert ours["name"].startswith(theirs["name"])
    page.open("page.html", "view=tree&search=compare")
    assert page.text("[aria-selected=true] .name") == COMPARE


def test_callers_callees_sorting_and_focus(page, shop):
    page.open(exported(shop), "view=functions")
    for name in (WALK, PRICE):
        page.click("[aria-label=Functions] .row", name)
        cost = next(each for each in shop.report()["functions"] if each["name"] == name)
        assert list(map(float, re.findall(r"([\d.]+)%", page.text("#status .sums")))) == [
            cost["total_percent"], cost["self_percent"]]
        expected = shop.report("--view", "callers", "--function", name, "--min", "0")["callers"]
        assert [(each["name"], each["total"]) for each in page.rows("Callers")] == [
            (each["name"], each["total"]) for each in expected if each["depth"] == 1]
    page.click("[aria-label=Callers] .row", COMPARE)
    assert [(each["name"], each["total"]) for each in page.rows("Callees")] == [(PRICE, 50 * MS)]
    page.click("[aria-label=Functions] .head button", "Total")
    assert page.rows("Functions")[0]["name"] == MAIN
    page.click("[aria-label=Functions] .head button", "Total")
    assert page.rows("Functions")[0]["name"] == COMPARE
    page.click("#status button", "Focus")
    assert f"{PRICE}Total50.0 ms" in point_at_frame(page, 1, 0.9)


def test_range_and_thread_filter_every_view(page, shop):
    page.open(exported(shop), "view=functions&addresses=1")
    lane = page.box(".threads .lane")
    page.mouse(lane["x"] + 0.5 * lane["width"], lane["y"] + 5, "Pressed")
    page.mouse(lane["x"] + 0.85 * lane["width"], lane["y"] + 5, "Released")
    start, end = map(int, address(page)["range"].split("-"))
    assert (start, end) == pytest.approx((500 * MS, 850 * MS), abs=3 * MS)
    limits = ["--from", f"{start / MS:.6f}ms", "--to", f"{end / MS:.6f}ms"]
    assert costs(page.rows("Functions")) == costs(shop.report(*limits)["functions"])
    page.click(".track-name", "main")
    limits += ["--thread", "main"]
    assert costs(page.rows("Functions")) == costs(shop.report(*limits)["functions"])
    page.click("#tabs button", "Modules")
    used = [each for each in page.rows("Modules") if each["total"]]
    assert costs(used) == costs(shop.report("--view", "modules", *limits)["modules"])
    page.click("#tabs button", "GC and JIT")
    assert page.rows("GC pauses") == []
    page.click("#filters .chip", " s")
    assert page.rows("GC pauses") == [
        {"time": 920 * MS, "duration": 80 * MS, "generation": 2, "reason": "induced"}]
    page.click("#filters .chip", "main")
    assert [each["name"] for each in page.rows("JIT compilations")] == [TOTAL]


def test_a_wait_is_drawn_and_counted_where_it_lasted(page):
    recording = described(row("info", duration=1000 * MS), row("thread", tid=1, name="main"),
                          sample(MAIN, event="wall", time=400 * MS, weight=600 * MS, tid=1))
    page.open(exported(recording), f"view=functions&range={500 * MS}-{600 * MS}")
    assert costs(page.rows("Functions")) == {MAIN: (100 * MS, 100 * MS)}
    assert page.run("""
        const canvas = document.querySelector(".threads .lane canvas");
        const copy = new OffscreenCanvas(canvas.width, 1).getContext("2d");
        copy.drawImage(canvas, 0, 3 - canvas.height);
        const pixels = copy.getImageData(0, 0, canvas.width, 1).data;
        return [0.2, 0.8].map((share) => pixels[4 * Math.floor(canvas.width * share) + 3]);
        """) == [0, 255]


def test_findings_lead_to_their_subject_and_modules_give_verdicts(page, shop):
    page.open(exported(shop))
    findings = shop.report()["findings"]
    assert page.texts(".finding strong") == [each["title"] for each in findings]
    assert page.texts(".finding .evidence") == [each["evidence"] for each in findings]
    page.click(".finding summary", TOTAL)
    page.click(".finding[open] button")
    assert page.text(".side .full-name") == TOTAL
    page.press("s")
    assert "no source lines" in page.text(".pane-head")
    assert page.text(".block .line") == "600 ms60.0%400 ms40.0%IL_001a"
    page.press("5")
    assert {each["name"]: each["image"] for each in page.rows("Modules")} == {
        "Shop.dll": "refused", "System.Private.CoreLib.dll": "used", "libcoreclr.so": ""}
    assert "it was built for Windows" in page.text(".side")


def test_folding_keeps_the_total(page, shop):
    page.open(exported(shop), "view=functions")
    assert costs(page.rows("Functions"))["[GC code in libcoreclr.so]"] == (80 * MS, 80 * MS)
    assert "GC" in page.texts(".row .tag")
    page.click("#mine")
    folded = costs(page.rows("Functions"))
    assert folded[SORT] == (150 * MS, 200 * MS) and folded[COMPARE] == (0, 50 * MS)
    assert folded["[external code]"] == (80 * MS, 80 * MS)
    assert "System.Array.Swap()" not in folded
    assert sum(own for own, _ in folded.values()) == 1000 * MS
    page.press("5")
    page.click(".body .row", "System.Private.CoreLib.dll")
    page.press(Keys.ENTER, "3")
    assert "System.Array.Swap()" in costs(page.rows("Functions"))


def test_keyboard_search_and_themes(page, shop):
    page.open(exported(shop), "theme=light")
    page.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert page.text("#status .name") == SORT
    page.press(Keys.ENTER)
    assert SORT in point_at_frame(page, 2, 0.01)
    page.press(Keys.ESCAPE, "/", "cart*total", Keys.ENTER)
    assert page.text("#matches") == "60.0% matched"
    light = frame_colour(page, 2, 0.3)
    assert light == theme_colour(page, "match")
    page.press("d")
    assert frame_colour(page, 2, 0.3) == theme_colour(page, "match") != light
    page.press("3", "/", "/price|walk/", Keys.ENTER, Keys.DOWN, Keys.DOWN)
    assert page.text("#matches") == "37.0% matched"
    assert page.text("#status .name") == WALK
    page.press("r", Keys.RIGHT)
    assert page.text("#total strong") in ("49.0 ms", "50.0 ms", "51.0 ms")
    assert {"view": "functions", "theme": "dark"}.items() <= address(page).items()
    page.press("?")
    assert "Just my code" in page.text("#help")


def test_theme_follows_the_system(page, shop):
    exported(shop)
    for scheme in ("dark", "light"):
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        page.open("page.html")
        assert page.run("return getComputedStyle(document.body).colorScheme") == scheme


def test_empty_selections_and_stale_addresses(page, shop):
    page.open(exported(shop), "threads=2&range=0-1000000")
    assert "No samples lie in the selected range" in page.text("#nothing")
    page.click("#nothing button")
    assert page.text("#total strong") == "1.00 s"
    page.open("page.html", "search=cart*total%20[inlined]")
    assert page.text("#matches") == "60.0% matched"
    page.open("page.html", "view=functions&search=absent")
    assert "No function matches “absent”" in page.text("#views")
    page.open("page.html", "view=x&event=x&fn=999&focus=999&zoom=999.x&range=5-1&sort=x&search=/(/")
    assert MAIN in point_at_frame(page, 1, 0.5)
    page.open(exported(shop, "--thread", "main"), "event=locks")
    assert page.text("#nothing") == "This part of the recording holds no locks samples."


def test_trace_has_calls(page):
    trace = described(row("info", calls=True), sample(MAIN, weight=5000, count=1),
                      sample(MAIN, TOTAL, weight=9000, count=1234),
                      sample(MAIN, PRICE, weight=0, count=7))
    page.open(exported(trace))
    assert "Calls1,234" in point_at_frame(page, 2, 0.2)
    page.press("3")
    assert {each["name"]: each["calls"] for each in page.rows("Functions")} == {
        each["name"]: each["calls"] for each in trace.report()["functions"]}
    page.click("[aria-label=Functions] .row", PRICE)
    assert [(each["name"], each["calls"]) for each in page.rows("Callers")] == [(MAIN, 7)]
    page.press("2")
    assert [each["calls"] for each in page.rows("Call tree")[1:]] == [1, 1234, 7]


def test_calls_that_took_no_time_are_shown(page):
    path = exported(described(row("info", calls=True), sample(PRICE, weight=0, count=3)))

    page.open(path, "view=functions")
    assert [(each["name"], each["calls"]) for each in page.rows("Functions")] == [(PRICE, 3)]
    page.open(path, "view=tree&focus=1")
    assert [each["calls"] for each in page.rows("Call tree")] == [3]
    page.open(path)
    assert "no measurable time" in page.text("#nothing")


def test_deep_stack(page):
    page.open(exported(described(sample(*(f"F{depth}()" for depth in range(5000))))), "invert=1")
    assert "F4997()" in point_at_frame(page, 3, 0.5)
    page.press("i", "2", Keys.END)
    assert page.text("#status .name") == "F4999()"


def test_hostile_names_stay_text(page):
    text = HOSTILE[0]
    recording = described(
        row("info", program=text), row("module", name=text, path=text, reason=text),
        row("thread", name=text), *(sample(name) for name in HOSTILE), row("gc", reason=text))
    page.open(exported(recording))
    assert page.driver.title == f"{text} – clrlens"
    assert text in point_at_frame(page, 1, 0.1)
    page.press("2", "4", "5", "6", "3")
    assert sorted(page.texts("[aria-label=Functions] .name")) == sorted(HOSTILE)
    assert page.run("return document.querySelectorAll('img, script').length") == 1


def test_policy_refuses_markup_and_requests(page, shop):
    page.open(exported(shop))
    assert page.run("try { document.body.innerHTML = '<b>' } catch { return true }")
    assert page.run("return fetch('data:,x').then(() => false, () => true)")
    assert any("Content Security Policy" in each for each in page.complaints())


def test_source_of_a_real_run_has_the_lines_of_report(page):
    recording = record(LATEST.command(compile_csharp("Lines.cs", "Work.cs")),
                       env={"DOTNET_TieredCompilation": "0"})
    expected = [each for each in recording.report("--view", "lines", "--function", "Lines.Hot")
                ["lines"] if each["file"] and each["file"].endswith("Lines.cs") and each["total"]]
    hottest = max(expected, key=lambda each: each["total"])
    page.open(exported(recording), "view=source&search=Lines.Hot")
    source = (PROGRAMS / "Lines.cs").read_text().splitlines()
    assert page.texts(".line code") == source
    assert page.text(".line.current code") == source[hottest["line"] - 1]
    for each in expected:
        share = re.sub("[<%]", "", page.text(f".line[data-line='{each['line']}'] .bar.total"))
        assert float(share) == pytest.approx(each["total_percent"], abs=0.11)
    page.open(exported(recording, "--no-source"), "view=source&search=Lines.Hot")
    assert "--no-source" in page.text(".pane-head")
    assert page.text(".line.current .line-number") == str(hottest["line"])
    assert not page.text(".line code").strip()


def test_record_opens_the_page_with_no_shell(page):
    opener = Path("opener").resolve()
    opener.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > opening && mv opening opened\n')
    opener.chmod(0o755)
    name = "a b; $(touch run) #é"
    clrlens("record", "--open", "-o", f"{name}.clens", "--",
            *LATEST.command(compile_csharp("Hello.cs")), env={"BROWSER": f"absent:{opener}"})
    wait_until(Path("opened").exists, "the browser to start")
    assert Path("opened").read_text().splitlines() == [str(Path(f"{name}.html").resolve())]
    assert not Path("run").exists()
    page.open(f"{name}.html")
    assert page.text("#title") == "Hello"


def test_damaged_page_says_so(page, shop):
    clrlens("export", shop.path, "--format", "html", "-o", "whole")
    Path("cut.html").write_text(re.sub(r".{40}(?=</script>)", "", Path("whole").read_text(), 1))
    page.open("cut.html")
    assert "may be damaged" in page.text("#loading")
    assert page.complaints()


def test_diff_has_the_changes_of_the_table(page):
    def side(name, total, gone, new, steady):
        counts = {TOTAL: total, "Gone()": gone, HOSTILE[0]: new, "Steady()": steady}
        return described(*(sample(MAIN, leaf, repeat=count) for leaf, count in counts.items()
                           if count), path=name).path

    sides = side("a.clens", 400, 200, 0, 400), side("b.clens", 800, 0, 100, 410)
    expected = json.loads(clrlens("diff", *sides, "--format", "json").stdout)["functions"]
    clrlens("diff", *sides, "--format", "html", "-o", "diff.html")
    page.open("diff.html")
    assert "1.00 s → 1.31 s +31.0%, beyond" in page.text("#summary")
    assert f"{TOTAL}Total400 ms → 800 ms +40.0%" in point_at_frame(page, 2, 0.2)
    assert "Gone()Total200 ms → 0 −20.0%" in point_at_frame(page, 2, 0.92)
    assert [frame_colour(page, 2, share) for share in (0.2, 0.7, 0.92)] == [
        theme_colour(page, name) for name in ("more-3", "same", "less-3")]
    page.press("i")
    assert f"{MAIN}Total400 ms → 410 ms ≈ +1.0%" in point_at_frame(page, 2, 0.7)
    page.press("2")
    shown = {each["name"]: each for each in page.rows("Functions")}
    assert len(shown) == len(expected)
    for each in expected:
        ours = shown[each["name"]]
        assert ours["self-before"] == each["self_before"]
        assert ours["self-after"] == each["self_after"]
        assert ours["total"] == pytest.approx(each["total_change_percent"], abs=1e-3)
    page.click("#real")
    assert set(shown) - {each["name"] for each in page.rows("Functions")} == {"Steady()"}


@pytest.mark.parametrize("options", [[], ["--counts"]], ids=["hits", "counts"])
def test_coverage_marks_the_lines_of_lcov(page, options):
    covered = Covered(LATEST.command(customer(), "200"), "-o", "out.html", *options)
    hits = covered.files["Shop.cs"]
    page.open("out.html")
    lines = [count for file in covered.files.values() for count in file.values()]
    assert f"{sum(map(bool, lines))} of {len(lines)} lines" in page.text("#lines")
    page.click("[aria-label=Files] .body .row", "Shop.cs")
    assert page.run("return [...document.querySelectorAll('.line code')].map((e) => e.textContent)"
                    ) == (PROGRAMS / "cover/Shop.cs").read_text().splitlines()
    marks = page.run("return [...document.querySelectorAll('.block .line:has(.figure)')].map((e) =>"
                     "[+e.dataset.line, e.firstChild.textContent, e.matches('.missed')])")
    assert marks == [[line, f"{count:,}" if options else "✓" if count else "✗", not count]
                     for line, count in sorted(hits.items())]
    page.press("n")
    assert page.texts(".line.current:is(.missed, .partial)")
    page.press("4")
    worst = page.rows("Methods")[0]
    assert worst["missed"] > 0
    page.click("[aria-label=Methods] .body .row")
    assert address(page)["line"] == page.text(".line.current .line-number")


def test_coverage_lists_fsharp_that_may_have_run_as_a_copy(page):
    covered = Covered(LATEST.command(fsharp(True, "Billing", library="Rates")), "-o", "out.html")
    page.open("out.html")
    count = sum(len(file["lines_not_measured"]) for file in covered.json["files"])
    assert f"{count} lines left out" in page.text("#summary")
    page.click("#summary button")
    assert sorted(row["name"] for row in page.rows("Not measured")) == covered.json["not_measured"]


def test_coverage_lists_what_was_not_rewritten(page):
    clrlens("cover", "-o", "out.html", "--", *LATEST.command(unusual()))
    page.open("out.html")
    page.click("#summary button", "1 method could not be measured")
    assert [(each["name"], each["reason"]) for each in page.rows("Not measured")] == [
        ("Unusual.Full()", "its evaluation stack has no room for a probe")]
