"""The form of the suite's judge."""

from collections.abc import Mapping
from contextlib import suppress

from workbench.core.errors import InputError, Place
from workbench.files.yaml_text import one_line
from workbench.files.yaml_tree import parse_yaml
from workbench.graders import GRADERS
from workbench.graders.base import Grader
from workbench.live import graders
from workbench.live.session import Session
from workbench.live.state import State
from workbench.live.variant_form import judge_from, judge_text, model_text
from workbench.suite.graders import distinct_graders
from workbench.ui.field_problems import in_field
from workbench.util.values import Json, as_text, fold

_FIELDS = ("id", "base_url", "api_key_env")


def judge(session: Session) -> Json:
    state = session.editing
    keys = _keys(graders.typed_judge(state))
    messages = [each.message for each in state.resolved.problems if each.part == "judge"]
    suite = state.suite
    return {
        "name": suite.judge.model.name if suite.judge else "",
        "texts": {name: as_text(keys.get(name)) for name in _FIELDS},
        "problems": {_field_at_fault(keys, state): in_field(text) for text in messages},
        "others": [
            f"{name}: {one_line(keys[name])}" for name in keys if name not in (*_FIELDS, "headers")
        ],
        "models": [
            {"id": as_text(each["id"]), "server": as_text(each.get("base_url"))}
            for each in _suites_models(state)
        ],
        "asking": _asking(state),
        "is_edited": state.draft.judge is not None,
    }


def _asking(state: State) -> list[str]:
    """Name the graders that ask the suite's judge, or will once they are valid and it is set."""
    suite = state.suite
    labels = [
        grader.label
        for grader in distinct_graders(suite)
        if suite.judge and any(part.judge is suite.judge for part in grader.parts)
    ]
    for key, form in graders.forms(state).items():
        options = form.base | form.typed
        kind = GRADERS[fold(form.base["type"])]
        asks_a_judge = kind.judge is not Grader.judge and "model" in kind.model_fields
        if key not in state.resolved.graders and asks_a_judge and not options.get("model"):
            labels.append(str(options.get("name") or form.base["type"]))
    return list(dict.fromkeys(labels))


def type_field(session: Session, field: str, value: str) -> None:
    """Type in one field. A price belongs to one model and headers to one server, so both follow."""
    state = session.editing
    keys = _keys(graders.typed_judge(state)) | {field: value.strip()}
    keys = {name: each for name, each in keys.items() if each and name not in ("price", "headers")}
    saved = _keys(judge_text(state.saved.judge))
    on_its_server = [
        known
        for known in (saved, *_suites_models(state))
        if known and known.get("base_url") == keys.get("base_url")
    ]
    for known in on_its_server:
        is_same_model = known["id"] == keys.get("id")
        is_same_provider = known["id"].partition(":")[0] == keys.get("id", "").partition(":")[0]
        if "price" in known and is_same_model:
            keys.setdefault("price", known["price"])
        if "headers" in known and is_same_provider:
            keys.setdefault("headers", known["headers"])
    graders.set_judge(session, judge_text(state.saved.judge) if keys == saved else _text(keys))


def choose(session: Session, index: int) -> None:
    """Make one of the suite's models the judge, with its server and its price."""
    graders.set_judge(session, _text(_suites_models(session.editing)[index]))


def remove(session: Session) -> None:
    graders.set_judge(session, "")


def _suites_models(state: State) -> list[Json]:
    models = (variant.model for variant in state.suite.variants.values())
    texts = dict.fromkeys(model_text(model) for model in models if model)
    return [_keys(text) for text in texts]


def _keys(text: str) -> Json:
    if text.lstrip().startswith("{"):
        with suppress(InputError):
            if isinstance(keys := parse_yaml(text, Place()), Mapping):
                return dict(keys)
    return {"id": text} if text else {}


def _text(keys: Json) -> str:
    if keys.keys() <= {"id"} and not keys.get("id", "").startswith("{"):
        return str(keys.get("id", ""))
    return one_line({"id": ""} | keys)


def _field_at_fault(keys: Json, state: State) -> str:
    """Find the first field with which the judge is not valid."""
    for count, name in enumerate(_FIELDS, 1):
        so_far = {field: keys[field] for field in _FIELDS[:count] if field in keys}
        try:
            judge_from(_text(so_far), state.saved)
        except InputError:
            return name
    return "id"


VIEWS = {"judge": judge}
ACTIONS = {"judge.type": type_field, "judge.choose": choose, "judge.remove": remove}
