#!/usr/bin/env python3
"""Runs the checks that need a card, and prints their table. Needs cargo and nothing from Python."""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAUNCHER = ROOT / "scripts/with-libtorch"
PROGRAM = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/fieldlaw"
LOSSES = ("plain", "filtered", "corrected")
NOISE_IN_PIXELS = 0.1

Row = tuple[str, str]


@dataclass(frozen=True)
class Sizes:
    """How much each check does."""

    seeds: int
    epochs: int
    rate_epochs: int
    batches: Sequence[int]
    divisions: Sequence[int]


FULL = Sizes(40, 10_000, 1000, (1, 4, 16, 64, 256), (10, 30, 100, 200))
TINY = Sizes(1, 200, 10, (1, 2), (2, 4))


def run(*command: object, **environment: str) -> str:
    """The standard output of a command that must run to its end. Trainings that are cut short to
    time them do not converge, which is status 3."""
    words = [str(word) for word in command]
    print(*words, file=sys.stderr)
    done = subprocess.run(
        words, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    if done.returncode not in (0, 3):
        sys.exit(f"{done.stdout}{done.stderr}failed with status {done.returncode}")
    return done.stdout


def sweep(
    device: str, losses: Sequence[str], seeds: int, settings: str, case: Path | None = None
) -> tuple[float, list[float]]:
    """The seconds of a whole sweep of pann-paper, and each loss's median energy error."""
    tables = ", ".join(f'{{ name = "{loss}", {settings} }}' for loss in losses)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "sweep.toml").write_text(
            f"training = '{case or ROOT / 'fixtures/plate/exact.toml'}'\n"
            f"validation = '{ROOT / 'fixtures/vee/case.toml'}'\n"
            f"noise_levels = [{NOISE_IN_PIXELS}]\npixel_size = 0.1\nseeds = {seeds}\n"
            f"laws = ['pann-paper']\nlosses = [{tables}]\n"
        )
        began = time.perf_counter()
        run(LAUNCHER, PROGRAM, "sweep", folder / "sweep.toml", "--device", device, "--out", folder)
        seconds = time.perf_counter() - began
        with (folder / "table.csv").open(encoding="utf-8") as table:
            return seconds, [float(row["energy_error"] or "nan") for row in csv.DictReader(table)]


def mesh_wide_rate(device: str, seeds: int, epochs: int, case: Path | None = None) -> float:
    """Milliseconds a run and epoch. The difference of two sweeps leaves their setup out."""
    short, long = (
        sweep(device, ["plain"], seeds, f'optimiser = "adam", epochs = {count}', case)[0]
        for count in (epochs, 3 * epochs)
    )
    return 1e3 * (long - short) / (2 * epochs * seeds)


def square(folder: Path, divisions: int) -> Path:
    """A case of ten load steps on a square of so many elements a side."""
    side = divisions + 1
    lines = ["*NODE"]
    lines += [f"{k + 1}, {2.5 * (k % side)}, {2.5 * (k // side)}" for k in range(side * side)]
    lines.append("*ELEMENT, TYPE=CPS4")
    corners = (k for k in range(1, side * divisions) if k % side)
    lines += [f"{k}, {k}, {k + 1}, {k + side + 1}, {k + side}" for k in corners]
    lines += ["*NSET, NSET=bottom, GENERATE", f"1, {side}, 1"]
    lines += ["*NSET, NSET=top, GENERATE", f"{side * divisions + 1}, {side * side}, 1"]
    mesh, out = folder / "square.inp", folder / str(divisions)
    mesh.write_text("\n".join(lines) + "\n")
    test = "--law neo-hooke --set mu=38.5 --set lambda=57.7 --fix bottom --fix top:x"
    load = f"top:y={10 * divisions}"
    run(LAUNCHER, PROGRAM, "simulate", mesh, *test.split(), "--force", load, "--out", out)
    return out / "case.toml"


def trainings(device: str, sizes: Sizes, baseline: Path, python: str) -> Iterator[Row]:
    """The same trainings by fieldlaw and by the baseline."""
    seconds, errors = sweep(device, LOSSES, sizes.seeds, f"epochs = {sizes.epochs}")
    shared = ("--noise", NOISE_IN_PIXELS, "--epochs", sizes.epochs, "--runs", sizes.seeds)
    theirs = [json.loads(run(python, baseline, "--loss", loss, *shared)) for loss in LOSSES]
    total = sum(result["seconds"] for result in theirs)
    name = f"{len(LOSSES) * sizes.seeds} trainings of {sizes.epochs} epochs"
    yield name, f"{seconds:.1f} s in all; baseline {total:.1f} s on {theirs[0]['device']}"
    yield "share of the baseline's time (goal: 0.5)", f"{seconds / total:.2f}"
    for loss, error, result in zip(LOSSES, errors, theirs, strict=True):
        both = f"{error:.2%}; baseline {result['median_energy_error']:.2%}"
        yield f"median energy error, {loss}", both
    for seeds in (1, len(LOSSES) * sizes.seeds):
        rate = mesh_wide_rate(device, seeds, sizes.rate_epochs)
        yield f"mesh-wide Adam, batch of {seeds}", f"{rate:.3f} ms a run and epoch"
    yield "the baseline's, batched", f"{theirs[0]['ms_per_run_epoch']:.3f} ms a run and epoch"


def crossover(
    device: str, name: str, unit: str, costs: dict[int, Callable[[str], float]]
) -> Iterator[Row]:
    """The cost of each size on the device and the CPU, and the size from which the device wins."""
    winning = None
    for size, cost in costs.items():
        own, native = cost(device), cost("cpu")
        winning = (winning or size) if own < native else None
        yield f"{size} {name}", f"{own:.3g} {unit}; cpu {native:.3g} {unit}"
    yield f"{device} beats cpu from", f"{winning} {name}" if winning else "none of these"


def checks(device: str, sizes: Sizes, baseline: Path, python: str) -> Iterator[Row]:
    """Every row of the table."""
    tests = ["cargo", "test", "--release", "--features", "torch", "--test", "suite", "torch_"]
    summary = run(LAUNCHER, *tests, FIELDLAW_DEVICE=device).rpartition("test result: ")[2]
    yield f"parity on {device}", summary.partition(";")[0]
    yield from trainings(device, sizes, baseline, python)

    def batch(seeds: int) -> Callable[[str], float]:
        return lambda on: sweep(on, ["filtered"], seeds, f"epochs = {sizes.epochs}")[0]

    def mesh(case: Path) -> Callable[[str], float]:
        return lambda on: mesh_wide_rate(on, 1, sizes.rate_epochs, case)

    yield from crossover(device, "runs", "s", {seeds: batch(seeds) for seeds in sizes.batches})
    with tempfile.TemporaryDirectory() as folder:
        meshes = {(n + 1) ** 2: mesh(square(Path(folder), n)) for n in sizes.divisions}
        yield from crossover(device, "nodes", "ms a mesh-wide epoch", meshes)


def main() -> None:
    """Prints each row as it is known."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, help="the JAX baseline, baseline.py")
    parser.add_argument("--python", default=sys.executable, help="a Python that has JAX")
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--tiny", action="store_true", help="only show that the checks run")
    given = parser.parse_args()
    if not given.baseline.is_file():
        parser.error(f"{given.baseline} is not a file")
    sizes = TINY if given.tiny else FULL
    print("| Check | Result |\n|---|---|", flush=True)
    for check, result in checks(given.device, sizes, given.baseline.resolve(), given.python):
        print(f"| {check} | {result} |", flush=True)


if __name__ == "__main__":
    main()
