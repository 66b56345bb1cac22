"""Our reading of agent files and settings, held against what the real client does with the same files."""

import json

from tests.support.client import spawn
from tests.support.managed import managed_machine

OUR_READING = """
import json
from claude_code.agents import Agents
from claude_code.project import current_project
agents = Agents(current_project())
print(json.dumps({agent.name: agents.unaided_model(agent.name, "fable") for agent in agents.all() if agent.path}))
"""
BUILT_IN = {"claude", "Explore", "general-purpose", "Plan", "statusline-setup"}
MANIFESTS = {
    "plain": {},
    "entry": {"name": "renamed"},
    "listed": {"name": "listed", "agents": ["./more/extra.md"]},
    "loose": {},
    "off": {},
}


def write_marketplace(box, top):
    for name, manifest in MANIFESTS.items():
        box.define_agent("usual", top / name / "agents", model="haiku")
        box.define_agent("extra", top / name / "more", model="sonnet")
        if manifest:
            box.write(top / name / ".claude-plugin/plugin.json", manifest)
    box.write(top / "plain/agents/deep/bare.md", "No frontmatter.")
    listed_here = {"loose": {"strict": False, "agents": ["./more/extra.md"]}}
    entries = [{"name": name, "source": f"./{name}", **listed_here.get(name, {})} for name in MANIFESTS]
    box.write(top / ".claude-plugin/marketplace.json", {"name": "m", "owner": {"name": "o"}, "plugins": entries})


def test_we_find_the_agents_that_the_client_finds_with_the_models_that_it_gives_them(box, claude):
    managed, claude.prefix = managed_machine(box)
    write_marketplace(box, box.top / "market")
    marketplaces = {"m": {"source": {"source": "directory", "path": str(box.top / "market")}}}
    plugins = {f"{name}@m": name != "off" for name in MANIFESTS}
    box.write(
        managed / "managed-settings.d/a.json", {"extraKnownMarketplaces": marketplaces, "enabledPlugins": plugins}
    )
    box.define_agent("shared", managed / ".claude/agents", model="haiku")
    box.define_agent("shared", model="opus")
    box.define_agent("best", model="best")
    box.define_agent("next-line", model="\n  haiku")
    box.define_agent("not-yaml", color="Use it: now [", model="haiku")
    box.define_agent("tidy", description='"Tidy up": such requests go here', model='"haiku" # cheap')
    box.define_agent("unclosed", description='"Tidy up: all of it', model="haiku")
    box.define_agent("tabs", tools="\n\t- Read", model="haiku")
    box.define_agent("beyond-repair", description='"Tidy" up', model="haiku")
    box.define_agent("folded", description=">\n  text", color="a: b", model="haiku")
    box.write(".claude/agents/a.md", b"---\nname: inner-returns\rdescription: d\rmodel: haiku\n---\n")
    box.write(".claude/agents/b.md", b"---\rname: only-returns\rdescription: d\rmodel: haiku\r---\r")
    box.write(".claude/agents/c.md", "---\nname: undescribed\n---\n")
    box.define_agent("elsewhere", box.top / "other/.claude/agents")
    box.write(".claude/settings.json", {"permissions": {"additionalDirectories": [str(box.top / "other")]}})
    box.commit()

    ours = box.run(*claude.prefix, "python", "-c", OUR_READING).json
    markers = {name: name.replace(":", ".") for name in ours}
    session = claude.run([spawn(name, marker) for name, marker in markers.items()], model="fable")

    start = next(line for line in session.output if line.get("subtype") == "init")
    assert set(start["agents"]) - BUILT_IN == set(ours)
    assert {name: session.served(marker)[0] for name, marker in markers.items()} == ours
    assert len(ours) == 14, json.dumps(ours)
