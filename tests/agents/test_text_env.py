"""The environment from a prompt to an answer, and the reward of a completion."""

import copy
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from jungle_agents import TextEnv, move_reward, prompt_for, win_chances
from jungle_env import JungleError
from jungle_env.envs.gym_env import VersusEnv

ID = "jungle_agents:JunglefeestText-v0"


def first_moves(env, seed=None):
    """Play the first legal move to the end, and return every step."""
    (_, info), steps = env.reset(seed=seed), []
    while info["legal_moves"]:
        steps.append(env.step(f"Move: {info['legal_moves'][0]}"))
        info = steps[-1][4]
    return steps


def test_gymnasiums_checker_accepts_it_in_every_render_mode():
    check_env(gymnasium.make(ID, layout="mini").unwrapped)


def test_gymnasiums_wrappers_record_its_frames_and_returns():
    env = gymnasium.make(ID, layout="mini", reward="stars", render_mode="ansi_list")
    steps = first_moves(env := gymnasium.wrappers.RecordEpisodeStatistics(env), seed=0)
    frames = env.render()
    assert len(frames) == len(steps) + 1
    assert steps[-1][0] in frames[-1]
    assert steps[-1][4]["episode"]["r"] == env.unwrapped.position.stars[env.unwrapped.seat]


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_vector_env_gives_each_envs_own_prompts(mode):
    piped = {"shared_memory": False, "context": "forkserver"} if mode == "async" else {}
    envs = gymnasium.make_vec(ID, 2, mode, piped, opponents="random", layout="mini")
    twins = [TextEnv("random", layout="mini") for _ in range(2)]
    prompts, info = envs.reset(seed=0)
    assert prompts == tuple(twin.reset(seed=seed)[0] for seed, twin in enumerate(twins))
    answers = f"Move: {info['legal_moves'][0][0]}", "Hmm."
    assert envs.step(answers)[0] == tuple(step[0] for step in map(TextEnv.step, twins, answers))
    envs.close()


def test_shared_memory_is_refused_as_it_would_lose_the_prompts():
    for wrappers in [], [lambda env: gymnasium.wrappers.FrameStackObservation(env, 2)]:
        with pytest.raises(JungleError, match="shared_memory=False"):
            gymnasium.make_vec(ID, 2, "async", wrappers=wrappers, layout="mini")


@given(st.text())
@settings(max_examples=20, deadline=None)
def test_any_answer_and_what_follows_it_are_in_their_spaces(answer):
    env = TextEnv("random", layout="mini")
    env.reset(seed=0)
    assert answer in env.action_space
    assert env.step(answer)[0] in env.observation_space


def test_a_step_leaves_the_warning_filters_alone_as_all_threads_share_them():
    filters = []

    class Watcher:
        def act(self, state):
            filters.append(list(warnings.filters))
            return state.legal_actions()[0]

    first_moves(TextEnv(Watcher(), layout="mini"), seed=0)
    assert filters and all(seen == warnings.filters for seen in filters)


def test_copies_play_alike_on_threads():
    env = TextEnv(["random", "greedy"], layout="patterns", reward="cost", prompt_version=2)
    env.reset(seed=0)
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(first_moves, copies)) == [first_moves(env)] * 2


@pytest.mark.parametrize(("players", "layout"), [(2, "mini"), (3, "standard@0:4")])
def test_it_plays_the_games_of_the_numeric_environment(players, layout):
    env, twin = (kind("greedy", players, layout, "margin") for kind in (TextEnv, VersusEnv))
    (prompt, info), _, ended = env.reset(seed=3), twin.reset(seed=3), False
    while not ended:
        assert (prompt, env.game) == (prompt_for(twin.position), twin.game)
        assert prompt in env.observation_space
        move = info["legal_moves"][-1]
        prompt, reward, ended, truncated, info = env.step(f"Hmm.\nMove: {move}")
        assert (reward, ended, truncated) == twin.step(move)[1:4]
        assert (info["move"], info["problem"]) == (move, None)
    assert prompt.startswith("Game over")
    assert prompt in env.observation_space
    assert info["legal_moves"] == []


