"""Folders that are built once for each user, and shared by all checkouts and test workers."""

import fcntl
import hashlib
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from .paths import CACHE


def _digest(inputs: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for item in inputs:
        if isinstance(item, Path):
            item = (item.name, hashlib.sha256(item.read_bytes()).digest())
        digest.update(repr(item).encode() + b"\0")
    return digest.hexdigest()[:16]


def cached(name: str, inputs: Iterable[object], build: Callable[[Path], object]) -> Path:
    """The folder that `build` filled for these inputs. Never change what is in it.

    A Path among the inputs counts by its file name and content, anything else by its repr.
    The folder is built in its final place, because PDBs hold the paths of their sources.
    """
    folder = CACHE / "built" / f"{name}-{_digest(inputs)}"
    finished = folder.with_name(folder.name + ".finished")
    if not finished.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with open(folder.with_name(folder.name + ".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not finished.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
                finished.touch()
    return folder
