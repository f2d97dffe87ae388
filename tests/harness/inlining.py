"""The measure taken of tests/programs/Inlining.cs."""

from .recording import Recording


def inlining_shares(recording: Recording) -> dict[str, tuple[float, float]]:
    """For each callee, its share of its driver by the clock and by the samples."""
    shares = {}
    for callee, timed in map(str.split, recording.stdout.splitlines()):
        driver = recording.folded.through(f"Inlining.Drive{callee}(*")
        shares[callee] = float(timed), driver.share(f"Inlining.{callee}(*")
    return shares
