"""Fill fuzz/corpus with small inputs for each target, made from the fixtures."""

import hashlib
import zipfile
from collections.abc import Iterable
from pathlib import Path

FUZZ = Path(__file__).resolve().parent
FIXTURES = FUZZ.parent / "fixtures"

# The fuzzer's largest input in bytes, and the lines that are kept of a table.
LARGEST = 12_000
LINES = 14


def add(target: str, content: bytes) -> None:
    if len(content) <= LARGEST:
        folder = FUZZ / "corpus" / target
        folder.mkdir(parents=True, exist_ok=True)
        (folder / hashlib.sha1(content).hexdigest()).write_bytes(content)


def packed(files: Iterable[tuple[str, bytes]]) -> bytes:
    """Several files as one input, as `files` in src/lib.rs reads them."""
    return b"".join(name.encode() + b"\n" + content + b"\0" for name, content in files)


def head(path: Path) -> bytes:
    return b"".join(path.read_bytes().splitlines(keepends=True)[:LINES])


def with_neighbours(path: Path, suffixes: set[str]) -> bytes:
    others = sorted(other for other in path.parent.iterdir() if other.suffix in suffixes)
    return packed([(path.name, path.read_bytes())] + [(p.name, head(p)) for p in others])


def main() -> None:
    tables = {".csv", ".txt", ".dat"}
    for path in FIXTURES.rglob("*"):
        if path.suffix in tables and path.name != "expected.txt":
            add("table", head(path))
            add("dic", head(path))
        elif path.suffix == ".inp":
            add("abaqus", with_neighbours(path, {".inc"}))
        elif path.suffix == ".toml":
            add("case", with_neighbours(path, tables - {".txt"}))
        elif path.suffix == ".xlsx":
            add("workbook", path.read_bytes())
            with zipfile.ZipFile(path) as book:
                unread = ("docProps", "xl/theme", "[Content")
                names = [name for name in book.namelist() if not name.startswith(unread)]
                add("xlsx", packed((name, book.read(name)) for name in names))
        elif target := {".msh": "gmsh", ".vtu": "vtu", ".xls": "workbook"}.get(path.suffix):
            add(target, path.read_bytes())
    # In these, a line with a form feed ends a packed file.
    for path in (FUZZ / "seeds").glob("*/*"):
        add(path.parent.name, path.read_bytes().replace(b"\f\n", b"\0"))


if __name__ == "__main__":
    main()
