#!/usr/bin/env python3
"""Makes each kind of report, uses it in headless Chromium, and reads its VTU files with meshio.

Needs chromium on PATH, and the Python packages playwright, meshio and numpy.
"""

import argparse
import csv
import io
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import meshio  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray
from playwright.sync_api import Browser, Locator, Page, sync_playwright

Array = NDArray[np.float64]

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Markup, a spreadsheet's formula and a CSV separator, short enough for a panel's title.
ODD_NAME = '=1,"</svg><i>&amp;'
MU, LAMBDA = 100 / 2.6, 30 / 0.52
SWEEP = f"""
training = "{FIXTURES.as_posix()}/plate/exact.toml"
validation = "{FIXTURES.as_posix()}/vee/case.toml"
true_law = "neo-hooke"
noise_levels = [0.01, 0.1]
pixel_size = 0.1
seeds = 1
laws = ["neo-hooke"]
losses = ["plain", "likelihood"]
"""


class Workshop:
    """Runs the program in one folder."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder

    def run(self, options: str, *paths: Path, status: int = 0) -> None:
        command, *words = options.split()
        done = subprocess.run(
            [self.binary, command, *paths, *words],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert done.returncode == status, f"{options}: {done.stderr}"

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name


def experiment(name: str, fixture: str) -> str:
    """A fixture's experiment under another name, with absolute paths."""
    text = (FIXTURES / fixture / "case.toml").read_text(encoding="utf-8")
    for key in ("mesh", "displacements", "forces"):
        text = text.replace(f'\n{key} = "', f'\n{key} = "{(FIXTURES / fixture).as_posix()}/')
    return text.replace("[[experiment]]", f"[[experiment]]\nname = {json.dumps(name)}")


def brain_curves() -> str:
    """The cortex, with an oddly named curve and one held out."""
    curves = [
        ("tension", "uniaxial", f"name = {json.dumps(ODD_NAME)}"),
        ("compression", "uniaxial", ""),
        ("shear", "simple-shear", "held_out = true"),
    ]
    folder = (FIXTURES / "brain/cortex").as_posix()
    return "".join(
        f'[[curve]]\nfile = "{folder}/{file}.csv"\nmode = "{mode}"\n{extra}\n'
        for file, mode, extra in curves
    )


def notched_bar() -> str:
    """An Abaqus deck of 4 x 8 x 2 unit bricks, less a notch."""
    cells = itertools.product(range(4), range(8), range(2))
    square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    bricks = [
        [(x + i, y + j, z + k) for k in (0, 1) for i, j in square]
        for x, y, z in cells
        if not (x == 3 and y in (3, 4))
    ]
    nodes = {node: n for n, node in enumerate(sorted(set(itertools.chain(*bricks))), 1)}
    lines = ["*NODE", *(f"{n}, {x}, {y}, {z}" for (x, y, z), n in nodes.items())]
    lines.append("*ELEMENT, TYPE=C3D8")
    for number, brick in enumerate(bricks, 1):
        lines.append(", ".join(map(str, [number, *(nodes[node] for node in brick)])))
    for name, level in (("bottom", 0), ("top", 8)):
        lines.append(f"*NSET, NSET={name}")
        lines += [str(n) for node, n in nodes.items() if node[1] == level]
    return "\n".join(lines) + "\n"


def make_reports(shop: Workshop) -> dict[str, list[str]]:
    """Each report's folder, with words that it must show."""
    plate = FIXTURES / "plate/case.toml"
    shop.run("fit --law neo-hooke --out plate", plate)
    shop.run("fit --law pann --no-fields --out network", plate)
    shop.run("fit --law neo-hooke --loss plain --no-fields --out plain", plate)
    shop.run("fit --out curves", shop.write("curves.toml", brain_curves()))
    both = experiment(ODD_NAME, "plate") + experiment("vee", "vee")
    shop.run("fit --law neo-hooke --out several", shop.write("several.toml", both))
    shop.run(
        f"simulate --law neo-hooke --set mu={MU} --set lambda={LAMBDA} --fix bottom --fix top:x "
        "--fix top:z --move top:y=-0.6 --steps 3 --noise 0.002 --out bar",
        shop.write("bar.inp", notched_bar()),
    )
    shop.run("fit bar/case.toml --law neo-hooke --out solid")
    shop.run("validate --out vee", shop.folder / "bar/truth.json", FIXTURES / "vee/case.toml")
    shop.run("fit --law neo-hooke --out exact", FIXTURES / "plate/exact.toml")
    shop.run("sweep --out sweep", shop.write("sweep.toml", SWEEP))
    return {
        "sweep": ["runs converged", "Error against noise"],
        "plate": ["Verdict: sound", "95% interval", "Each term’s part", "Correlations"],
        "network": ["neural network", "Extrapolated"],
        "plain": ["no intervals", "the forces miss by", "as measured"],
        "curves": [ODD_NAME, "Measured, held out", "Formulas compared"],
        "several": [f"Forces and fields: {ODD_NAME}", "Forces and fields: vee"],
        "solid": ["Residual along z", "Least stretch"],
        "vee": ["The law predicts this test."],
    }


def save(page: Page, figure: Locator, kind: str) -> bytes:
    with page.expect_download() as download:
        figure.get_by_role("button", name=f"Save {kind}").click()
    assert download.value.suggested_filename.endswith(f".{kind.lower()}")
    return download.value.path().read_bytes()


