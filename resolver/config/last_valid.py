"""Read the layers so that a typo loses nothing: the file's last valid version fills in for what is broken."""

from __future__ import annotations

from typing import TYPE_CHECKING

from resolver.config.copies import keep_copy, read_copy
from resolver.config.layer import Layer, WrittenCell

if TYPE_CHECKING:
    from common.cache import Sources


def layers_in_effect(paths: list[str], sources: Sources) -> list[Layer]:
    """Return a layer for each file that exists, and update the copies of the valid ones."""
    for path in paths:
        if path not in sources:
            keep_copy(path, None)
    return [_layer_in_effect(path, content) for path, content in sources.items()]


def _layer_in_effect(path: str, content: bytes | OSError) -> Layer:
    """Return a file's layer. Only a new problem triggers the fallback, or a file with an old one could never change."""
    layer = Layer(path, content)
    copy = read_copy(path)
    if copy is not None and layer.problems:
        earlier = Layer(path, copy)
        known = {problem.message for problem in earlier.problems}
        if new_problems := [problem for problem in layer.problems if problem.message not in known]:
            layer.fallback_cause = new_problems[0]
            _fall_back(layer, earlier)
            return layer
    if isinstance(content, bytes) and not layer.errors:
        keep_copy(path, content)
    return layer


def _fall_back(layer: Layer, earlier: Layer) -> None:
    """Fill in the layer's invalid or missing values from the earlier layer."""
    layer.settings = earlier.settings | {name: each for name, each in layer.settings.items() if not each.error}
    layer.overrides = [*earlier.overrides, *_valid(layer.overrides)]
    layer.columns = {
        profile: [*earlier.columns.get(profile, []), *_valid(layer.columns.get(profile, []))]
        for profile in earlier.columns | layer.columns
    }
    limits = {(limit["key"], limit["agent"]): limit for limit in (*earlier.limits, *layer.limits)}
    layer.limits = list(limits.values())
    layer.trials = [*earlier.trials, *layer.trials]
    layer.saver = earlier.saver | layer.saver
    layer.errors, layer.column_errors = earlier.errors, earlier.column_errors


def _valid(cells: list[WrittenCell]) -> list[WrittenCell]:
    return [cell for cell in cells if not any(setting.error for setting in cell.settings.values())]
