import copy
import pickle

import numpy as np
import pytest

import jungle_agents
import jungle_eval
from generated_layouts import generated_layout
from jungle_env import Game, JungleError
from jungle_env.layouts.loading import layout_from_dict

ALL_BUT_ONE_COCONUT = [f"coconut:{position}" for position in range(12)]
# The last coconut ends the game. A banana keeps it going.
COCONUT_OR_BANANA = ["coconut:left", "coconut:right", None, None, "banana"]


def decisions(game, seed):
    """The real choices of a random game."""
    generator, state = np.random.default_rng(seed), game.new_state()
    while not state.is_terminal and state.round < 40:
        if not state.is_chance and len(state.legal_actions()) > 1:
            yield state
        state.apply(generator.choice(state.legal_actions()))


@pytest.mark.parametrize("name", ["mcts", "expert"])
def test_a_search_agent_ends_the_game_when_that_wins_it(name):
    game = Game()
    state = game.position([[], ALL_BUT_ONE_COCONUT], COCONUT_OR_BANANA, current_player=1)
    chances = jungle_agents.win_chances(state, name)
    assert chances[game.action_id("color:pink")] == 1
    assert chances[game.action_id("color:purple")] < 1
    assert jungle_agents.load(name, game).act(state) == game.action_id("color:pink")


@pytest.mark.parametrize("name", ["mcts", "expert"])
def test_a_search_agent_keeps_the_game_going_when_the_end_would_lose_it(name):
    game = Game()
    by_color = game.layout.cells_by_color
    leader = [*by_color["green"][:-3], *by_color["purple"][:-2], *ALL_BUT_ONE_COCONUT[:5]]
    state = game.position([leader, ALL_BUT_ONE_COCONUT], COCONUT_OR_BANANA, current_player=1)
    assert state.stars == (7, 5)
    assert jungle_agents.win_chances(state, name)[game.action_id("color:pink")] == 0
    assert jungle_agents.load(name, game).act(state) == game.action_id("color:purple")


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("name", ["mcts", "expert"])
def test_every_legal_action_gets_a_chance_and_the_state_is_left_alone(name, players):
    for state in decisions(Game(players), seed=players):
        before = state.clone()
        chances = jungle_agents.win_chances(state, name)
        assert list(chances) == state.legal_actions()
        assert all(0 <= chance <= 1 for chance in chances.values())
        assert state == before


def test_the_expert_values_a_reroll_above_passing_up_a_turn():
    game = Game()
    table = ["coconut:left", "butterfly:yellow", "coconut:left", "coconut:left", "butterfly:yellow"]
    chances = jungle_agents.win_chances(game.position(table=table))
    assert chances[game.action_id("reroll")] > chances[game.action_id("pass")]


@pytest.mark.parametrize("seed", range(12))
def test_mcts_plays_legally_on_any_layout(seed):
    game = Game(2 + seed % 3, layout_from_dict(generated_layout(seed), "generated"))
    agent = jungle_agents.load("mcts,budget=4", game)
    for state, _ in zip(decisions(game, seed), range(30), strict=False):
        assert agent.act(state) in state.legal_actions()


@pytest.mark.parametrize("name", ["mcts,budget=16", "expert,budget=16"])
def test_a_copied_search_agent_goes_on_like_the_original(name):
    agent = jungle_agents.load(name, Game(), seed=3)
    copies = copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))
    for state in decisions(Game(), seed=1):
        assert [twin.act(state) for twin in copies] == [agent.act(state)] * 2


@pytest.mark.parametrize(
    ("agent", "opponent", "layout", "games", "floor"),
    [
        ("mcts,budget=4", "heuristic", "standard", 600, 0.55),
        ("mcts,budget=4", "greedy", "patterns", 300, 0.55),
        ("ppo", "greedy", "standard", 1500, 0.72),
        ("expert,budget=0", "greedy", "standard", 800, 0.76),
        ("expert,budget=0", "ppo", "standard", 1000, 0.52),
    ],
)
def test_each_rung_of_the_ladder_beats_a_lower_one(agent, opponent, layout, games, floor):
    assert jungle_eval.score(agent, opponent, games, layout=layout).low > floor


@pytest.mark.parametrize("name", ["ppo", "expert"])
@pytest.mark.parametrize("players", [3, 4])
def test_the_shipped_agents_are_strong_with_more_players_too(name, players):
    assert jungle_eval.score(name, "heuristic", 240, players).low > 1 / players


def test_the_shipped_agents_are_offered_only_for_their_layout():
    assert jungle_agents.built_in_names(Game())[-2:] == ["ppo", "expert"]
    assert jungle_agents.built_in_names(Game(layout="patterns"))[-1] == "mcts"
    with pytest.raises(JungleError, match=r"trained on layout 'standard'.*not on 'patterns'"):
        jungle_agents.load("expert", Game(layout="patterns"))


@pytest.mark.parametrize("budget", [-1, 1.5, "many", 10**9])
def test_a_bad_budget_is_refused(budget):
    with pytest.raises(JungleError, match="budget must be a whole number"):
        jungle_agents.load(f"mcts,budget={budget}", Game())


def test_win_chances_need_a_decision_and_an_agent_that_has_them():
    with pytest.raises(JungleError, match="a die is to be rolled"):
        jungle_agents.win_chances(Game().new_state())
    with pytest.raises(JungleError, match="has no win chances"):
        jungle_agents.win_chances(next(decisions(Game(), 0)), "greedy")
