"""The profile as JSON."""

import json
from dataclasses import fields

from daprof.profile import Profile

SCHEMA = 1


def render_json(profile: Profile) -> str:
    """A list that the capture cannot give is left out; a figure that it cannot give is null."""
    parts = {field.name: getattr(profile, field.name) for field in fields(profile)}
    document = {"schema": SCHEMA} | {name: part for name, part in parts.items() if part is not None}
    return json.dumps(document, default=vars)
