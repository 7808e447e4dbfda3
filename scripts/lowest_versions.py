"""Prints pip constraints that hold each dependency in pyproject.toml to its lower bound."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = [needed for extra in project["optional-dependencies"].values() for needed in extra]
for requirement in project["dependencies"] + extras:
    if bounded := re.match(r"([\w.-]+).*>=([\w.]+)", requirement):
        print(f"{bounded[1]}=={bounded[2]}")
