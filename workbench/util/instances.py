"""Instances of users' Pydantic classes as JSON data, in the form that their schema asks for."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

from pydantic import AliasChoices, BaseModel, RootModel

from workbench.util.values import as_typed, to_json


class InstanceData:
    """JSON data that remembers the instance it came from. A pickled copy is plain data."""

    instance: BaseModel


class _InstanceDict(InstanceData, dict[str, Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _InstanceList(InstanceData, list[Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def as_typed_data(value: object) -> Any:
    """Do what `as_typed` does, and turn each Pydantic instance and enum member into its data.

    Raises ValueError if an instance has no JSON form.
    """
    if type(value) is str:  # as most are
        return value
    if _holds_instance(value):
        return _with_instances_dumped(value)
    return as_typed(value)


def _holds_instance(value: object) -> bool:
    if type(value) is str:
        return False
    if isinstance(value, Mapping):
        return any(map(_holds_instance, value.values()))
    if isinstance(value, list | tuple):
        return any(map(_holds_instance, value))
    return isinstance(value, BaseModel | Enum)


def _with_instances_dumped(value: object) -> Any:
    if isinstance(value, InstanceData):
        return value
    if isinstance(value, BaseModel):
        # A round trip leaves out computed fields, which no model is asked for.
        return _as_asked(value, value.model_dump(mode="json", by_alias=True, round_trip=True))
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return {str(key): _with_instances_dumped(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_instances_dumped(item) for item in value]
    return value


def _as_asked(value: object, dumped: Any) -> Any:
    """Give a value's dump with the keys that its class reads, and with each set in one order."""
    if isinstance(value, RootModel):
        return _marked(_as_asked(value.root, dumped), value)
    if isinstance(value, BaseModel) and isinstance(dumped, dict):
        return _marked(_fields_as_asked(value, dumped), value)
    if isinstance(value, dict) and isinstance(dumped, dict) and len(value) == len(dumped):
        return dict(zip(dumped, map(_as_asked, value.values(), dumped.values()), strict=True))
    if isinstance(value, list | tuple) and isinstance(dumped, list) and len(value) == len(dumped):
        return list(map(_as_asked, value, dumped))
    if isinstance(value, set | frozenset) and isinstance(dumped, list):
        return sorted(dumped, key=to_json)
    return dumped


def _fields_as_asked(instance: BaseModel, dumped: dict[str, Any]) -> dict[str, Any]:
    fields = type(instance).model_fields
    names = {field.serialization_alias or name: name for name, field in fields.items()}
    data = {}
    for key, item in dumped.items():
        if name := names.get(key):
            data[keys_of_field(instance, name)[0]] = _as_asked(getattr(instance, name), item)
        else:
            data[key] = item
    return data


def _marked(data: object, instance: BaseModel) -> object:
    marked: InstanceData
    if isinstance(data, dict):
        marked = _InstanceDict(data)
    elif isinstance(data, list):
        marked = _InstanceList(data)
    else:
        return data
    marked.instance = instance
    return marked


def keys_of_field(instance: BaseModel, name: str) -> list[str]:
    """List the JSON keys that a class reads a field from. Its schema names the first."""
    config = instance.model_config
    alias = type(instance).model_fields[name].validation_alias
    choices = alias.choices if isinstance(alias, AliasChoices) else [alias]
    keys = [choice for choice in choices if isinstance(choice, str)]
    if not keys or config.get("validate_by_alias") is False:
        return [name]
    if config.get("validate_by_name") or config.get("populate_by_name"):
        keys.append(name)
    return keys