def test_cost_pays_each_answer_minus_what_it_gave_away():
    env = TextEnv(layout="patterns", reward="cost", prompt_version=2)
    (_, info), ended, total = env.reset(seed=0), False, 0
    while not ended:
        chances, move = win_chances(env.position), info["legal_moves"][0]
        _, reward, ended, _, info = env.step(f"Move: {move}")
        assert reward == pytest.approx(chances[env.game.action_id(move)] - max(chances.values()))
        total += reward
    assert total < 0


def test_under_cost_nonsense_pays_less_than_a_legal_answer_that_leads_to_the_same_game():
    env, twin = (TextEnv(layout="patterns", reward="cost", prompt_version=2) for _ in range(2))
    (_, info), _, steps = env.reset(seed=0), twin.reset(seed=0), 0
    while info["legal_moves"]:
        chances = win_chances(env.position)
        text, reward, *ends, info = env.step("Hmm.")
        assert chances[env.game.action_id(info["move"])] == min(chances.values())
        assert "does not end with a line" in info["problem"]
        same_text, legal_reward, *same_ends, _ = twin.step(f"Move: {info['move']}")
        assert (text, ends) == (same_text, same_ends)
        assert -1 == reward <= legal_reward
        steps += 1
    assert steps > 10


def test_under_other_rewards_an_answer_without_a_legal_move_forfeits_quietly():
    env = TextEnv(players=3, layout="mini")
    _, info = env.reset(seed=0)
    with warnings.catch_warnings(action="error"):
        _, *outcome, info = env.step(f"I choose {info['legal_moves'][0]}.")
    assert outcome == [-0.5, True, False]
    assert (info["move"], info["legal_moves"]) == (None, [])
    assert "does not end with a line" in info["problem"]
    with pytest.raises(JungleError, match="call reset"):
        env.step("Move: pass")


def test_it_can_read_loosely_and_is_cut_short_at_max_rounds():
    env = TextEnv(strict=False, max_rounds=1, seat=0)
    (_, info), truncated = env.reset(seed=0), False
    while not truncated:
        text, _, ended, truncated, info = env.step(f"I choose {info['legal_moves'][0]}.")
        assert not ended
    assert text == "Game cut short after round 1"


def test_bad_arguments_are_named_and_lose_no_game():
    with pytest.raises(JungleError, match="'cost'"):
        TextEnv(reward="costs")
    with pytest.raises(JungleError, match="has no win chances"):
        TextEnv(reward="cost", judge="greedy")
    env = TextEnv()
    _, info = env.reset(seed=0)
    with pytest.raises(JungleError, match="must be a string"):
        env.step(3)
    assert env.step(f"Move: {info['legal_moves'][0]}")[4]["problem"] is None


def test_move_reward_takes_what_a_trainer_passes():
    completions = [
        "Move: pass",
        [{"role": "assistant", "content": "Move: pass"}, {"content": "So.\nMove: reroll"}],
        "I pass.",
        "Move: coconut",
        [{"role": "assistant", "content": None}],
    ]
    columns = {"moves": [["pass", "reroll"]] * 5, "costs": [[0.0, 0.25]] * 5}
    rewards = move_reward(prompts=[""] * 5, completions=completions, trainer_state=None, **columns)
    assert rewards == [0, -0.25, -1, -1, -1]


@pytest.mark.parametrize(
    "arguments",
    [(["a"], [], []), (["a"], ["pass"], [0.0]), (["a"], [["pass"]], [[]]), ([3], [[]], [[]])],
)
def test_move_reward_refuses_columns_that_do_not_match(arguments):
    with pytest.raises(JungleError, match="list"):
        move_reward(*arguments)
