"""Records a loaded service continuously, with every event, and watches both processes' memory.

`make bench` leaves this out. Run it as: /usr/bin/python3 bench/soak_service.py --duration 600
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from framework import MB, Targets, print_table
from harness import RUNTIMES, Recording, Runtime
from harness.service import STEADY_HEAP, attached, private_memory, steady_load, store

READINGS = 60
TWIN = "unprofiled twin"
EVERY_EVENT = ["--wall", "--alloc", "--locks", "--exceptions"]


@dataclass(frozen=True)
class Outcome:
    requests: int
    failures: int
    files: int
    dropped: int
    memory: dict[str, list[float]]  # in each quarter of the run


def soak(runtime: Runtime, duration: float, every: str, rate: float) -> Outcome:
    with (tempfile.TemporaryDirectory() as folder, store(runtime, env=STEADY_HEAP) as (pid, url),
          store(runtime, env=STEADY_HEAP) as (twin, twin_url),
          steady_load(url, rate, duration + 60) as load,
          steady_load(twin_url, rate, duration + 60)):
        readings: dict[str, list[int]] = {"service": [], "recorder": [], TWIN: []}
        with attached(pid, "-o", folder, "--every", every, *EVERY_EVENT) as recorder:
            for _ in range(READINGS):
                time.sleep(duration / READINGS)
                readings["service"].append(private_memory(pid))
                readings["recorder"].append(private_memory(recorder.pid))
                readings[TWIN].append(private_memory(twin))
        reports = [Recording(path).report() for path in Path(folder).iterdir()]
        quarter = READINGS // 4
        return Outcome(load.succeeded, len(load.failures), len(reports),
                       sum(each["dropped_samples"] + each["dropped_events"] for each in reports),
                       {name: [statistics.median(values[start:start + quarter])
                               for start in range(0, READINGS, quarter)]
                        for name, values in readings.items()})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--duration", type=float, default=600, help="seconds")
    parser.add_argument("--every", default="10s", help="as for clrlens record")
    parser.add_argument("--rate", type=float, default=200, help="requests a second, at most")
    options = parser.parse_args()
    runtimes = [runtime for runtime in RUNTIMES.values() if runtime.major in (8, 11)]
    with ThreadPoolExecutor() as pool:
        outcomes = dict(zip(runtimes, pool.map(
            lambda runtime: soak(runtime, options.duration, options.every, options.rate),
            runtimes)))

    print_table(f"{options.duration:g} s of continuous recording",
                ["Runtime", "Requests", "Files", "Dropped", "Service, MB by quarter", "Recorder",
                 TWIN.capitalize()],
                [[runtime, outcome.requests, outcome.files, outcome.dropped,
                  *(", ".join(f"{size / MB:.1f}" for size in sizes)
                    for sizes in outcome.memory.values())]
                 for runtime, outcome in outcomes.items()])
    targets = Targets()
    for runtime, outcome in outcomes.items():
        targets.at_most(f"Failed requests, {runtime}", outcome.failures, 0, "")
        for name in ["service", "recorder"]:
            _, early, _, late = outcome.memory[name]
            targets.at_most(f"Growth of the {name}, {runtime}", late / early, 1.05)
    return targets.finish()


if __name__ == "__main__":
    raise SystemExit(main())
