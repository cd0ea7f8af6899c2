#!/usr/bin/env python3
"""Checks that the modules of src depend on each other one way, as docs/architecture.md draws it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE: Path = Path(__file__).resolve().parent.parent / "src"
# A module may use those of its own layer, and of the layers before it.
LAYERS: list[list[str]] = [
    ["sys"],
    ["id", "layout", "public", "snippet", "text", "timestamp"],
    ["clock"],
    ["mint"],
    ["lease"],
    ["bare", "generator"],
    ["config", "external", "global", "testing"],
]
# A kit for the tests of a store, which builds generators as a user would.
USES_ANY_LAYER: Path = SOURCE / "lease/store/conformance"
LAYER_OF: dict[str, int] = {module: at for at, layer in enumerate(LAYERS) for module in layer}


def code_of(file: Path) -> str:
    """Comments are left out, since docs may link to anything."""
    return re.sub(r"//.*", "", file.read_text())


def first_names(code: str) -> Iterator[str]:
    """The first name of each path in `a::b` or `{a::b, c::{d, e}}`, whichever `code` begins with."""
    depth, is_first = 0, True
    for token in re.findall(r"\w+|[{},]", code):
        depth += (token == "{") - (token == "}")
        if token in "{},":
            is_first = depth == 1 and token != "}"
        elif is_first:
            is_first = False
            yield token
        if depth == 0:
            return


def modules_of_exports() -> dict[str, str]:
    """`crate::Generator` is a use of `generator`."""
    exports = re.findall(r"^pub use (\w+)::([^;]+);", code_of(SOURCE / "lib.rs"), re.MULTILINE)
    return {name: module for module, names in exports for name in re.findall(r"\w+", names)}


def faults_in(file: Path, exports: dict[str, str]) -> Iterator[str]:
    parts = file.relative_to(SOURCE).with_suffix("").parts
    module, code = parts[0], code_of(file)
    if module not in LAYER_OF:
        yield f"`{module}` is in no layer"
        return
    to_root = "super::" * (len(parts) - (parts[-1] == "mod"))
    for root in re.finditer(rf"\bcrate::|{to_root}(?!\*)", code):
        for name in first_names(code[root.end() :]):
            used = name if name in LAYER_OF else exports.get(name)
            if used is None:
                yield f"`{name}` is neither a module nor an export of lib.rs"
            elif LAYER_OF[used] > LAYER_OF[module] and not file.with_suffix("").is_relative_to(USES_ANY_LAYER):
                yield f"`{module}` uses `{name}`, but `{used}` is in a later layer"


def main() -> None:
    files = [file for file in sorted(SOURCE.rglob("*.rs")) if file.relative_to(SOURCE).parts[0] not in ("lib.rs", "tests")]
    exports = modules_of_exports()
    faults = [f"{file.relative_to(SOURCE.parent)}: {fault}" for file in files for fault in faults_in(file, exports)]
    if faults:
        sys.exit("\n".join(faults))
    print(f"all {len(files)} files keep to the layers")


if __name__ == "__main__":
    main()
