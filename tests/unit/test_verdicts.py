"""What the guard decides about a spawn whose policy is sonnet/low."""

from dataclasses import dataclass

import pytest

from resolver.resolution import Resolution
from resolver.verdicts import Call, decide, evades_ceiling, judge, respond

BOTH = {"model": "sonnet", "effort": "low"}


@dataclass
class Known:
    unaided: str = "fable"
    forbidden: tuple = ()
    has_a_way: bool = True
    is_third: bool = False
    remaps: tuple = ()

    def runs_on(self, alias):
        return dict(self.remaps).get(alias, alias)

    def model_without_us(self):
        return self.unaided

    def forbids(self, _setting, value):
        return value in self.forbidden

    def can_correct(self):
        return self.has_a_way

    def is_third_mismatch(self):
        return self.is_third


def decided(switches, call, known, resolution=None):
    policy = {name: name in switches.split() for name in ("inject", "block", "advise")}
    policy["enforced_ceiling"] = "opus" if "ceiling" in switches else ""
    resolution = resolution or Resolution("sonnet", "low", "default")
    response = respond(call, resolution, policy, known)
    changes = (
        {} if response == "blocked" else decide(call, resolution, policy, known, is_overruled=response == "overruled")
    )
    return changes or response


@pytest.mark.parametrize(
    ("declared", "resolved", "verdict"),
    [
        ("sonnet", "sonnet", "ok"),
        ("claude-sonnet-5-6[1m]", "sonnet", "ok"),
        ("", "sonnet", "missing"),
        (" Inherit ", "sonnet", "missing"),
        ("opus", "sonnet", "mismatch"),
        ("house-model", "sonnet", "mismatch"),
        ("opus", "inherit", "unmapped"),
        ("", "inherit", "unmapped"),
    ],
)
def test_the_verdict(declared, resolved, verdict):
    assert judge(declared, resolved) == verdict


@pytest.mark.parametrize(
    ("switches", "call", "known", "outcome"),
    [
        ("", Call("a"), Known(), "none"),
        ("advise block", Call("a"), Known(), "advised"),
        ("inject", Call("a"), Known(), BOTH),
        ("inject", Call("a", effort="max"), Known(), {"model": "sonnet"}),
        ("inject", Call("a", "sonnet"), Known(), {"effort": "low"}),
        ("inject ceiling", Call("a", "sonnet", "low"), Known(unaided="sonnet"), "none"),
        ("inject ceiling", Call("a", "sonnet", "low"), Known(unaided="fable"), {"model": "opus"}),
        ("inject advise", Call("a", "opus"), Known(), "advised"),
        ("inject advise", Call("a"), Known(has_a_way=False), "advised"),
        ("inject", Call("a"), Known(forbidden=("low",)), {"model": "sonnet"}),
        ("inject advise", Call("a"), Known(forbidden=("sonnet",)), "none"),
        ("inject ceiling", Call("a"), Known(forbidden=("sonnet",)), {"model": "opus"}),
        ("inject ceiling", Call("a"), Known(forbidden=("sonnet", "opus")), "none"),
        ("inject ceiling", Call("a", "fable"), Known(), {"model": "opus"}),
        ("ceiling", Call("a"), Known(), {"model": "opus"}),
        ("ceiling", Call("a"), Known(unaided=""), "none"),
        ("inject ceiling", Call("fork"), Known(), "none"),
        ("block", Call("a", "opus"), Known(), "blocked"),
        ("block", Call("a", "opus", blockable=False), Known(), "none"),
        ("block", Call("a", "opus"), Known(forbidden=("sonnet",)), "none"),
        ("block", Call("a", "opus"), Known(is_third=True), "blocked"),
        ("block inject", Call("a", "opus"), Known(), "blocked"),
        ("block inject", Call("a", "opus"), Known(is_third=True), BOTH),
        ("block inject", Call("a", "opus"), Known(is_third=True, has_a_way=False), "blocked"),
    ],
)
def test_the_action(switches, call, known, outcome):
    assert decided(switches, call, known) == outcome


def test_an_invalid_config_leaves_only_the_ceiling():
    invalid = Resolution(error={"place": "llm.yaml:1", "message": "is not valid YAML"})

    assert decided("inject block advise", Call("a", "fable"), Known(), invalid) == "none"
    assert decided("inject block advise ceiling", Call("a", "fable"), Known(), invalid) == {"model": "opus"}


@pytest.mark.parametrize(
    ("remapped", "unaided", "model", "is_refused"),
    [
        (["opus"], "fable", "sonnet", False),
        (["opus", "sonnet"], "fable", "haiku", False),
        (["opus", "sonnet"], "sonnet", "haiku", False),
        (["opus", "sonnet", "haiku"], "fable", None, True),
        (["opus", "sonnet", "haiku"], "haiku", None, True),
    ],
)
@pytest.mark.parametrize("resolution", [Resolution(), Resolution("opus")], ids=["unmapped", "mapped"])
def test_an_alias_that_is_remapped_above_the_ceiling_is_never_given(resolution, remapped, unaided, model, is_refused):
    known = Known(unaided, remaps=[(alias, "fable") for alias in remapped])
    policy = {"inject": True, "enforced_ceiling": "opus"}

    assert decide(Call("Plan"), resolution, policy, known).get("model") == model
    assert evades_ceiling(Call("Plan"), policy, known) == is_refused
    assert not evades_ceiling(Call("fork"), policy, known)
