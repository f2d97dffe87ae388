"""Folded stacks, and the questions that tests ask of them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

Stack = tuple[str, ...]  # the root first


def _matches(frame: str, pattern: str) -> bool:
    return frame.startswith(pattern[:-1]) if pattern.endswith("*") else frame == pattern


@dataclass(frozen=True)
class Folded:
    """A pattern is a frame's whole name, or the start of one followed by `*`."""

    stacks: dict[Stack, int]

    @staticmethod
    def parse(text: str) -> "Folded":
        stacks: Counter[Stack] = Counter()
        for line in text.splitlines():
            frames, weight = line.rsplit(" ", 1)
            stacks[tuple(frames.split(";"))] += int(weight)
        return Folded(dict(stacks))

    @property
    def total(self) -> int:
        return sum(self.stacks.values())

    @property
    def frames(self) -> set[str]:
        return {frame for stack in self.stacks for frame in stack}

    def where(self, test: Callable[[Stack], object]) -> "Folded":
        return Folded({stack: weight for stack, weight in self.stacks.items() if test(stack)})

    def through(self, *chain: str) -> "Folded":
        """The samples in which each of these frames directly calls the next."""
        def calls(frames: Iterable[str]) -> bool:
            return all(map(_matches, frames, chain))

        return self.where(lambda stack: any(calls(stack[start:start + len(chain)])
                                            for start in range(len(stack) - len(chain) + 1)))

    def leaf(self, pattern: str) -> "Folded":
        """The samples taken in this frame's own code."""
        return self.where(lambda stack: _matches(stack[-1], pattern))

    def share(self, *chain: str) -> float:
        return self.through(*chain).total / self.total

    def __repr__(self) -> str:
        heaviest = Counter(self.stacks).most_common(8)
        return f"{self.total} samples" + "".join(
            f"\n{weight:6} {';'.join(stack[-8:])}" for stack, weight in heaviest)
