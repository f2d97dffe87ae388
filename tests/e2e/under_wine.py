"""Fixtures that turn a test module to the Windows build and the Windows runtime."""

import functools

import pytest

import harness.process
from harness import crossgen
from harness.windows import PROGRAM, RID, WINDOWS_LATEST, wine_wrapper
from harness.wine import wine_settings

crossgen_for_windows = functools.partial(crossgen, os="windows")


@pytest.fixture(scope="module", autouse=True)
def windows(request):
    """`clrlens` and `record` run clrlens.exe, and so do the tests of the modules in BORROWED."""
    with wine_settings() as settings, pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, str(value))
        wrapper = wine_wrapper(PROGRAM)
        patch.setattr(harness.process, "CLRLENS", wrapper)
        twins = {"CLRLENS": wrapper, "LATEST": WINDOWS_LATEST, "RID": RID,
                 "crossgen": crossgen_for_windows}
        for module in getattr(request.module, "BORROWED", []):
            for name in twins.keys() & vars(module).keys():
                patch.setattr(module, name, twins[name])
        yield wrapper


@pytest.fixture(autouse=True)
def windows_cache(tmp_path_factory, monkeypatch):
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("CLRLENS_CACHE", f"Z:{cache}")
    return cache


@pytest.fixture(scope="module")
def runtime():
    return WINDOWS_LATEST


@pytest.fixture(scope="module")
def clock():
    return "auto"
