"""Headless Chromium, for the pages that clrlens writes."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
          "--disable-background-networking", "--disable-component-update",
          "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND"]

_WHEN_READY = """
const done = arguments[0];
(function check() {
  const failed = document.getElementById("loading").textContent.includes("cannot");
  if (document.body.dataset.ready || failed) requestAnimationFrame(() => done());
  else setTimeout(check, 5);
})();"""

_ROWS = """
return [...document.querySelectorAll(arguments[0] + " .body .row")].map((row) =>
  Object.fromEntries([...row.children].map(({ dataset, textContent }) => {
    const value = dataset.value ?? textContent;
    return [dataset.column, /^-?[\\d.]+(e-\\d+)?$/.test(value) ? Number(value) : value];
  })));"""


def _program(*names: str) -> str:
    for name in names:
        if found := shutil.which(name):
            return found
    raise FileNotFoundError(f"{names[0]} is not on PATH; run scripts/setup")


class Browser:
    def __init__(self, driver: Any) -> None:
        self.driver = driver

    def resize(self, width: int, height: int) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def open(self, page: str | Path, state: str = "") -> None:
        self.driver.get("about:blank")
        self.driver.get(f"{Path(page).resolve().as_uri()}#{state}")
        self.driver.execute_async_script(_WHEN_READY)

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector: str) -> list[str]:
        """The text of each visible element that fits."""
        return list(self.run("return [...document.querySelectorAll(arguments[0])].filter((e) => "
                             "e.checkVisibility()).map((e) => e.textContent)", selector))

    def text(self, selector: str) -> str:
        return "\n".join(self.texts(selector))

    def rows(self, label: str) -> list[dict[str, Any]]:
        """The built rows of a table, with each cell's exact value where it has one."""
        return list(self.run(_ROWS, f'[role=grid][aria-label="{label}"]'))

    def box(self, selector: str, text: str = "") -> dict[str, float]:
        box = self.run("return [...document.querySelectorAll(arguments[0])].find((e) => "
                       "e.checkVisibility() && e.textContent.includes(arguments[1]))"
                       "?.getBoundingClientRect().toJSON()", selector, text)
        if not box:
            raise LookupError(f"nothing visible fits {selector} with {text!r}")
        return dict(box)

    def mouse(self, x: float, y: float, *actions: str) -> None:
        """Moves there, then does each of "Pressed" and "Released" that is given."""
        for action in ("Moved", *actions):
            self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {
                "type": f"mouse{action}", "x": x, "y": y, "clickCount": 1,
                "button": "left" if actions else "none"})

    def click(self, selector: str, text: str = "") -> None:
        box = self.box(selector, text)
        self.mouse(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, "Pressed", "Released")

    def press(self, *keys: str) -> None:
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)

    def complaints(self) -> list[str]:
        """Errors and policy violations since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]


@contextmanager
def chromium(log_requests: bool = False) -> Iterator[Browser]:
    options: Any = webdriver.ChromeOptions()  # only partly annotated
    options.binary_location = _program("chromium", "chromium-browser")
    for flag in _FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {
        "browser": "WARNING", "performance": "ALL" if log_requests else "OFF"})
    driver = webdriver.Chrome(service=Service(_program("chromedriver")), options=options)
    try:
        driver.set_script_timeout(120)
        browser = Browser(driver)
        browser.resize(1440, 790)
        yield browser
    finally:
        driver.quit()
