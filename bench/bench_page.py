"""How soon the report page is usable with a million samples, and how long a zoom takes."""

import statistics
import tempfile
from pathlib import Path

from framework import Series, Targets, argument_parser, print_table, timed
from harness import CLRLENS
from harness.browser import Browser, chromium
from harness.described import described, row

FLAME_ROW = 19

# From the start of navigation until the first frame with a flame graph has been painted.
USABLE = """
const done = arguments[0];
requestAnimationFrame(() => setTimeout(() => done(performance.now())));"""

# A click on a frame, until the canvas holds the new pixels. Null when no frame is there.
ZOOM = """
const [depth, share, done] = arguments;
const canvas = document.querySelector(".flame canvas");
setTimeout(() => {
  const box = canvas.getBoundingClientRect();
  const before = location.hash;
  const start = performance.now();
  canvas.dispatchEvent(new MouseEvent("click", {
    clientX: box.x + share * box.width, clientY: box.y + depth }));
  canvas.getContext("2d").getImageData(0, 0, 1, 1);
  done(location.hash === before ? null : performance.now() - start);
}, 50);"""

FILTER = """
const start = performance.now();
document.querySelector(".threads button").click();
return performance.now() - start;"""


def zooms(browser: Browser) -> list[float]:
    """Milliseconds for each zoom, into frames from wide to narrow and then further in."""
    times = []
    for depth in (1, 3, 6, 12, 20):
        for share in (0.002, 0.4, 0.8):
            for row_number, across in ((depth, share), (6, 0.002)):
                times.append(browser.driver.execute_async_script(
                    ZOOM, (row_number + 0.5) * FLAME_ROW, across))
            browser.run("dispatchEvent(new KeyboardEvent('keydown', {key: 'Escape'}))")
    return [time for time in times if time is not None]


def main() -> int:
    parser = argument_parser(__doc__, rounds=3)
    parser.add_argument("--samples", type=int, default=1_000_000)
    parser.add_argument("--recording", type=Path, help="use this in place of generated stacks")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        recording = options.recording or described(row("random", samples=options.samples),
                                                   path=Path(folder, "large.clens")).path
        page = Path(folder, "large.html")
        export = timed(CLRLENS, "export", recording, "-o", page)["wall"]
        loads, filters = [], []
        times: dict[str, list[float]] = {"": [], "invert=1": []}
        for _ in range(options.rounds):
            for state, found in times.items():
                browser.open(page, state)
                loads.append(browser.driver.execute_async_script(USABLE) / 1000)
                found += zooms(browser)
                filters.append(browser.run(FILTER))
        print_table("The report page", ["What", "Figure"], [
            ["Content", browser.text(".track.tall .track-name .figure") + " of samples"],
            ["Export", f"{export:.2f} s, {page.stat().st_size / 1e6:.1f} MB"],
            ["Usable after", Series(loads).show(" s")],
            *([name, f"median {statistics.median(found):.1f} ms, worst {max(found):.1f} ms"]
              for name, found in zip(["Zoom", "Zoom, inverted"], times.values())),
            ["Filter by thread", Series(filters).show(" ms", digits=0)]])
    targets = Targets()
    targets.at_most("Usable after", statistics.median(loads), 2, " s")
    targets.at_most("The slowest zoom", max(max(found) for found in times.values()), 50, " ms")
    return targets.finish()


if __name__ == "__main__":
    raise SystemExit(main())
