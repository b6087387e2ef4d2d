"""Results and profiles as JSON, for the call log and the journal."""

from collections.abc import Mapping
from dataclasses import fields

from yizhan.core.events import Attachment
from yizhan.core.json import Json
from yizhan.core.profile import Profile
from yizhan.core.sources import Entry
from yizhan.tools.tool import Result


def result_record(result: Result) -> Json:
    return vars(result) | {
        "entries": [entry.id for entry in result.entries],
        "audience": None if result.audience is None else sorted(result.audience),
        "files": [vars(file) for file in result.files],
        "pass_to": result.pass_to and profile_record(result.pass_to),
    }


def result_from(record: Json, found: Mapping[int, Entry]) -> Result:
    """Entries that are not in `found` are left out."""
    decoded: Json = {
        "entries": tuple(found[entry] for entry in record["entries"] if entry in found),
        "audience": None if record["audience"] is None else frozenset(record["audience"]),
        "files": tuple(Attachment(**file) for file in record["files"]),
        "pass_to": record["pass_to"] and profile_from(record["pass_to"]),
    }
    known = {field.name: record[field.name] for field in fields(Result) if field.name in record}
    return Result(**known | decoded)


def profile_record(profile: Profile) -> Json:
    return vars(profile) | {"tools": None if profile.tools is None else sorted(profile.tools)}


def profile_from(record: Json) -> Profile:
    decoded: Json = {"tools": None if record["tools"] is None else frozenset(record["tools"])}
    return Profile(**record | decoded)
