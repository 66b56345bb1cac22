"""What happens in a working day. Each takes a `WorkingDay` and leaves its session idle, so any can follow any other."""

import json
import os
import re
import signal

from tests.support.client import spawn, tool, workflow_script
from tests.support.working_day import HELD_AT, SKILL


def escape(day):
    """An interactive session runs Agent calls in the background, where Esc leaves them. A forked skill it stops."""
    agent = day.new_agent(held_at=HELD_AT)
    day.say(tool("Skill", skill=SKILL, args=f"[[{agent.name}]]"))
    day.terminal.wait_until(agent.is_held.is_set)
    day.terminal.press("Escape")
    day.see_it_stopped(agent)


def stop_all_agents(day):
    agent = day.start_an_agent()
    day.terminal.press("C-x", "C-k")
    day.terminal.wait_for("ctrl+x ctrl+k again")
    day.terminal.press("C-x", "C-k")
    day.see_it_stopped(agent)


def task_stop(day):
    agent = day.start_an_agent()

    def stop_it(request):
        return tool("TaskStop", task_id=re.findall(r"agentId: (\w+)", json.dumps(request["messages"]))[-1])

    day.have_claude(stop_it)
    day.see_it_stopped(agent)


def stalled_workflow(day):
    """The client gives up on the held request, and starts the agent again. Both attempts share one budget."""
    agent = day.new_agent(held_at=HELD_AT)
    day.have_claude(
        workflow_script(f"return await agent('[[{agent.name}]]', {{agentType: 'Explore', stallMs: 10000}})")
    )
    day.terminal.wait_until(lambda: agent.replies >= HELD_AT)
    agent.abandon()
    day.see_it_wound_down(agent)


def clear(day):
    agent = day.start_an_agent()
    day.terminal.enter("/clear")
    day.terminal.wait_until(lambda: "is over" not in day.terminal.screen())
    day.see_it_wound_down(agent)


def compact(day):
    agent = day.start_an_agent()
    day.command("/compact", "projects/*/*.jsonl", b"compact_boundary")
    day.see_it_wound_down(agent)


def restart(day):
    if day.is_in_a_worktree:
        worktree(day)
    day.have_claude()
    day.terminal.quit()
    day.close()
    day.open("--continue")


def reload(day):
    agent = day.start_an_agent()
    day.reload_the_mod()
    day.see_it_wound_down(agent)


def killed_server(day):
    _signal_the_server(day, signal.SIGKILL)


def paused_server(day):
    _signal_the_server(day, signal.SIGSTOP)


def _signal_the_server(day, number):
    agent = day.start_an_agent()
    day.wait_until_the_counts_agree()
    (server,) = day.terminal.children("--serve")
    os.kill(server, number)
    day.see_it_wound_down(agent)
    assert server not in day.terminal.children("--serve")


def worktree(day):
    """Enters one, which moves the transcripts, or leaves it. In fast mode one request reaches the limit."""
    day.have_claude(
        tool("ExitWorktree", action="keep") if day.is_in_a_worktree else tool("EnterWorktree", name=day.name("tree"))
    )
    day.is_in_a_worktree = not day.is_in_a_worktree
    assert any(day.box.claude_folder.glob("projects/*worktrees*/*.jsonl")) == day.is_in_a_worktree
    agent = day.new_agent()
    day.session.usage["speed"] = "fast"
    day.have_claude(spawn("Plan", agent.name))
    day.see_it_wound_down(agent, requests=2, served=("opus", "medium"))
    day.session.usage.clear()


def broken_config(day):
    """A typo in the indentation in the file that has the limit. It stays there."""
    agent = day.start_an_agent()
    is_news = not day.has_a_broken_config
    day.box.write(day.box.user_config, f"{day.box.user_config.read_text()} slip: 1\n")
    day.has_a_broken_config = True
    day.see_it_wound_down(agent)
    if is_news:
        day.terminal.wait_for("model-guard check")


STOPS = [escape, stop_all_agents, task_stop, stalled_workflow]
CHANGES = [clear, compact, restart, reload, worktree, broken_config]
OF_A_HELD_SERVER = [killed_server, paused_server]
