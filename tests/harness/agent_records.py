"""What the sampling agent itself says, before the recorder has made anything of it."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .paths import BUILD, tool
from .process import Word, run

HEADER = struct.Struct("<IIQII")  # struct wire_header
HELLO, MODULE, MAPPINGS, CODE = 2, 4, 5, 11  # enum record_type


def capture_records(command: Sequence[Word], **how: Any) -> list[bytes]:
    """Runs a command with the agent. Its records' attachments go to the current folder."""
    run(tool("capture_channel"), BUILD / "lib/clrlens/libclrlens_agent.so", *command, **how)
    rest, records = memoryview(Path("records").read_bytes()), []
    while rest:
        size = HEADER.unpack_from(rest)[0]
        records.append(bytes(rest[:size]))
        rest = rest[size:]
    return records


def of_type(records: list[bytes], *types: int) -> list[bytes]:
    return [each for each in records if HEADER.unpack_from(each)[1] in types]
