"""The reference is current and complete, and its examples work."""

import ast
import asyncio
import inspect
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

import pytest
import yaml
from docstring_parser import ParseError

import workbench as wb
from scripts.reference import FOLDER, PAGES, commands, docstrings, graders, python, suite
from scripts.reference.docstrings import doc_of, docstring_of
from scripts.reference.keys import as_yaml, keys_of
from scripts.reference.python_names import ENTRIES, PARTLY_PUBLIC, is_property
from tests.test_docs import readers_folder  # noqa: F401
from workbench import plugin, runtime
from workbench.core.errors import Place
from workbench.core.options import CallOptions
from workbench.engine.settings import Settings
from workbench.files.yaml_tree import parse_yaml
from workbench.suite.schema import suite_schema

KEY_CLASSES = {group.title: group.options for group in suite.GROUPS} | {"Call options": Settings}
ALL_OPTIONS = KEY_CLASSES | graders.TYPES


def assert_none(problems):
    """Fail with every problem on a line of its own. A plain `assert` would show only the first."""
    if problems := list(dict.fromkeys(problems)):
        pytest.fail("\n".join(problems), pytrace=False)


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_current(name):
    is_current = (FOLDER / name).read_text(encoding="utf-8") == PAGES[name]()
    assert is_current, "The code has changed. Run `make docs`."


