"""Resolve an everyday name to the model that it means today."""

from __future__ import annotations

from typing import TYPE_CHECKING

from common.jsonl import today

if TYPE_CHECKING:
    from delegate.config import Routes


def model_meant(model_id: str, word: str, routes: Routes) -> str:
    """Return the model that `word` picks, or its successor once it has retired. A version always means itself."""
    models = routes["models"]
    is_version = any(letter.isdigit() for letter in word) or model_id in models[model_id]["names"]
    line = [model_id]
    while not is_version and (model := models.get(line[-1])) and (model["retires"] or "9999") <= today():
        if model["successor"] in ("", *line):
            break
        line.append(model["successor"])
    return line[-1]