def check_saving(page: Page, figure: Locator) -> bytes:
    """Saves a figure both ways, and returns its CSV."""
    svg = ElementTree.fromstring(save(page, figure, "SVG"))
    assert svg.tag == "{http://www.w3.org/2000/svg}svg"
    shown = figure.locator(".step:visible > svg").text_content()
    assert shown and "".join(svg.itertext()) == shown, "the saved SVG is not the one in view"
    saved = save(page, figure, "CSV")
    header, *rows = csv.reader(io.StringIO(saved.decode("utf-8-sig")))
    assert rows and all(len(row) == len(header) for row in rows)
    assert not any(name.startswith(("=", "+", "-", "@")) for name in header), header
    return saved


def check_slider(page: Page, figure: Locator) -> None:
    def state() -> tuple[bytes, str, bytes]:
        picture = figure.locator(".step:visible").screenshot()
        return picture, figure.locator("output").inner_text(), check_saving(page, figure)

    before = state()
    figure.get_by_role("slider").press("ArrowLeft")
    assert all(old != new for old, new in zip(before, state())), "the slider changed nothing"


def check_page(browser: Browser, path: Path, words: list[str], pictures: bool) -> None:
    page = browser.new_page(viewport={"width": 960, "height": 900})
    faults: list[str] = []
    requests: list[str] = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    if pictures:
        page.screenshot(path=path.with_suffix(".png"), full_page=True)
        page.pdf(path=path.with_suffix(".pdf"), format="A4")
    text = page.inner_text("body")
    assert all(word in text for word in words), [word for word in words if word not in text]
    assert "NaN" not in text and page.locator("i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    check_saving(page, page.locator("figure").first)
    for figure in page.locator("figure:has(input)").all():
        check_slider(page, figure)
    assert not faults, faults
    outside = [url for url in requests if not url.startswith(("data:", "blob:"))]
    assert outside == [path.as_uri()], outside
    page.close()


def series(path: Path) -> list[meshio.Mesh]:
    entries = ElementTree.parse(path).iter("DataSet")
    return [meshio.read(path.parent / entry.attrib["file"]) for entry in entries]


def table(name: str) -> Array:
    return np.loadtxt(FIXTURES / name, delimiter=",", skiprows=1)


def by_position(grid: meshio.Mesh, name: str) -> Array:
    """Rows of x, y and a plane vector, in an order that depends on the position alone."""
    return in_order(np.hstack([grid.points[:, :2], grid.point_data[name][:, :2]]))


def in_order(rows: Array) -> Array:
    return rows[np.lexsort(rows[:, :2].round(6).T)]


def assert_close(found: Array, expected: Array) -> None:
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


def check_fields(folder: Path) -> None:
    """Compares the VTU files with the inputs and with FElupe's solutions."""
    exact = series(folder / "exact/fields/mesh-1.pvd")
    fitted, measured = (series(folder / f"plate/fields/{n}-1.pvd") for n in ("mesh", "points"))
    assert len(exact) == len(fitted) == len(measured) == 10
    for step, (solution, mesh, points) in enumerate(zip(exact, fitted, measured), 1):
        truth, given = (in_order(table(f"plate/{n}/step-{step}.csv")) for n in ("exact", "frames"))
        assert_close(by_position(solution, "displacement")[:, 2:], truth[:, 2:])
        assert_close(by_position(points, "displacement")[:, 2:], given[:, 2:])
        difference = given - by_position(mesh, "displacement")
        assert_close(by_position(points, "residual")[:, 2:], difference[:, 2:])

    (vee,) = series(folder / "vee/fields/mesh-1.pvd")
    cells = {name: blocks[0] for name, blocks in vee.cell_data.items()}
    states = table("vee/states.csv")
    gradient, piola = states[:, :4].reshape(-1, 2, 2), states[:, 5:].reshape(-1, 2, 2)
    # With P33 = 0 the thickness stretch t solves mu (t² − 1) + lambda ln(t det F) = 0.
    area, thickness = np.linalg.det(gradient), np.ones(len(states))
    for _ in range(20):
        excess = MU * (thickness**2 - 1) + LAMBDA * np.log(area * thickness)
        thickness -= excess / (2 * MU * thickness + LAMBDA / thickness)
    strain = (gradient.transpose(0, 2, 1) @ gradient - np.eye(2)) / 2
    stress = piola @ gradient.transpose(0, 2, 1) / (area * thickness)[:, None, None]
    assert_close(cells["energy"], states[:, 4])
    assert_close(cells["strain"][:, [0, 3, 3, 1]], strain.reshape(-1, 4))
    assert_close(cells["strain"][:, 2], (thickness**2 - 1) / 2)
    assert_close(cells["stress"][:, [0, 3, 3, 1]], stress.reshape(-1, 4))
    assert [mesh.cells[0].type for mesh in series(folder / "solid/fields/mesh-1.pvd")] == [
        "hexahedron"
    ] * 3
    assert not (folder / "network/fields").exists()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the fieldlaw program")
    parser.add_argument("--keep", type=Path, help="a folder for the reports, pictures and PDFs")
    arguments = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH; install it")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        reports = make_reports(Workshop(arguments.binary.resolve(), folder))
        check_fields(folder)
        print("ok: VTU files")
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        for name, words in reports.items():
            check_page(browser, folder / name / "report.html", words, bool(arguments.keep))
            print(f"ok: {name}")


if __name__ == "__main__":
    main()
