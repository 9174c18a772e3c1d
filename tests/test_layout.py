"""What the import contracts cannot state."""

import ast
from collections import Counter
from pathlib import Path

import grimp

from curiosity.keys.modules import TRAINING_CODE

FILES = sorted((Path(__file__).parents[1] / "curiosity").rglob("*.py"))


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1 and name[0] != "_"]


def test_each_file_name_is_used_once():
    assert repeated(file.name for file in FILES) == []


def test_each_type_name_is_used_once():
    nodes = [node for file in FILES for node in ast.parse(file.read_bytes()).body]
    classes = [node.name for node in nodes if isinstance(node, ast.ClassDef)]
    aliases = [node.name.id for node in nodes if isinstance(node, ast.TypeAlias)]
    assert repeated(classes + aliases) == []


def test_all_that_the_agents_import_counts_in_a_key():
    graph = grimp.build_graph("curiosity", cache_dir=None)
    imported = graph.find_upstream_modules("curiosity.agents", as_package=True)
    parts = {module.split(".")[1] for module in imported if "." in module}
    assert {"nn", "envs"} <= parts <= TRAINING_CODE | {"errors"}
