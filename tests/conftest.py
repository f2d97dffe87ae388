"""Fixtures for every end-to-end test."""

import signal
import threading

import pytest

from harness import CLOCKS, RUNTIMES
from harness.dotnet import ARCH

# Wine runs only programs for the processor that it runs on.
collect_ignore_glob = [] if ARCH == "x64" else ["e2e/test_windows*.py"]


def pytest_configure():
    """A background job or nohup ignores some signals, and every program would inherit that."""
    if threading.current_thread() is threading.main_thread():
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for number in (signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1):
            signal.signal(number, signal.SIG_DFL)


@pytest.fixture(params=[RUNTIMES[major] for major in (8, 10, 11)], ids=str, scope="session")
def runtime(request):
    """The supported versions of .NET. To save time, 9 has only the tests of test_dotnet_9.py."""
    return request.param


@pytest.fixture(params=CLOCKS, scope="session")
def clock(request):
    """Each sample source, as the value of --clock."""
    return request.param


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """Runs each test in its own empty folder, and away from the user's own symbol cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


def pytest_sessionfinish(session):
    """A test that did not run proves nothing, so it fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and (reporter.stats.get("skipped") or reporter.stats.get("xfailed")):
        reporter.write_line("\nskipped and expected-to-fail tests count as failures", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
