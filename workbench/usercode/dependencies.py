"""The statements that some code depends on, in its own file and in the files beside it.

They are found from the names in the source, without running anything. Hashes of users' functions
are made from them, so the order in which they are given must not change.
"""

import ast
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from workbench.usercode.imports import SourceLine

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)

_ANY_NAME = "*"  # what `from module import *` is taken to bind

# Among modules that import each other, the paths to a file grow exponentially with their number.
_MOST_VISITS = 16


class UsedStatement(NamedTuple):
    """A statement, or a lambda, that the code depends on."""

    file: Path
    node: Any

    def holds(self, line: SourceLine) -> bool:
        return self.file == line.file and self.node.lineno <= line.number <= self.node.end_lineno


class UsedImport(NamedTuple):
    """What the code takes from another module. With no `names`, it is the whole module."""

    module: str
    names: list[str]


Dependency = UsedStatement | UsedImport


class _Walk(NamedTuple):
    """How far a walk through imports has come."""

    importers: frozenset[Path]  # the files whose imports have led here, which are not entered again
    visits: Counter[tuple[Path, tuple[str, ...]]]  # of each file for some names, by any path


def dependencies_of_names(
    file: Path, names: Collection[str], walk: _Walk | None = None
) -> Iterator[Dependency]:
    """What defines these names in a file or, given none, all its names.

    A file that is missing or not valid has no dependencies.
    """
    with suppress(OSError, SyntaxError):
        tree = ast.parse(file.read_bytes())
        wanted = set(names)
        if not wanted:
            for statement in tree.body:
                wanted |= names_set_by(statement)
        roots = [node for node in tree.body if names_set_by(node) & {*wanted, _ANY_NAME}]
        yield from dependencies_of_nodes(roots, tree, file, names=wanted, walk=walk)


def dependencies_of_nodes(
    roots: Collection[ast.AST],
    tree: ast.Module,
    file: Path,
    *,
    names: Collection[str] = (),
    walk: _Walk | None = None,
) -> Iterator[Dependency]:
    """Some nodes of a file's tree, and all that they use. `names` count as used too."""
    walk = walk or _Walk(frozenset(), Counter())
    walk = walk._replace(importers=walk.importers | {file})
    used_names = {*names, _ANY_NAME}
    reached = list(roots)
    unreached = {node: names_set_by(node) for node in tree.body if node not in roots}
    for node in reached:  # which grows, by each statement that sets a name in use
        used_names |= {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        for statement, names_set in list(unreached.items()):
            if names_set & used_names:
                reached.append(statement)
                del unreached[statement]
    for node in reached:
        yield UsedStatement(file, node)
        for imported in _imports_in(node, used_names):
            yield imported
            yield from _follow_import(imported, file.parent, walk)


def names_set_by(statement: ast.stmt) -> set[str]:
    """The names that a top-level statement binds, or changes as in `RULES.append(…)`."""
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test):
        return set()
    names = set()
    for node in ast.walk(statement):
        match node:
            case ast.alias():
                names.add(_name_bound_by(node))
            case (
                ast.Name(id=name, ctx=ast.Store())  # name = ...
                | ast.FunctionDef(name=name)  # def name(): ...
                | ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())  # name[key] = ...
                | ast.Attribute(value=ast.Name(id=name), ctx=ast.Store())  # name.field = ...
                | ast.Expr(ast.Call(func=ast.Attribute(value=ast.Name(id=name))))  # name.method()
            ):
                names.add(name)
    return names


def _imports_in(node: ast.AST, used_names: set[str]) -> Iterator[UsedImport]:
    """What the `import` statements anywhere in a node bring in, as far as it is used."""
    for part in ast.walk(node):
        if isinstance(part, ast.Import):
            for alias in part.names:
                if _name_bound_by(alias) in used_names:
                    yield UsedImport(alias.name, names=[])
        elif isinstance(part, ast.ImportFrom):
            module = part.module or ""
            for alias in part.names:
                if alias.name == _ANY_NAME:
                    yield UsedImport(module, names=[])
                elif _name_bound_by(alias) in used_names:
                    yield UsedImport(module, names=[alias.name])


def _follow_import(imported: UsedImport, folder: Path, walk: _Walk) -> Iterator[Dependency]:
    """The dependencies in each file under a folder that an import could mean."""
    path = folder.joinpath(*imported.module.split("."))
    candidates = [
        (Path(f"{path}.py"), imported.names),
        (path / "__init__.py", imported.names),
    ]
    for name in imported.names:  # in `from package import name`, the name may be a module
        candidates.append((path / f"{name}.py", []))
    for file, names in candidates:
        if file in walk.importers:
            continue
        walk.visits[file, tuple(names)] += 1
        if walk.visits[file, tuple(names)] <= _MOST_VISITS:
            yield from dependencies_of_names(file, names, walk)


def _name_bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]
