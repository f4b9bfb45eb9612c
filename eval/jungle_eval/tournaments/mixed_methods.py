"""Checking that the agents under one label are training seeds of the same experiment."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

from jungle_agents.loading.specs import Spec
from jungle_agents.networks.weights_file import Header
from jungle_eval.results import MixedMethod, Results, Standing

# These say where a run was made or how it was watched, and not what it learnt.
_INCIDENTAL = (
    *("seconds", "device", "threads", "keep_snapshots"),
    *("evaluations", "evaluation_games", "final_games", "protocol", "judge", "judged_games"),
)


def mixed_methods(
    results: Results, specs: Mapping[str, Spec], headers: Mapping[str, Header]
) -> tuple[MixedMethod, ...]:
    """Find the methods whose seeds differ or repeat. `specs` and `headers` are by label."""
    found = []
    for method in results.methods:
        agents = [results.agent(label) for label in method.seeds if label in specs]
        facts = {
            one.label: _facts(one, specs[one.label], headers[one.label])
            for one in agents
            if one.label in headers
        }
        differences = {
            name
            for ours, theirs in combinations(facts.values(), 2)
            for name in ours.keys() | theirs.keys()
            if name != "seed" and ours.get(name) != theirs.get(name)
        }
        if (repeats := tuple(_repeats(agents, facts))) or differences:
            found.append(MixedMethod(method.label, tuple(sorted(differences)), repeats))
    return tuple(found)


def _facts(agent: Standing, spec: Spec, header: Header) -> dict[str, Any]:
    """Collect an agent's hyperparameters. A file counts by its hash, as its name may change."""
    training = dict(header.training)
    settings, init = training.pop("settings", None), training.pop("init", None)
    facts: dict[str, Any] = {"kind": header.kind, "players": list(header.players)}
    facts |= {f"{name} done": training.pop(name) for name in ("steps", "games") if name in training}
    facts |= (settings if isinstance(settings, dict) else {}) | training
    facts |= {"layout": header.fingerprint}
    facts |= {"init": init.get("sha256") if isinstance(init, dict) else init}
    if isinstance(network := facts.get("network"), str):  # The option has its file's hash.
        facts["network"] = network.rpartition(":")[2]
    options = spec.options | agent.option_sha256
    facts |= {f"option {name}": value for name, value in options.items()}
    return {name: value for name, value in facts.items() if name not in _INCIDENTAL}


def _repeats(agents: list[Standing], facts: Mapping[str, dict[str, Any]]) -> Iterator[str]:
    """Yield the agents that repeat an earlier one's weights, or its settings and seed."""
    earlier: list[object] = []
    for agent in agents:
        marks: list[object] = [agent.sha256]
        if "seed" in facts.get(agent.label, ()):
            marks.append(facts[agent.label])
        if any(mark in earlier for mark in marks):
            yield agent.label
        earlier += marks
