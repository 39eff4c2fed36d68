"""Widens the strict JSON Schema to the forms that people may type.

pydantic describes a scenario as it is once it has been read. An editor sees it before that, with
units, any letter case and short forms, and with YAML's own guesses at what is a number. Each
function here mirrors a rule in `params` or `scalars`. The patterns keep to what both Python and
JavaScript understand, which rules out a flag for letter case.
"""

import re
from collections.abc import Iterable
from typing import Any

from wplnc_sim.tools.params import NOTHING
from wplnc_sim.tools.scalars import TRUTH, UNSIGNED, spelling, units_of

Schema = dict[str, Any]

_SEPARATORS = r"[\s_-]*"
_SIGN = "[-+\N{MINUS SIGN}]"
_TERM = rf"(?:{UNSIGNED}\s*[ijIJ]?|[ijIJ])"
_COMPLEX = rf"^\s*\(?{_SIGN}?\s*{_TERM}(?:\s*{_SIGN}\s*(?:{UNSIGNED})?\s*[ijIJ])?\)?\s*$"
# A schema cannot see anchors, so it knows the keys that hold them by their usual names.
_ANCHOR_HOLDER = r"^(?:x-|[._]|(?:[Dd]efaults?|[Cc]ommon|[Ss]hared|[Aa]nchors?|[Tt]emplates?)$)"


def as_typed(strict: Schema) -> Schema:
    schema = _widened(strict, "#", "")
    schema["patternProperties"][_ANCHOR_HOLDER] = {}
    schema["$defs"] = {
        name: _widened(part, f"#/$defs/{name}", "") for name, part in strict["$defs"].items()
    }
    return schema


def _widened(schema: Schema, pointer: str, key: str) -> Schema:
    """`pointer` is where it stands in the whole schema, and `key` is the key that it is for."""
    if "anyOf" in schema:
        options = [
            _widened(option, f"{pointer}/anyOf/{index}", key)
            for index, option in enumerate(schema["anyOf"])
        ]
        return schema | {"anyOf": options}
    if "enum" in schema or "const" in schema:
        return _choice(schema)
    match schema.get("type"):
        case "object" if "properties" in schema:
            return _known_keys(schema, pointer)
        case "object":
            return _named_entries(schema, pointer, key)
        case "array":
            return _list(schema, pointer, key)
        case "integer" | "number" as kind:
            return schema | {"type": [kind, "string"], "pattern": _number_pattern(key)}
        case "boolean":
            return schema | {"type": ["boolean", "string"], "pattern": _any_of(TRUTH)}
        case "null":
            return schema | _nothing()
        case "string" if schema.get("format") == "complex":
            return {"type": ["number", "string"], "pattern": _COMPLEX}
        case "string":
            # YAML takes names such as 1, NO and null for other things.
            return schema | {"type": ["string", "number", "boolean", "null"]}
    return schema


def _choice(schema: Schema) -> Schema:
    choices = schema.get("enum") or [schema["const"]]
    spellings = "|".join(_spelt(str(each)) for each in schema.get("x-spellings", choices))
    typed = {"type": "string", "pattern": f"^(?:{spellings})$"}
    notes = {name: schema[name] for name in ("title", "description", "default") if name in schema}
    return notes | {"anyOf": [{"enum": choices}, typed]}


def _known_keys(schema: Schema, pointer: str) -> Schema:
    widened = dict(schema)
    widened["properties"] = {
        key: _widened(part, f"{pointer}/properties/{key}", key)
        for key, part in schema["properties"].items()
    }
    widened["patternProperties"] = {
        f"^(?!{key}$){_spelt(key)}$": {"$ref": f"{pointer}/properties/{key}"}
        for key in schema["properties"]
    }
    if required := widened.pop("required", None):
        widened["allOf"] = [_has_key(key) for key in required]
    else:
        # With no value at all, every key takes its default.
        widened |= {"type": ["object", "null", "string"], "maxLength": 0}
    return widened


def _has_key(key: str) -> Schema:
    lacks_it = {"propertyNames": {"not": {"pattern": f"^{_spelt(key)}$"}}}
    return {"if": lacks_it, "then": {"required": [key]}}


def _named_entries(schema: Schema, pointer: str, key: str) -> Schema:
    widened = schema | _nothing("object")
    if isinstance(entry := schema.get("additionalProperties"), dict):
        widened["additionalProperties"] = _widened(entry, f"{pointer}/additionalProperties", key)
    return widened


def _list(schema: Schema, pointer: str, key: str) -> Schema:
    widened = dict(schema)
    if "prefixItems" in schema:
        widened["prefixItems"] = [
            _widened(item, f"{pointer}/prefixItems/{index}", key)
            for index, item in enumerate(schema["prefixItems"])
        ]
    if isinstance(item := schema.get("items"), dict):
        widened["items"] = _widened(item, f"{pointer}/items", key)
        if "x-kind" in item:
            # One registered type, or none, may stand for a list of them.
            del widened["type"]
            widened["anyOf"] = [_nothing("array"), {"$ref": f"{pointer}/items"}]
    return widened


def _nothing(*other_types: str) -> Schema:
    return {"type": [*other_types, "null", "string"], "pattern": _any_of(NOTHING)}


def _number_pattern(key: str) -> str:
    units = "|".join(_any_case(unit) for unit in units_of(key))
    return rf"^\s*{_SIGN}?{UNSIGNED}\s*(?:{units})?\s*$"


def _any_of(words: Iterable[str]) -> str:
    return f"^(?:{'|'.join(map(_any_case, words))})$"


def _any_case(word: str) -> str:
    return "".join(map(_either_case, word))


def _either_case(character: str) -> str:
    if character.isalpha():
        return f"[{character.lower()}{character.upper()}]"
    # Not re.escape: JavaScript refuses an escape that is not needed.
    return re.sub(r"[$()*+.?[\\\]^{|}]", r"\\\g<0>", character)


def _spelt(name: str) -> str:
    """Matches whatever has the same `spelling`."""
    letters = [_either_case(character) + _SEPARATORS for character in spelling(name)]
    if (start := spelling(name).find("behaviour")) >= 0:
        place = start + len("behavio")
        letters[place] = f"(?:{letters[place]})?"
    return _SEPARATORS + "".join(letters)
