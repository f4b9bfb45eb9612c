"""The PettingZoo environment and its rendering."""

import copy
import pickle
import re
from dataclasses import replace

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, seed_test

import jungle_env
from env_play import NO_CHOICES, pick, play_out
from jungle_env import IllegalActionError, JungleError

BANANAS = [3] * 5


def started(options=None, **arguments):
    env = jungle_env.env(**arguments)
    env.reset(seed=0, options=options)
    return env


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
@pytest.mark.parametrize(
    "arguments",
    [{}, {"players": 3, "reward": "stars", "layout": "patterns"}, {"players": 4, "max_rounds": 3}],
    ids=str,
)
def test_pettingzoos_api_test_passes(arguments):
    api_test(jungle_env.env(**arguments), num_cycles=200)


def test_pettingzoos_seed_test_passes():
    seed_test(jungle_env.env, num_cycles=100)


def test_pettingzoos_registry_makes_the_environment():
    env = pettingzoo.make("aec", "Junglefeest-v0", players=3)
    env.reset(seed=0)
    assert sum(play_out(env)) == pytest.approx(0)
    assert env.unwrapped.position.is_terminal
    assert env.unwrapped.game == jungle_env.Game(3)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_with_the_same_dice(duplicate):
    env = started()
    twin = duplicate(env)
    play_out(env)
    assert not twin.position.is_terminal
    play_out(twin)
    assert twin.position == env.position


def test_without_a_seed_two_environments_play_different_games():
    first, second = jungle_env.env(), jungle_env.env()
    for env in (first, second):
        env.reset()
        play_out(env)
    assert first.position != second.position


def test_forced_rolls_come_first_and_then_the_seeds_dice_go_on():
    env, usual = started({"rolls": BANANAS, "unknown": 1}), started()
    assert env.position.table == ("banana",) * 5
    for each in (env, usual):
        while each.position.round == 1:
            each.step(each.position.legal_actions()[0])
    assert env.position.table == usual.position.table


def test_a_game_starts_from_a_position_or_its_json_and_leaves_it_alone():
    start = jungle_env.Game().position(table=["joker"] * 5, active_player=1, round=4)
    saved = start.to_json()
    for given in (start, saved):
        env = started({"position": given})
        assert (env.position, env.agent_selection) == (start, "player_1")
        play_out(env)
    assert start.to_json() == saved


def test_max_rounds_truncates_and_every_agent_gets_a_last_view():
    env, last_views = started(players=3, max_rounds=2), {}
    for agent in env.agent_iter():
        view, _, terminated, truncated, _ = env.last()
        assert terminated is False
        if truncated:
            last_views[agent] = view
        env.step(None if truncated else env.position.legal_actions()[0])
    assert env.position.round == 3
    for seat, agent in enumerate(env.possible_agents):
        assert np.array_equal(last_views[agent]["observation"], env.position.observation(seat))
        assert not last_views[agent]["action_mask"].any()


@pytest.mark.parametrize("action", [4, -1, 44, 2**70, None, 1.0, True, "fly", [24], np.array([24])])
def test_an_illegal_action_raises_and_changes_nothing(action):
    env = started()
    before = env.position.clone()
    with pytest.raises(IllegalActionError, match=r"player 0; legal actions: 24 \(banana:0:0\)"):
        env.step(action)
    assert env.position == before


@pytest.mark.parametrize("action", [24, np.int8(24), np.uint64(24), np.array(24), "banana:0:0"])
def test_an_action_is_any_integer_or_a_name(action):
    env = started()
    env.step(action)
    assert env.position.sheet(0) == ("banana:0:0",)


def test_a_loop_can_catch_an_illegal_action_and_ask_again():
    env = started()
    for _ in env.agent_iter(3):
        with pytest.raises(IllegalActionError):
            env.step(4)


def test_a_forfeit_warns_and_ends_the_game():
    env = started(players=3, on_illegal="forfeit", render_mode="ansi")
    with pytest.warns(RuntimeWarning, match=r"4 \(reroll\) is illegal.*forfeited") as warned:
        env.step(4)
    assert warned[0].filename == __file__
    assert all(env.terminations.values())
    assert not env.last()[0]["action_mask"].any()
    assert env.render().startswith("Game over: player 0 forfeits")
    assert "legal:" not in env.render()
    assert play_out(env) == [-0.5, 0.25, 0.25]
    env.reset()
    assert env.last()[0]["action_mask"].any()


@pytest.mark.parametrize("call", ["last", "render", "state"])
def test_nothing_works_before_reset(call):
    with pytest.raises(JungleError, match=r"call reset\(\) first"):
        getattr(jungle_env.env(), call)()


def test_calls_out_of_order_are_refused():
    with pytest.raises(JungleError, match=r"call reset\(\) first"):
        jungle_env.env().step(0)
    env = started(max_rounds=1)
    with pytest.raises(JungleError, match="each turn"):
        list(env.agent_iter())
    while not env.last()[3]:
        env.step(env.position.legal_actions()[0])
    with pytest.raises(IllegalActionError, match="steps with None"):
        env.step(0)
    play_out(env)
    with pytest.raises(JungleError, match="every agent has left"):
        env.step(None)


