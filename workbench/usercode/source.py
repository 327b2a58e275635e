"""A hash of a function's source, with what it uses from its own file and from those beside it.

Comments, docstrings, layout and unrelated functions do not count, and nor does the Python version.
"""

import ast
import inspect
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from workbench.usercode.imports import SourceLine, is_library
from workbench.util.values import digest

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_MOST_CONSTANTS = 5000
_IMPORTS = (ast.Import, ast.ImportFrom)


class _Statement(NamedTuple):
    file: Path
    node: Any

    def holds(self, line: SourceLine) -> bool:
        return self.file == line.file and self.node.lineno <= line.number <= self.node.end_lineno


def source_hash(function: Callable[..., object]) -> str:
    """Empty where Python cannot show the source."""
    inner = inspect.unwrap(function.func if isinstance(function, partial) else function)
    inner = inner if inspect.isroutine(inner) else type(inner)
    with suppress(OSError, TypeError, SyntaxError):
        file, (lines, index) = Path(inspect.getfile(inner)), inspect.findsource(inner)
        if is_library(str(file)):
            return ""
        tree = ast.parse("".join(lines))
        roots = [node for node in ast.walk(tree) if _starts_at(node, index + 1)]
        return _hash_of(_with_uses(roots, set(), tree, file, {file}))
    return ""


def named_source_hash(file: Path, name: str) -> str:
    """The same for `file.py:name`, which may be made by any statement there."""
    return _hash_of(_from_file(file, [name], set()))


def lines_used(file: Path, name: str, lines: Collection[SourceLine]) -> set[SourceLine]:
    """Of these lines in the top-level code of modules, those that `file.py:name` may depend on.

    A statement that binds no name, such as `load_words()`, may change anything in its module.
    """
    used = [part for part in _from_file(file, [name], set()) if isinstance(part, _Statement)]
    for module in {each.file for each in used} & {line.file for line in lines}:
        statements = ast.parse(module.read_bytes()).body
        used += [_Statement(module, node) for node in statements if not _sets(node)]
    return {line for line in lines if any(each.holds(line) for each in used)}


def _hash_of(parts: Iterable[object]) -> str:
    shapes = [
        _shape(part.node) if isinstance(part, _Statement) else part
        for part in parts
        if not (isinstance(part, _Statement) and isinstance(part.node, _IMPORTS))
    ]
    return digest(shapes)[:12]


def _from_file(file: Path, names: Collection[str], seen: set[Path]) -> Iterator[object]:
    """What defines these names in a file or, given none, the whole of it."""
    with suppress(OSError, SyntaxError):
        tree = ast.parse(file.read_bytes())
        wanted = {*names} or {name for node in tree.body for name in _sets(node)}
        roots = [node for node in tree.body if _sets(node) & {*wanted, "*"}]
        yield from _with_uses(roots, wanted, tree, file, seen | {file})


def _with_uses(
    roots: Collection[ast.AST], used: set[str], tree: ast.Module, source: Path, seen: set[Path]
) -> Iterator[object]:
    found, rest = list(roots), {node: _sets(node) for node in tree.body if node not in roots}
    for node in found:  # which grows
        used |= {"*"} | {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        for other in [other for other, names in rest.items() if names & used]:
            found.append(other)
            del rest[other]
    for node in found:
        yield _Statement(source, node)
        for part in ast.walk(node):
            for module, names in _imported(part, used) if isinstance(part, _IMPORTS) else ():
                yield module, names
                path = source.parent.joinpath(*module.split("."))
                below: list[tuple[Path, list[str]]] = [(path / f"{name}.py", []) for name in names]
                for file, wanted in [
                    (Path(f"{path}.py"), names),
                    (path / "__init__.py", names),
                    *below,
                ]:
                    yield from () if file in seen else _from_file(file, wanted, seen)


def _imported(node: ast.Import | ast.ImportFrom, used: set[str]) -> Iterator[tuple[str, list[str]]]:
    for alias in node.names:
        if alias.name == "*" and isinstance(node, ast.ImportFrom):
            yield node.module or "", []
        elif _bound_by(alias) in used:
            is_module = isinstance(node, ast.Import)
            yield (
                (alias.name, []) if is_module else (getattr(node, "module", "") or "", [alias.name])
            )


def _bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _sets(statement: ast.stmt) -> set[str]:
    """The names that a top-level statement binds, or changes as in `RULES.append(…)`."""
    if isinstance(statement, _DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test):
        return set()
    names = set()
    for node in ast.walk(statement):
        match node:
            case ast.alias():
                names.add(_bound_by(node))
            case (
                ast.Name(name, ast.Store())
                | ast.FunctionDef(name)
                | ast.Subscript(ast.Name(name), _, ast.Store())
                | ast.Attribute(ast.Name(name), _, ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))
            ):
                names.add(name)
    return names


def _starts_at(node: ast.AST, line: int) -> bool:
    if isinstance(node, _DEFINITIONS):
        return line in (node.lineno, *(decorator.lineno for decorator in node.decorator_list))
    return isinstance(node, ast.Lambda) and node.lineno == line


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _shape(node: object) -> object:
    if isinstance(node, list):
        return [_shape(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    parts = [(name, _shape(part)) for name, part in ast.iter_fields(node) if part not in (None, [])]
    return type(node).__name__, parts


def only_asserts(function: Callable[..., object]) -> bool:
    """Whether a function is written as a test is: it asserts, and never returns a value."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, TypeError, SyntaxError):
        return False
    nodes = list(ast.walk(tree))
    if any(isinstance(node, ast.Return) and node.value is not None for node in nodes):
        return False
    calls = [ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)]
    return any(isinstance(node, ast.Assert) for node in nodes) or any("assert" in c for c in calls)


def texts_in(function: Callable[..., object]) -> list[str]:
    """The string constants of a function, and of the user's functions and tables that it names."""
    found: dict[str, None] = {}
    waiting: list[object] = [function]
    seen: dict[int, object] = {}
    for each in waiting:  # which grows
        if isinstance(each, str):
            found[each] = None
        elif id(each) not in seen and len(waiting) < _MOST_CONSTANTS:
            seen[id(each)] = each
            waiting += _held_by(each)
    return list(found)


def _held_by(thing: object) -> list[object]:
    if isinstance(thing, tuple | list | set | frozenset | dict):
        return list(islice(thing, 200))
    if isinstance(thing, CodeType):
        return [*thing.co_consts, *({"Grade"} & {*thing.co_names})]
    if isinstance(thing, partial):
        return [thing.func, thing.args, *thing.keywords.values()]
    if inspect.ismethod(thing):
        return [thing.__func__]
    if not inspect.isfunction(thing):
        return [type(thing).__call__] if callable(thing) and not isinstance(thing, type) else []
    if is_library(thing.__code__.co_filename):
        return [getattr(thing, "__wrapped__", None)]
    with suppress(ValueError):
        names = inspect.getclosurevars(thing)
        return [thing.__code__, *names.nonlocals.values(), *names.globals.values()]
    return [thing.__code__]
