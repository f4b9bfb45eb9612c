"""The solver's values, against a sample from another solver and against plain value iteration."""

import json
import random
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from jungle_agents.solver.perfect import PerfectAgent
from jungle_agents.solver.size import count_positions
from jungle_agents.solver.solving import solve
from jungle_env import Game, load_layout
from jungle_env.layout import COLORS, Crate, Row

DATA = Path(__file__).parents[1] / "data"
TINY = load_layout(DATA / "tiny.toml")
RED, FLOWER, HALF = "butterfly:red", "flower:hibiscus", "coconut:half"
BANANA, ELEPHANT, JOKER = "banana", "elephant", "joker"


@cache
def fresh_agent(game):
    return PerfectAgent(game, 0, solve(game, 1, lambda *_: None))


def dice(*shown):
    return tuple((faces * 6)[:6] for faces in shown)


def test_tiny_agrees_with_an_independent_solver():
    game, known = Game(2, TINY), json.loads((DATA / "tiny.json").read_text())
    agent = fresh_agent(game)
    assert count_positions(game) == 164_025
    assert agent.seat_chances(game.new_state())[0] == pytest.approx(known["opening"], abs=1e-4)
    assert len(known["positions"]) == 40
    for position in known["positions"]:
        state = game.new_state()
        for step in position["steps"]:
            state.apply(step)
        chances = {game.action_names[at]: won for at, won in agent.win_chances(state).items()}
        assert chances == pytest.approx(position["chances"], abs=1e-4)


def test_threads_do_not_change_the_solution():
    game = Game(2, replace(TINY, coconuts=("star", "green")))
    assert np.array_equal(solve(game, 1, lambda *_: None), solve(game, 3, lambda *_: None))


class ValueIteration:
    """Knows only `State`. A game that goes on for ever is scored by its stars."""

    def __init__(self, start):
        self.game, self.numbers, self.nodes, self.states = start.game, {}, [], []
        self.next_rounds, self.waiting = {}, []
        self.visit(start)
        while self.waiting:
            number, state = self.waiting.pop()
            self.next_rounds[number] = self.add(state, self.expand(state))
        self.values = np.array([self.by_stars(state) for state in self.states])
        for _ in range(20_000):
            if self.sweep() < 1e-10:
                return
        raise AssertionError("the values did not settle")

    @staticmethod
    def by_stars(state):
        return (1 + np.sign(state.stars[0] - state.stars[1])) / 2

    def add(self, state, node):
        self.nodes.append(node)
        self.states.append(state)
        return len(self.nodes) - 1

    def visit(self, state, last_round=None):
        saved = json.loads(state.to_json())
        key = json.dumps(saved | {"round": None}), state.round != last_round
        if key not in self.numbers:
            if state.is_terminal:
                self.numbers[key] = self.add(state, None)
            elif state.round != last_round:
                self.numbers[key] = self.add(state, None)
                self.waiting.append((self.numbers[key], state))
            else:
                self.numbers[key] = self.add(state, self.expand(state))
        return self.numbers[key]

    def expand(self, state):
        if state.is_chance:
            faces = self.game.layout.dice[state.rolling_die]
            steps = {faces.index(face): count / 6 for face, count in Counter(faces).items()}
        else:
            steps = dict.fromkeys(state.legal_actions())
        children = []
        for step in steps:
            after = state.clone()
            after.apply(step)
            children.append(self.visit(after, state.round))
        return state.current_player, children, list(steps.values())

    @cache  # noqa: B019
    def layers(self):
        """The nodes by their height above the next round, as arrays padded with a first child."""
        heights, layers = [], {}
        for number, node in enumerate(self.nodes):
            heights.append(1 + max(heights[child] for child in node[1]) if node else 0)
            if node:
                mover, children, chances = node
                padding = 8 - len(children)
                chances = [chance or 0 for chance in chances] + [0] * padding
                row = number, children + children[:1] * padding, chances
                layers.setdefault((heights[-1], -1 if mover is None else mover), []).append(row)
        return [
            (mover, *map(np.array, zip(*layers[height, mover], strict=True)))
            for height, mover in sorted(layers)
        ]

    def sweep(self):
        values = self.values
        for mover, numbers, children, chances in self.layers():
            below = values[children]
            values[numbers] = (
                (below * chances).sum(1) if mover < 0 else below.min(1) if mover else below.max(1)
            )
        starts, results = list(self.next_rounds), values[list(self.next_rounds.values())]
        change = np.abs(values[starts] - results).max()
        values[starts] = results
        return change

    def decisions(self):
        for state, node in zip(self.states, self.nodes, strict=True):
            if node and node[0] is not None:
                values = 1 - self.values[node[1]] if node[0] else self.values[node[1]]
                yield state, dict(zip(state.legal_actions(), values, strict=True))


