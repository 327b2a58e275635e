"""What a function's source tells: its hash, the lines and texts that it uses, and if it asserts.

The hash covers what the function uses from its own file and from those beside it. Comments,
docstrings, layout and unrelated functions do not count, and nor does the Python version.
"""

import ast
import inspect
import textwrap
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from types import CodeType, FunctionType

from workbench.usercode.dependencies import (
    DEFINITIONS,
    IMPORTS,
    Dependency,
    UsedImport,
    UsedStatement,
    dependencies_of_names,
    dependencies_of_nodes,
    names_set_by,
)
from workbench.usercode.imports import SourceLine, is_library
from workbench.util.values import digest

# Limits on the search for a function's texts.
_MOST_OBJECTS = 5000
_MOST_ITEMS = 200  # of one collection


def source_hash(function: Callable[..., object]) -> str:
    """A hash of a function's source. It is empty for a library's, or if Python cannot show it."""
    if isinstance(function, partial):
        function = function.func
    function = inspect.unwrap(function)
    if not inspect.isroutine(function):
        function = type(function)
    return definition_hash(function)


def definition_hash(definition: Callable[..., object]) -> str:
    """A hash of the source of this very function or class, or an empty text as above."""
    with suppress(OSError, TypeError, SyntaxError):
        file = Path(inspect.getfile(definition))
        if is_library(str(file)):
            return ""
        lines, first_index = inspect.findsource(definition)
        tree = ast.parse("".join(lines))
        roots = [node for node in ast.walk(tree) if _is_defined_at(node, line=first_index + 1)]
        return _hash_of(dependencies_of_nodes(roots, tree, file))
    return ""


def named_source_hash(file: Path, name: str) -> str:
    """A hash of the source of `file.py:name`, which any statement there may define."""
    return _hash_of(dependencies_of_names(file, [name]))


def lines_used(file: Path, name: str, lines: Collection[SourceLine]) -> set[SourceLine]:
    """The top-level lines, among those given, that `file.py:name` may depend on.

    A statement that binds no name, such as `load_words()`, may change anything in its module.
    """
    dependencies = dependencies_of_names(file, [name])
    statements = [used for used in dependencies if isinstance(used, UsedStatement)]
    used_files = {statement.file for statement in statements}
    for used_file in used_files & {line.file for line in lines}:
        for node in ast.parse(used_file.read_bytes()).body:
            if not names_set_by(node):
                statements.append(UsedStatement(used_file, node))
    return {line for line in lines if any(statement.holds(line) for statement in statements)}


def _hash_of(dependencies: Iterable[Dependency]) -> str:
    """Hash some dependencies. An `import` statement counts only by what is used of it."""
    shapes: list[object] = []
    for dependency in dependencies:
        if isinstance(dependency, UsedImport):
            shapes.append([dependency.module, dependency.names])
        elif not isinstance(dependency.node, IMPORTS):
            shapes.append(_shape(dependency.node))
    return digest(shapes)[:12]


def _is_defined_at(node: ast.AST, line: int) -> bool:
    """Whether a node is a function, class or lambda that starts on this line."""
    if isinstance(node, DEFINITIONS):
        decorator_lines = [decorator.lineno for decorator in node.decorator_list]
        return line == node.lineno or line in decorator_lines
    return isinstance(node, ast.Lambda) and node.lineno == line


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _shape(node: object) -> object:
    """A syntax tree as JSON data. Empty fields are left out, since Python versions add some."""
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
    if any(isinstance(node, ast.Assert) for node in nodes):
        return True
    callees = [ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)]
    return any("assert" in callee for callee in callees)


def texts_in(function: Callable[..., object]) -> list[str]:
    """The string constants of a function, and of the user's functions and tables that it names."""
    texts = []
    reached: list[object] = [function]
    visited_ids = set()
    for value in reached:  # which grows
        if isinstance(value, str):
            texts.append(value)
        elif id(value) not in visited_ids and len(reached) < _MOST_OBJECTS:
            visited_ids.add(id(value))
            reached += _held_by(value)
    return list(dict.fromkeys(texts))


def _held_by(value: object) -> list[object]:
    """The objects that a value refers to, in which more texts may be found."""
    if isinstance(value, tuple | list | set | frozenset | dict):
        return list(islice(value, _MOST_ITEMS))
    if isinstance(value, CodeType):
        constants = list(value.co_consts)
        if "Grade" in value.co_names:  # a use of this class counts as a text of its name
            constants.append("Grade")
        return constants
    if isinstance(value, partial):
        return [value.func, value.args, *value.keywords.values()]
    if inspect.ismethod(value):
        return [value.__func__]
    if inspect.isfunction(value):
        return _held_by_function(value)
    if callable(value) and not isinstance(value, type):
        return [type(value).__call__]
    return []


def _held_by_function(function: FunctionType) -> list[object]:
    if is_library(function.__code__.co_filename):  # which may be a decorator around the user's
        return [getattr(function, "__wrapped__", None)]
    with suppress(ValueError):
        variables = inspect.getclosurevars(function)
        return [function.__code__, *variables.nonlocals.values(), *variables.globals.values()]
    return [function.__code__]
