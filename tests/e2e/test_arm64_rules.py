"""The arm64 unwind rules, against what the instructions do as LLVM reads them."""

import re
import struct
from pathlib import Path

import pytest

from harness import LATEST, RUNTIMES, run, tool

STACK_ACCESS = re.compile(
    r"(st|ld)[pr] (\w+), (?:(\w+), )?\[sp(?:, #(-?\d+))?\](!)?(?:, #(\d+))?$")
ARITHMETIC = re.compile(r"(add|sub|mov) (sp|x29), (sp|x29)(?:, #(\d+)(, lsl #12)?)?$")


def disassemble(image):
    """Each instruction's text, by its address in the image."""
    content = bytearray(image.read_bytes())
    header = struct.unpack_from("<I", content, 0x3C)[0]
    struct.pack_into("<H", content, header + 4, 0xAA64)  # the runtime marks the system in this
    base = struct.unpack_from("<Q", content, header + 48)[0]
    Path("image.dll").write_bytes(content)
    listing = run("llvm-objdump", "-d", "--no-show-raw-insn", "--no-print-imm-hex", "--mattr=+all",
                  "image.dll").stdout
    return {int(address, 16) - base: " ".join(text.split("//")[0].split())
            for address, text in re.findall(r"^\s*([0-9a-f]+):\s+(.*)$", listing, re.MULTILINE)}


class Frame:
    """Where the pointers and the two saved registers are, below the caller's stack pointer."""

    def __init__(self):
        self.at = {"sp": 0}
        self.saved = {}

    def copy(self):
        other = Frame()
        other.at, other.saved = dict(self.at), dict(self.saved)
        return other

    def execute(self, text):
        if found := STACK_ACCESS.match(text):
            kind, first, second, offset, writes_back, after = found.groups()
            place = self.at.get("sp", 0) + int(offset or 0)
            for register, slot in ((first, place), (second, place + 8)):
                if register in ("x29", "x30") and kind == "st":
                    self.saved.setdefault(register, slot)
                elif register in ("x29", "x30") and self.saved.get(register) == slot:
                    del self.saved[register]
                    self.at.pop(register, None)
            if (writes_back or after) and "sp" in self.at:
                self.at["sp"] = place + int(after or 0)
        elif (found := ARITHMETIC.match(text)) and found[3] in self.at:
            amount = int(found[4] or 0) << (12 if found[5] else 0)
            self.at[found[2]] = self.at[found[3]] + (-amount if found[1] == "sub" else amount)
        elif re.match(r"(add|sub|mov) sp,", text):
            self.at.pop("sp", None)

    def agrees(self, base, size, return_slot, fp_slot):
        return (self.at.get(base) == -size and self.saved.get("x30", 0) == return_slot and
                self.saved.get("x29", 0) == fp_slot)


def frames_by_flow(start, count, text):
    """The frame before each instruction that direct jumps reach from the function's start."""
    frames, pending = {}, [(0, Frame())]
    while pending:
        index, frame = pending.pop()
        while 0 <= index < count and index not in frames:
            frames[index] = frame.copy()
            instruction = text[start + 4 * index]
            frame.execute(instruction)
            if jump := re.match(r"(b|b\.\w+|[ct]bn?z) .*?0x([0-9a-f]+)", instruction):
                pending.append((((int(jump[2], 16) & 0xFFFFFF) - start) // 4, frame.copy()))
            if instruction.split()[0] in ("b", "br", "ret", "brk"):
                break
            index += 1
    return frames


@pytest.mark.parametrize("version, name", [(RUNTIMES[8], "System.Net.Sockets.dll"),
                                           (LATEST, "System.Text.RegularExpressions.dll")], ids=str)
def test_rule_at_every_instruction(version, name):
    [image] = version.foreign_root("linux-arm64").glob(f"shared/*/*/{name}")
    text = disassemble(image)
    checked = listed = 0
    for function in run(tool("arm64_rules"), image).stdout.split("function ")[1:]:
        heading, *rules = (line.split() for line in function.splitlines())
        start = int(heading[0])
        assert heading[1] == "full"
        listed += len(rules)
        for index, frame in frames_by_flow(start, len(rules), text).items():
            base, *numbers, is_call = rules[index]
            instruction = text[start + 4 * index]
            assert frame.agrees(base, *map(int, numbers)), \
                f"{start + 4 * index:#x} {instruction}: {rules[index]} but {vars(frame)}"
            assert int(is_call) == (instruction.split()[0] in ("bl", "blr"))
            checked += 1
    print(checked, "of", listed)
    assert checked > max(50_000, listed * 0.8)