@pytest.mark.parametrize("name", PAGES)
def test_no_two_headings_of_a_page_are_the_same(name):
    outside_code = re.sub(r"^```.*?^```", "", PAGES[name](), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", outside_code.lower(), re.M)
    assert [heading for heading in headings if headings.count(heading) > 1] == []


# Commands


def leaf_commands(command, words=()):
    for word, subcommand in commands.subcommands(command).items():
        if commands.subcommands(subcommand):
            yield from leaf_commands(subcommand, (*words, word))
        else:
            yield " ".join((*words, word)), subcommand


def command_lines(examples):
    """Give the words after `workbench` in each line, up to any pipe or redirection."""
    for line in examples.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if "workbench" in words:
            arguments = words[words.index("workbench") + 1 :]
            yield list(takewhile(lambda word: word not in (">", "|", "&&", "||"), arguments))


def flags_used(examples):
    return {word.partition("=")[0] for words in command_lines(examples) for word in words}


def command_gaps():
    examples_by_flag = {}  # of every command that has the flag
    for group in commands.SHARED:
        for flag in commands.flags_of(group.command):
            examples_by_flag.setdefault(commands.identity(flag), (group.title, group.examples))
    for name, command in leaf_commands(commands.root()):
        doc = docstrings.parse(command.help)
        if not 0 < len(doc.text.partition("\n\n")[0]) <= 60:
            yield f"{name}: the first line must have 1 to 60 characters"
        if not doc.example:
            yield f"{name}: no `Examples:`"
        for parameter in command.params:
            if not (parameter.help or "").endswith("."):
                yield f"{name} {parameter.opts[0]}: its help is not a sentence"
        for flag in commands.flags_of(command):
            home, examples = examples_by_flag.get(commands.identity(flag), (name, ""))
            examples_by_flag[commands.identity(flag)] = (home, f"{examples}\n{doc.example}")
    for (flag, _), (home, examples) in examples_by_flag.items():
        if flag not in flags_used(examples):
            yield f"{home} {flag}: no example uses it"


def test_each_command_and_flag_has_its_text_and_an_example():
    assert_none(command_gaps())


def test_each_example_of_a_command_parses():
    root = commands.root()
    examples = [docstrings.parse(command.help).example for _, command in leaf_commands(root)]
    examples += [group.examples for group in commands.SHARED]
    problems = []
    for words in command_lines("\n".join(examples)):
        command = root
        arguments = list(words)
        try:
            while commands.subcommands(command):
                command = command.commands[arguments.pop(0)]
            command.make_context(command.name, arguments)
        except Exception as error:
            problems.append(f"workbench {shlex.join(words)}: {error!r}")
    assert_none(problems)


# Keys and graders


def declarer(options, key):
    """Give the name of the class that declares a key, so that a shared key is reported once."""
    declaring = (each for each in options.__mro__ if key.name in inspect.get_annotations(each))
    return next(declaring, options).__name__


def key_gaps():
    for options in ALL_OPTIONS.values():
        if not docstring_of(options):
            yield f"{options.__name__}: no docstring"
        for key in keys_of(options):
            if not key.field.description:
                yield f"{declarer(options, key)}.{key.name}: no description"
            if not key.examples:
                yield f"{declarer(options, key)}.{key.name}: no examples"
    for name, grader in graders.TYPES.items():
        if not doc_of(grader).example:
            yield f"{grader.__name__} ({name}): no `Example:`"


def test_each_key_and_grader_has_its_text_and_an_example():
    assert_none(key_gaps())


def test_each_example_of_a_key_is_accepted_as_the_page_shows_it():
    problems = []
    for options in ALL_OPTIONS.values():
        keys = [key for key in keys_of(options) if key.examples]
        required = {key.name: key.examples[0] for key in keys if key.field.is_required()}
        if options is graders.TYPES["length"]:
            required["max"] = 1000  # it needs one of its two bounds
        for key in keys:
            for value in key.examples:
                line = f"{key.name}: {as_yaml(value)}"
                try:
                    assert yaml.safe_load(line) == {key.name: value}, "it is not plain data"
                    options.parse(required | parse_yaml(line, Place()), Place())
                except (wb.InputError, AssertionError) as error:
                    problems.append(f"{options.__name__}, {line}: {error}")
    assert_none(problems)


def graders_in(example):
    """Read an example that is one grader, a list of graders, or a grader on each line."""
    lines = example.splitlines()
    if all(line.startswith("{") for line in lines):
        return [parse_yaml(line, Place()) for line in lines]
    parsed = parse_yaml(example, Place())
    return parsed if isinstance(parsed, list) else [parsed]


def test_each_example_of_a_grader_is_accepted():
    problems = []
    for name, grader in graders.TYPES.items():
        try:
            for keys in graders_in(doc_of(grader).example):
                assert grader.parse(keys, Place()).type == name, "it shows another type"
        except (wb.InputError, AssertionError) as error:
            problems.append(f"{name}: {error}")
    assert_none(problems)


def test_the_schema_has_each_keys_description_for_editors():
    described = set()

    def collect(node):
        if isinstance(node, dict):
            for name, schema in node.get("properties", {}).items():
                if isinstance(schema, dict):
                    described.add((name, str(schema.get("description"))))
            node = list(node.values())
        if isinstance(node, list):
            for child in node:
                collect(child)

    collect(suite_schema())
    # The schema leaves `params` and `tools` free, and no suite holds call options.
    absent = ("Params of the embedded model", "MCP server", "Call options")
    assert_none(
        f"{declarer(options, key)}.{key.name}"
        for title, options in ALL_OPTIONS.items()
        for key in keys_of(options)
        if title not in absent and (key.name, key.field.description) not in described
    )


# Python


def test_the_python_page_has_every_public_name():
    listed = [entry.thing for entry in ENTRIES]
    assert_none(
        f"{module.__name__}.{name}: add it to scripts/reference/python_names.py"
        for module in (wb, plugin, runtime)
        for name in module.__all__
        if getattr(module, name) not in listed
    )
    assert set(CallOptions.__annotations__) == set(Settings.model_fields)


def attributes_of(entry):
    """Give the public attributes that a class declares, or that its methods set."""
    if entry.name in PARTLY_PUBLIC:
        return PARTLY_PUBLIC[entry.name].split()
    names = []
    for owner in entry.own_classes():
        names += [*inspect.get_annotations(owner), *vars(owner)]
        names += re.findall(r"\bself\.(\w+)(?:: [^=\n]+)? = ", inspect.getsource(owner))
    return [name for name in names if entry.is_public(name)]


def layout_gaps(name, thing):
    """Find the text that the page would lose, because it follows a section and is not in one."""
    titles = [f"{section.title}:" for section in docstrings.SECTIONS]
    lines = docstring_of(thing).splitlines()
    before_sections = len(list(takewhile(lambda line: line not in titles, lines)))
    if any(line[:1].strip() and line not in titles for line in lines[before_sections:]):
        yield f"{name}: text after a section must be indented, or come before the sections"
    if ">>>" in docstring_of(thing):
        yield f"{name}: write its example under `Example:`, without >>>"


def names_in(section):
    return {name.strip("* ") for names in section for name in names.split(",")}


def argument_gaps(name, function, doc):
    parameters = {parameter.name for parameter in python.parameters_of(function)}
    for lacking in sorted(parameters - names_in([*doc.args, *doc.attributes])):
        yield f"{name}({lacking}): not under `Args:`"
    takes_any = any(each.kind is each.VAR_KEYWORD for each in python.parameters_of(function))
    if not takes_any:
        for stale in sorted(names_in(doc.args) - parameters):
            yield f"{name}({stale}): under `Args:`, but there is no such parameter"


def entry_gaps(entry):
    yield from layout_gaps(entry.name, entry.thing)
    if not entry.doc.text:
        yield f"{entry.name}: no docstring"
    if not entry.doc.example:
        yield f"{entry.name}: no `Example:`"
    if entry.is_called and entry.thing is not wb.Suite:  # whose arguments are a suite's keys
        yield from argument_gaps(entry.name, entry.thing, entry.doc)
    if not entry.is_class:
        if not entry.doc.returns:
            yield f"{entry.name}: no `Returns:`"
        return
    described = names_in([*entry.doc.attributes, *entry.doc.args, *entry.members])
    for base in ENTRIES:
        if base.is_class and issubclass(entry.thing, base.thing):
            described |= names_in([*base.doc.attributes, *base.members])
    for name in attributes_of(entry):
        if name not in described:
            yield f"{entry.name}.{name}: not under `Attributes:`"
    for name, member in entry.members.items():
        title = f"{entry.name}.{name}"
        yield from layout_gaps(title, member)
        if not doc_of(member).text and name not in entry.doc.attributes:
            yield f"{title}: no docstring"
        if not is_property(member):
            yield from argument_gaps(title, member, doc_of(member))


def test_each_name_parameter_and_attribute_has_its_text():
    problems = []
    for entry in ENTRIES:
        try:
            problems += entry_gaps(entry)
        except ParseError as error:
            problems.append(f"{entry.name}: {error}")
    assert_none(problems)


def python_examples():
    for entry in ENTRIES:
        named = {f"{entry.name}.{name}": member for name, member in entry.members.items()}
        for name, thing in ({entry.name: entry.thing} | named).items():
            if example := doc_of(thing).example:
                yield pytest.param(example, id=name)


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("example", list(python_examples()))
def test_the_python_example_runs(example):
    code = compile(example, "<example>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    names = {"wb": wb, "__name__": "example"}
    if coroutine := eval(code, names):
        with ThreadPoolExecutor() as threads:  # a browser's test may have a loop on this thread
            threads.submit(asyncio.run, coroutine).result()
    for name, test in names.items():
        if name.startswith("test_"):
            test()
