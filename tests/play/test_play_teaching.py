"""What `jungle play` tells someone who does not know the game."""

import random
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from jungle_agents.loading.built_in import BUILT_IN_AGENTS
from jungle_env import Game, load_layout
from jungle_env.words.ending import score_parts, what_ended
from jungle_env.words.rules import explanation, rules
from jungle_play.session.catalog import Catalog
from jungle_play.session.choices import choices_in, unusable_colors
from jungle_play.session.history import History


@settings(max_examples=9, derandomize=True, deadline=None)
@given(layout=st.sampled_from(["standard", "patterns", "mini"]), seed=st.integers(0, 2**32))
def test_every_decision_is_explained_and_the_parts_add_up_to_the_score(layout, seed):
    state, chance = Game(2, layout).new_state(), random.Random(seed)
    while not state.is_terminal:
        if state.is_chance:
            state.apply(chance.randrange(6))
            continue
        choices = choices_in(state)
        assert explanation(state.__snapshot__())
        assert not {"pass", "joker:leave"} & {choice.action for choice in choices[:-1]}
        if state.phase == "color":
            assert all(choice.dice for choice in choices)
            colors = [choice.color for choice in choices] + list(unusable_colors(state))
            assert sorted(colors) == ["blue", "green", "pink", "purple"]
        state.apply(chance.choice(state.legal_actions()))
    end = state.__snapshot__()
    for seat, name in enumerate(["Ann", "Bo"]):
        parts = score_parts(end, seat)
        assert sum(part.stars for part in parts) == state.stars[seat]
        big_stars = sum("big star" in part.places for part in parts)
        assert what_ended(end, ["Ann", "Bo"]).count(f"{name} won a big star") == big_stars


def test_a_colour_that_cannot_be_chosen_says_why():
    game = Game()
    crates = game.layout.crates
    singles = [
        f"banana:{number}:{at}"
        for number, crate in enumerate(crates)
        for at, size in enumerate(crate.bunches)
        if size == 1
    ]
    state = game.position([singles, []], ["banana", "elephant", "elephant", "elephant", "elephant"])
    assert unusable_colors(state) == {
        "green": "There is no green die and no joker.",
        "pink": "There is no pink die and no joker.",
        "purple": "Your smallest open bunch takes 2 bananas, and the dice give 1.",
    }


def test_a_colour_that_needs_a_joker_has_the_jokers_among_its_dice():
    state = Game().position(table=["joker", "banana", "banana", "joker", "banana"])
    dice = {choice.color: choice.dice for choice in choices_in(state)}
    assert dice == {"green": (0, 3), "blue": (0, 3), "pink": (0, 3), "purple": (1, 2, 4)}


def test_the_rules_follow_the_layout():
    usual = load_layout("standard")
    other = replace(usual, finish_round=False, wild_fountain_jokers=False, matches=(("a", "b"),))
    for phrase in ("counts for nothing", "right after their turn", "a + b"):
        assert phrase in str(rules(other))
        assert phrase not in str(rules(usual))


def test_each_built_in_agent_has_a_line_of_its_own():
    lines = set(map(Catalog().description, BUILT_IN_AGENTS)) - {"A built-in agent."}
    assert len(lines) == len(BUILT_IN_AGENTS)


@given(
    st.lists(st.sampled_from(["a", "a #1", "a #2", "a #3", "a (seat 1)"]), min_size=4, max_size=4)
)
@settings(deadline=None)
def test_no_two_seats_have_one_name(names):
    assert len(set(History(Game(4), names).names)) == 4
