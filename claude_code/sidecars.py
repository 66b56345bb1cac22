"""Read the metadata file beside an agent's transcript. Older clients write none. Hooks can afford to import this."""

from __future__ import annotations

from typing import Any

from claude_code.conversations import Origin
from claude_code.names import DEFAULT_AGENT, MAX_NAME_LENGTH
from claude_code.transcript_paths import sidecar_path
from common.files import read_object

Sidecar = dict[str, Any]


def read_sidecar(transcript_path: str) -> Sidecar:
    return read_object(sidecar_path(transcript_path))


def read_origin(transcript_path: str) -> Origin:
    return origin_in(read_sidecar(transcript_path))


def origin_in(sidecar: Sidecar) -> Origin:
    is_teammate = "teamName" in sidecar
    types = (as_name(sidecar.get(key)) for key in ("spawnedAgentType", "customAgentType", "agentType"))
    agent = next(filter(None, types), "")
    if is_teammate and agent == sidecar.get("name") and "spawnedAgentType" not in sidecar:  # only its nickname
        agent = as_name(sidecar.get("customAgentType")) or DEFAULT_AGENT
    return Origin(
        agent=agent,
        tool_use_id=as_name(sidecar.get("toolUseId")),
        named_model=named_model(sidecar),
        # A client that writes `requestShape` also names the call, if there was one, except for a teammate.
        has_no_call="requestShape" in sidecar and "toolUseId" not in sidecar and not is_teammate,
        is_fork=bool(sidecar.get("isFork")),
    )


def named_model(sidecar: Sidecar) -> str:
    """Return the model that a call, script or skill chose, or "" if none did."""
    return "" if sidecar.get("modelNotNamed") else as_name(sidecar.get("model"))


def as_name(value: object) -> str:
    """Return a value as a short name that can be stored. JSON allows half a surrogate pair, but UTF-8 does not."""
    return value.strip()[:MAX_NAME_LENGTH].encode(errors="replace").decode() if isinstance(value, str) else ""