def columns(*colors):
    return [f"fountain:{color}:0" for color in colors]


SMALL = replace(
    TINY,
    rows=(Row("red", ("hibiscus",)),),
    row_prizes=(),
    coconuts=("star",),
    crates=(Crate((2,), "star"),),
)
# A layout, the sheets to start from, and a phase that must come up.
CASES = {
    "unlike jokers and a chain of bonuses": (
        replace(
            SMALL,
            dice=dice((JOKER, BANANA), (JOKER, HALF, HALF), (RED,), (RED,), (RED,)),
            columns=(("star",), ("star",), ("blue",), ("pink",)),
            coconuts=("blue", "star"),
            crates=(Crate((1,), "star"), Crate((4,))),
            finish_round=False,
        ),
        [columns("green", "blue"), [*columns("green", "blue"), "banana:0:0"]],
        "bonus",
    ),
    "rerolls, kinds and tall columns": (
        replace(
            SMALL,
            dice=dice(
                *((RED, "coconut:left"), ("coconut:right", FLOWER, BANANA)),
                *((ELEPHANT, BANANA, BANANA), ("butterfly:white",), ("butterfly:white",)),
            ),
            rows=(Row("red", ("hibiscus",)), Row("white", ("lily",))),
            columns=(("",), ("", "star"), ("",), ("star",)),
            matches=(("left", "right"),),
            crates=(Crate((3,)),),
        ),
        [[*columns("green", "pink", "blue"), "flower:0:0"], columns(*COLORS)],
        "reroll",
    ),
    "both players can stall for ever": (
        replace(
            SMALL,
            dice=dice((JOKER,), (JOKER, BANANA), (RED,), (RED,), (RED,)),
            columns=(("star",), ("star",), ("",), ("star",)),
            coconuts=("",),
            crates=(Crate((3,)),),
            wild_fountain_jokers=False,
        ),
        [columns("green", "blue"), []],
        "fountain",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_solver_agrees_with_value_iteration(case):
    layout, sheets, phase = CASES[case]
    game = Game(2, layout)
    slow, agent = ValueIteration(game.position(sheets)), fresh_agent(game)
    decisions = list(slow.decisions())
    assert phase in {state.phase for state, _ in decisions}
    for state, chances in decisions:
        assert agent.win_chances(state) == pytest.approx(chances, abs=1e-6), state
    sample = random.Random(0).sample(range(len(slow.states)), 100)
    for number in [*slow.next_rounds, *sample]:
        chances = agent.seat_chances(slow.states[number])
        assert chances[0] == pytest.approx(slow.values[number], abs=1e-6), slow.states[number]


@pytest.mark.parametrize("heights", [(1, 1, 1, 1), (1, 2, 3, 4), (5, 2, 2, 1)])
def test_the_positions_are_the_pairs_of_sheets_without_a_big_star(heights):
    game = Game(2, replace(TINY, columns=tuple(("",) * height for height in heights)))
    fountains = sum(
        any(crossed < min(height, 3) for crossed, height in zip(filled, heights, strict=True))
        for filled in product(*(range(height + 1) for height in heights))
    )
    assert count_positions(game) == (3 * fountains * 3 * 3) ** 2