@pytest.mark.parametrize("call", ["observe", "observation_space", "action_space"])
def test_an_unknown_agent_is_named(call):
    with pytest.raises(JungleError, match="unknown agent 'player0': did you mean 'player_0'"):
        getattr(started(), call)("player0")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"players": 5}, "players must be a whole number from 2 to 4"),
        ({"players": "2"}, "players must be"),
        ({"layout": 3}, "layout must be"),
        ({"reward": "star"}, "did you mean 'stars'"),
        ({"reward": {}}, "reward must be"),
        ({"reward": {"win": float("nan")}}, "finite number"),
        ({"max_rounds": 0}, "max_rounds must be"),
        ({"on_illegal": "ignore"}, "'raise' or 'forfeit'"),
        ({"render_mode": "ascii"}, "unknown render_mode"),
        ({"layout": NO_CHOICES}, "nothing to decide"),
        ({"options": []}, "options must be a mapping"),
        ({"options": {"rolls": [6]}}, "each of rolls"),
        ({"options": {"rolls": "123"}}, "rolls: expected a list"),
        ({"options": {"position": "{"}}, "not valid JSON"),
        ({"options": {"position": jungle_env.Game(3).new_state()}}, "belongs to"),
        ({"options": {"position": jungle_env.Game().position(round=201)}}, "past max_rounds"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(JungleError, match=message):
        started(**arguments)


@pytest.mark.parametrize("seed", [-1, 1.5, "0", True])
def test_a_bad_seed_leaves_the_game_as_it_was(seed):
    env = started()
    with pytest.raises(JungleError, match="seed must be"):
        env.reset(seed=seed)
    assert play_out(env) == play_out(started())


def story(env):
    return [line[2:] for line in env.render().splitlines() if line.startswith("- ")]


def test_the_rendering_tells_what_just_happened():
    useless = [0, 0, 0, 2, 0]
    env = started({"rolls": BANANAS + useless}, render_mode="ansi")
    assert story(env) == [
        "round 1: player 0 rolls 0=banana  1=banana  2=banana  3=banana  4=banana",
        "player 0 chooses purple (forced)",
    ]
    assert "Round 1: player 0 crosses a bunch of bananas" in env.render()
    assert "legal: 24=banana:0:0  25=banana:0:1" in env.render()
    env.step("banana:4:1")
    env.step("banana:4:0")
    assert story(env) == ["player 0 crosses banana:4:0 and wins a star"]
    env.step("banana:0:0")
    assert story(env)[:2] == ["player 0 crosses banana:0:0", "player 1 can use no colour"]
    assert "Round 2: player 1 can use no colour and may roll again" in env.render()
    assert "crate 1           [x] [banana:0:1 takes 1] (pink)" in env.render()
    env.step("pass")
    assert story(env)[:2] == ["player 1 does not roll again", "player 0 can use no colour"]


def test_equal_prizes_from_one_cross_are_counted():
    sheet = ["flower:0:0", "flower:0:2", "flower:0:3"]
    layout = jungle_env.load_layout("standard")
    rows = (replace(layout.rows[0], between=("star", "star")), *layout.rows[1:])
    game = jungle_env.Game(layout=replace(layout, rows=rows))
    table = ["butterfly:red", "flower:hibiscus", "banana", "banana", "banana"]
    start = game.position([sheet, []], table)
    env = started({"position": start}, layout=game.layout, render_mode="ansi")
    env.step("color:green")
    assert "player 0 crosses flower:0:1 (forced) and wins 2 stars" in story(env)


@pytest.mark.parametrize(("players", "layout"), [(2, "standard"), (4, "patterns")])
def test_the_story_accounts_for_every_turn_cross_and_star(players, layout):
    env = started(players=players, layout=layout, render_mode="ansi")
    rng, told = np.random.default_rng(0), story(env)
    while not env.position.is_terminal:
        env.step(pick(rng, env.last()[0]["action_mask"]))
        told += story(env)
    for seat in range(players):
        deeds = [line for line in told if line.startswith(f"player {seat} ")]
        turns = [d for d in deeds if " chooses " in d or "no colour" in d or "not roll" in d]
        assert len(turns) == env.position.round
        stars = re.findall(r"(a|\d) (?:big )?star", " ".join(deeds))
        assert sum(1 if count == "a" else int(count) for count in stars) == env.position.stars[seat]
        words = " ".join(deed for deed in deeds if " crosses " in deed).replace(",", "").split()
        crossed = [word for word in words if word in env.game.layout.cells]
        assert sorted(crossed) == sorted(env.position.sheet(seat))
    assert f"Game over after round {env.position.round}" in env.render()


def test_the_rendering_says_when_a_game_was_cut_short():
    env = started(max_rounds=2, render_mode="ansi")
    play_out(env)
    assert "Game cut short after round 2" in env.render()
