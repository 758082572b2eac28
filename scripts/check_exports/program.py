"""The binary under test, and its own energies and stresses as the truth."""

import io
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Laws = dict[str, Path]
# What was compared, the relative error, and the most that is allowed.
Finding = tuple[str, float, float]

ROOT = Path(__file__).resolve().parents[2]


class Skipped(Exception):
    """A check lacks the program that it runs."""


def run(*command: object, folder: Path | None = None, text: str = "") -> str:
    """The output of a command that must succeed."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, cwd=folder, input=text, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(words)}\n{done.stdout[-1000:]}{done.stderr}")
    return done.stdout


def table(source: Path | io.StringIO) -> Array:
    return np.loadtxt(source, delimiter=",", skiprows=1, ndmin=2)


def error(found: ArrayLike, truth: ArrayLike) -> float:
    """The largest difference over the largest true value."""
    return float(np.abs(np.subtract(found, truth)).max() / np.abs(truth).max())


@dataclass
class Program:
    binary: Path
    scratch: Path

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def write(self, *arguments: object) -> Path:
        """The folder that a command writes."""
        folder = self.folder()
        run(self.binary, *arguments, "--out", folder)
        return folder

    def export(self, law: Path, target: str, *options: str) -> "Export":
        folder = self.write("export", law, "--to", target, *options)
        refit = folder / "refit.json"
        return Export(self, refit if refit.exists() else law, folder)

    def evaluate(self, law: Path, F: Array) -> tuple[Array, Array]:
        """W and P from `fieldlaw eval`."""
        n, states = F.shape[-1], self.folder() / "states.csv"
        header = ",".join(f"F{i + 1}{j + 1}" for i in range(n) for j in range(n))
        np.savetxt(states, F.reshape(-1, n * n), "%.17e", ",", header=header, comments="")
        rows = table(io.StringIO(run(self.binary, "eval", law, states)))
        return rows[:, n * n], rows[:, n * n + 1 :].reshape(F.shape)


@dataclass
class Export:
    program: Program
    law: Path
    folder: Path

    def steps(self) -> Array:
        """F in tension, compression, shear and a change of volume."""
        return table(self.folder / "expected.csv")[:, 1:10].reshape(4, 3, 3)

    def states(self) -> Array:
        """Rest, those steps, and general deformations near them."""
        steps = self.steps()
        nudge = np.eye(3) + 0.01 * np.random.default_rng(0).normal(size=(8, 3, 3))
        partial = [0.2 * steps + 0.8 * np.eye(3), 0.7 * steps + 0.3 * np.eye(3)]
        return np.concatenate([[np.eye(3)], steps, np.concatenate(partial) @ nudge])

    def truth(self, F: Array, simo_taylor: bool = False) -> tuple[Array, Array]:
        """W and the true stress, with the volumetric term that the export says it added."""
        bulk = json.loads((self.folder / "export.json").read_text())["bulk_modulus"]
        J = np.linalg.det(F)[:, None, None]
        if bulk["volume_change"] is None:
            W, P = self.program.evaluate(self.law, F)
            return W, P @ F.mT / J
        level = F / np.cbrt(J)
        W, P = self.program.evaluate(self.law, level)
        stress = P @ level.mT / J
        U, slope = (J - 1) ** 2 / 2, J - 1
        if simo_taylor:
            U, slope = ((J**2 - 1) / 2 - np.log(J)) / 2, (J - 1 / J) / 2
        mean = np.einsum("nii->n", stress)[:, None, None] / 3
        return W + bulk["value"] * U.ravel(), stress + (bulk["value"] * slope - mean) * np.eye(3)
