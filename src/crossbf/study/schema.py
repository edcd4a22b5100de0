"""Check values against the config schema, with its defaults filled in and errors in plain words."""

import copy
import re
from functools import cache
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from crossbf.bundle import ROOT
from crossbf.errors import InputError, suggestion

Schema = dict[str, Any]

_TYPE_WORDS = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a set of keys",
    "string": "text",
}
_LIMIT_WORDS = {
    "minimum": "at least {:,}",
    "maximum": "at most {:,}",
    "exclusiveMinimum": "greater than {}",
    "exclusiveMaximum": "less than {}",
    "minItems": "a list of at least {}",
    "maxItems": "a list of at most {:,}",
    "minProperties": "a set of at least {} keys",
    "minLength": "some text",
    "uniqueItems": "a list without repeats",
}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?inf")


@cache
def config_schema() -> Schema:
    return yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_bytes())


def checked(value: Any, schema: Schema, where: str) -> Any:
    """A completed copy of `value`. `where` names it in messages."""
    completed = _complete(value, schema)
    # A misspelt key often causes the other errors, so it comes first.
    errors = Draft202012Validator(schema).iter_errors(completed)
    error = min(errors, key=lambda e: e.validator != "additionalProperties", default=None)
    if error is not None:
        raise InputError(_explain(error, where))
    return completed


def _complete(value: Any, schema: Schema) -> Any:
    """Fill in defaults, and read a value as the type that its place asks for."""
    types = _types(schema)
    if isinstance(value, dict):
        known, other = schema.get("properties", {}), schema.get("additionalProperties") or {}
        given = _defaults(schema) | {str(key): item for key, item in value.items()}
        done = {key: _complete(item, known.get(key, other)) for key, item in given.items()}
        if "if" in schema:
            holds = Draft202012Validator(schema["if"]).is_valid(done)
            done = _defaults(schema["then" if holds else "else"]) | done
        return done
    if isinstance(value, list | tuple):
        return [_complete(item, schema.get("items", {})) for item in value]
    if value is None:
        return value
    if "array" in types and not types & {"integer", "number"}:
        return _complete([value], schema)
    # YAML's 1e-10, nested --config values and command-line flags all arrive as text.
    if isinstance(value, str) and types & {"integer", "number"} and _NUMBER.fullmatch(value):
        value = float(value)
    if isinstance(value, str) and "boolean" in types:
        return {"true": True, "false": False}.get(value.lower(), value)
    if isinstance(value, float) and "integer" in types and value.is_integer():
        return int(value)
    if type(value) in (int, float) and types == {"string"}:
        return str(value)
    return value


def _types(schema: Schema) -> set[str]:
    named = schema.get("type", [])
    return {named} if isinstance(named, str) else set(named)


def _defaults(schema: Schema) -> dict[str, Any]:
    properties = schema.get("properties", {})
    return {
        key: copy.deepcopy(sub["default"]) for key, sub in properties.items() if "default" in sub
    }


def _explain(error: ValidationError, where: str) -> str:
    schema: Any = error.schema
    value: Any = error.instance
    limit: Any = error.validator_value
    keys = ".".join(key for key in error.absolute_path if isinstance(key, str))
    place = f"{keys} in {where}" if keys else where
    if error.validator == "additionalProperties":
        unknown = next(key for key in value if key not in schema["properties"])
        return f"Unknown key {unknown!r} in {place}. {suggestion(unknown, schema['properties'])}"
    if error.validator == "required":
        return (
            f"The key {next(key for key in limit if key not in value)!r} is missing from {place}."
        )
    if error.validator == "enum":
        return f"The value of {place} cannot be {value!r}. {suggestion(value, limit)}"
    if error.validator == "type":
        wanted = " or ".join(_TYPE_WORDS[name] for name in sorted(_types(schema)))
        if isinstance(value, bool) and "string" in _types(schema):
            wanted += " (put words such as yes, no, on and off in quotes)"
    else:
        wanted = _LIMIT_WORDS[str(error.validator)].format(limit)
    shown = "nothing" if value is None else repr(value)[:60]
    return f"The value of {place} must be {wanted}; got {shown}."
