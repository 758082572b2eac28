#!/usr/bin/env python3
"""Runs fieldlaw under caps, kills, a full disk and a rival, and checks that no result is harmed.

Usage: scripts/check_hardships.py BINARY     (Linux)
"""

import base64
import json
import os
import re
import resource
import signal
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

BINARY = Path(sys.argv[1]).resolve()
FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
FIT = ["fit", str(FIXTURES / "plate/case.toml"), "--out", "result", "--law"]

# What a refusal may take: bytes of address space, and seconds of processor time.
CAPS = {resource.RLIMIT_AS: 600 << 20, resource.RLIMIT_CPU: 2}
HUGE = 10**12


def start(
    arguments: list[str], prepare: Callable[[], object] | None = None
) -> subprocess.Popen[str]:
    command = [str(BINARY), "--threads", "2", *arguments]
    return subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=prepare,  # noqa: PLW1509, as there is one thread
    )


def run(arguments: list[str], prepare: Callable[[], object] | None = None) -> tuple[int, str]:
    process = start(arguments, prepare)
    messages = process.communicate(timeout=60)[1]
    return process.returncode, messages


def results() -> dict[Path, bytes]:
    shown = (path for path in Path("result").rglob("*") if ".fieldlaw" not in str(path))
    return {path: path.read_bytes() for path in shown if path.is_file()}


def capped() -> None:
    for kind, limit in CAPS.items():
        resource.setrlimit(kind, (limit, limit))


def oversized() -> dict[str, str]:
    """Small files that claim or ask for more than the limits allow."""
    gmsh = "$MeshFormat\n{} 0 8\n$EndMeshFormat\n$Nodes\n{}\n$EndNodes\n"
    vtu = (FIXTURES / "meshes/plate-zlib.vtu").read_text()
    blocks = base64.b64encode(struct.pack("<4I", 1, 4 * 10**9, 4 * 10**9, 503)).decode()
    case = (FIXTURES / "plate/case.toml").read_text()
    case = case.replace('"frames/', f'"{FIXTURES}/plate/frames/')
    case = case.replace('"forces.csv', f'"{FIXTURES}/plate/forces.csv')
    outline = "outline = { points = [[0, 0], [50, 0], [50, 100], [0, 100]], size = 1e-4 }"
    return {
        "nodes-2.msh": gmsh.format("2.2", f"{HUGE}\n1 0 0 0"),
        "nodes-4.msh": gmsh.format("4.1", f"1 {HUGE} 1 {HUGE}\n2 1 0 {HUGE}\n1"),
        "nearly.msh": gmsh.format("4.1", "1 9999999 1 9999999\n2 1 0 9999999\n1"),
        "set.inp": f"*NODE\n1, 0, 0\n*NSET, NSET=ALL, GENERATE\n1, {HUGE}, 1\n",
        "points.vtu": re.sub(r'NumberOfPoints="\d+"', f'NumberOfPoints="{HUGE}"', vtu),
        "blocks.vtu": re.sub(r"\nAQAAAA\S{16}==", "\n" + blocks, vtu, count=1),
        "wide.csv": "x," * 100_000 + "y\n" + "1," * 100_000 + "1\n",
        "line.csv": "x,y\n1," + "1" * 20_000_000,
        "outline.toml": re.sub(r"mesh = .*", outline, case, count=1),
    }


def check_refusals() -> None:
    files = oversized()
    for name, text in files.items():
        Path(name).write_text(text)
    with open("large.csv", "wb") as large:
        large.truncate(5 << 30)
    for name in [*files, "large.csv"]:
        began = time.perf_counter()
        status, messages = run(["inspect", name], capped)
        assert status == 2 and name in messages, (name, status, messages)
        print(f"{time.perf_counter() - began:.2f} s  {messages.strip()[:160]}")


def check_kills(earlier: dict[Path, bytes]) -> None:
    """Every file is the earlier one or the new one, wherever the run is cut short."""
    began = time.perf_counter()
    assert run([*FIT, "yeoh"])[0] == 0
    seconds, later = time.perf_counter() - began, results()
    for moment in range(1, 41):
        for path, content in earlier.items():
            path.write_bytes(content)
        process = start([*FIT, "yeoh"])
        time.sleep(seconds * moment / 40)
        process.kill()
        process.communicate()
        found = results()
        assert found.keys() == earlier.keys()
        assert all(found[path] in (earlier[path], later[path]) for path in found), moment
    assert run([*FIT, "neo-hooke"])[0] == 0 and results() == earlier
    print("40 kills leave every file whole.")


def check_full_disk(earlier: dict[Path, bytes]) -> None:
    for room in [0, 2_000, 100_000, 1_000_000]:

        def fill(room: int = room) -> None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        status, messages = run([*FIT, "yeoh"], fill)
        assert status == 2 and "cannot be written" in messages, messages
        assert results() == earlier
    print("A write that fails leaves the earlier results as they were.")


def check_interruption_and_rival(earlier: dict[Path, bytes]) -> None:
    slow = [*FIT, "pann", "--loss", "plain", "--optimiser", "adam", "--epochs", "1000000"]
    process = start(slow, lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    time.sleep(1)
    status, messages = run([*FIT, "yeoh"])
    process.send_signal(signal.SIGINT)
    began = time.perf_counter()
    process.communicate(timeout=1)
    assert status == 2 and "another run" in messages, messages
    assert results() == earlier
    print(f"A second run is refused, and Ctrl-C takes {time.perf_counter() - began:.3f} s.")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        check_refusals()
        assert run([*FIT, "neo-hooke"])[0] == 0
        assert json.loads(Path("result/result.json").read_text())["converged"]
        earlier = results()
        check_kills(earlier)
        check_full_disk(earlier)
        check_interruption_and_rival(earlier)


if __name__ == "__main__":
    main()
