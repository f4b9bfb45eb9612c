"""The game as OpenSpiel sees it, and OpenSpiel's search as an agent."""

import pickle
import random

import numpy as np
import pyspiel
import pytest

import jungle_agents
import jungle_env
import jungle_env.openspiel
import jungle_eval

BOT = "jungle_env.openspiel:mcts"
TABLE = ["banana", "joker", "banana", "elephant", "joker"]


@pytest.mark.parametrize("params", ["", "players=3,layout=patterns", "players=4,max_rounds=2"])
def test_openspiels_random_simulation_test_passes(params):
    game = pyspiel.load_game(f"junglefeest({params})")
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


@pytest.mark.parametrize("players", [2, 4])
def test_every_step_is_that_of_the_state_and_survives_copying(players):
    game, luck = pyspiel.load_game("junglefeest", {"players": players}), random.Random(players)
    theirs, ours = game.new_initial_state(), jungle_env.Game(players).new_state()
    while not ours.is_terminal:
        assert theirs.current_player() == (-1 if ours.is_chance else ours.current_player)
        assert theirs.legal_actions() == ours.legal_actions()
        assert theirs.observation_tensor(1) == ours.observation(1).tolist()
        if ours.is_chance:
            assert theirs.chance_outcomes() == [(face, 1 / 6) for face in range(6)]
        action = luck.choice(ours.legal_actions())
        child = theirs.child(action)
        assert theirs.position == ours
        ours.apply(action)
        theirs = game.deserialize_state(child.serialize()) if luck.random() < 0.05 else child
    assert theirs.is_terminal()
    assert tuple(theirs.returns()) == ours.returns


def test_a_game_past_its_round_limit_ends_and_pays_nothing():
    game = pickle.loads(pickle.dumps(pyspiel.load_game("junglefeest(max_rounds=1)")))
    state = game.new_initial_state()
    while not state.is_terminal():
        state.apply_action(state.legal_actions()[0])
    assert (state.position.round, state.returns()) == (2, [0, 0])
    with pytest.raises(jungle_env.IllegalActionError, match="over"):
        state.apply_action(0)


def test_a_game_can_start_from_a_position():
    game, position = pyspiel.load_game("junglefeest"), jungle_env.Game().position(table=TABLE)
    for given in (position, position.to_json()):
        assert game.new_initial_state(given).clone().position == position
    with pytest.raises(jungle_env.JungleError, match="belongs to"):
        game.new_initial_state(jungle_env.Game(3).new_state())


@pytest.mark.parametrize("params", ["players=5", "layout=standart", "max_rounds=0"])
def test_a_bad_parameter_is_refused(params):
    with pytest.raises(jungle_env.JungleError, match=r"players|standard|max_rounds"):
        pyspiel.load_game(f"junglefeest({params})")


@pytest.mark.parametrize("options", ["simulations=6", "simulations=3,rollouts=1"])
def test_the_search_follows_its_seed_and_leaves_the_global_generator_alone(options):
    game, before = jungle_env.Game(), np.random.get_state()[1:3]
    state = game.position(table=TABLE)
    first, again = (
        [jungle_agents.load(f"{BOT},{options}", game, seed).act(state) for seed in range(8)]
        for _ in range(2)
    )
    assert first == again
    assert len(set(first)) > 1
    np.testing.assert_equal(np.random.get_state()[1:3], before)


def test_the_search_enters_a_tournament_on_any_layout():
    layout = jungle_env.random_layout(1)
    assert jungle_eval.score(f"{BOT},simulations=4", "random", 3, 3, layout).games == 3


@pytest.mark.parametrize("option", ["simulations=1", "rollouts=-1", "uct_c=wide"])
def test_a_bad_search_option_is_named(option):
    with pytest.raises(jungle_env.JungleError, match=f"{option.split('=')[0]} must be"):
        jungle_agents.load(f"{BOT},{option}", jungle_env.Game())


def test_the_compiled_search_plays_through_the_base_class_and_mcts_search():
    game = pyspiel.load_game("junglefeest(max_rounds=2)")
    state = game.new_initial_state(jungle_env.Game().position(table=TABLE))
    bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 2.0, 5, 100, False, 0, False)
    assert pyspiel.Bot.step(bot, state) in state.legal_actions()
    assert bot.mcts_search(state).best_child().action in state.legal_actions()


def test_a_family_is_refused_as_a_game_but_the_search_plays_on_its_layouts():
    with pytest.raises(jungle_env.JungleError, match="cannot draw one from a family"):
        pyspiel.load_game("junglefeest", {"layout": "standard@0:9"})
    whole = jungle_env.Game(2, "standard@0:9")
    for layout in whole.family[:3]:
        plain = jungle_env.Game(2, layout)
        ours, alone = (jungle_agents.load(BOT, game, simulations=20) for game in (whole, plain))
        assert ours.act(whole.on(layout).position(table=TABLE)) == alone.act(
            plain.position(table=TABLE)
        )
