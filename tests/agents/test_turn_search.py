"""The search of a turn with a user's evaluator."""

import gymnasium
import numpy as np
import pytest

import jungle_eval
from jungle_agents import TurnSearch, load, win_chances
from jungle_env import AgentError, BatchEnv, Game, JungleError, Positions


def by_crosses(positions):
    """Shares that go by the stars and the crosses, and a little by all else that can be seen."""
    cells = sum(name.startswith("sheet:0:") for name in positions.game.observation_names)
    views = np.stack([positions.observation(seat) for seat in range(positions.game.players)], 1)
    rest = (views * np.sin(np.arange(views.shape[2]))).sum(2)
    odds = np.exp(0.5 * positions.stars + 0.2 * views[..., :cells].sum(2) + 0.01 * rest)
    return odds / odds.sum(1, keepdims=True)


def midgame(count, steps, **options):
    batch = BatchEnv(count, **options)
    batch.reset()
    for _ in range(steps):
        batch.step(batch.random_actions())
    return batch.positions()


def slow_value(state, turn, known, ends):
    """The value of a position in a turn, by trying every step on a `State`."""
    if (key := state.to_json()) in known:
        return known[key]
    if state.is_terminal:
        value = (state.stars[turn[1]] == max(state.stars)) / state.stars.count(max(state.stars))
    elif (state.round, state.turn_player) != turn:
        ends.add(key)
        value = by_crosses(Positions([state]))[0, turn[1]]
    else:
        values = [slow_value(after(state, s), turn, known, ends) for s in state.legal_actions()]
        value = np.mean(values) if state.is_chance else max(values)
    return known.setdefault(key, value)


def after(state, step):
    state = state.clone()
    state.apply(step)
    return state


@pytest.mark.parametrize(("players", "layout"), [(2, "mini"), (3, "standard@0:1000000")])
def test_it_asks_about_the_ends_and_finds_the_values_of_a_plain_search(players, layout):
    positions, asked = midgame(16, 14, players=players, layout=layout), []
    search = TurnSearch(lambda ends: asked.extend(ends) or by_crosses(ends), positions.game)
    states = [s for s in positions if sum(f in ("joker", "elephant") for f in s.table) < 3]
    states, ends = [state for state in states if state.phase != "reroll"], set()
    for state, found in zip(states, win_chances(Positions(states), search), strict=True):
        turn, known, legal = (state.round, state.turn_player), {}, state.legal_actions()
        assert np.flatnonzero(~np.isnan(found)).tolist() == legal
        expected = [slow_value(after(state, action), turn, known, ends) for action in legal]
        assert found[legal] == pytest.approx(expected)
    assert sorted(end.to_json() for end in asked) == sorted(ends)


def test_calls_are_large_and_bounded_and_the_size_of_a_batch_changes_nothing():
    positions, sizes = midgame(3000, 9), []

    def evaluate(ends):
        sizes.append(len(ends))
        return 0.5 + ends.stars / 100

    search = TurnSearch(evaluate, Game())
    chances = win_chances(positions, search)
    assert len(sizes) > 1
    assert 4096 < min(sizes[:-1]) <= max(sizes) <= 16_384
    assert np.array_equal(chances[-9:], win_chances(positions[-9:], search), equal_nan=True)


def test_a_reroll_is_worth_the_mean_of_what_may_follow():
    game = Game()
    rolls = Positions.new(game, 2000).advance(0)
    state, search = rolls[rolls.phase == "reroll"][0], TurnSearch(by_crosses, game)
    chances = {game.action_names[a]: value for a, value in win_chances(state, search).items()}
    assert chances["pass"] == pytest.approx(by_crosses(Positions([after(state, "pass")]))[0, 0])
    assert chances["pass"] < chances["reroll"] < 0.75
    assert game.action_names[search.act(state)] == "reroll"


def test_an_evaluator_may_itself_search():
    positions = midgame(4, 6, layout="mini")
    inner = TurnSearch(by_crosses, positions.game)

    def evaluate(ends):
        win_chances(ends.advance(0), inner)
        return by_crosses(ends)

    outer = win_chances(positions, TurnSearch(evaluate, positions.game))
    assert np.array_equal(outer, win_chances(positions, inner), equal_nan=True)


@pytest.mark.parametrize("layout", ["mini", "mini@0:9"])
def test_it_plays_and_judges(layout):
    search = TurnSearch(by_crosses, Game(2, layout))
    assert jungle_eval.score(search, "random", 100, layout=layout).low > 0.5
    assert jungle_eval.mistakes("random", games=4, layout=layout, judge=search, rollouts=4).lost > 0
    assert jungle_eval.mistakes(search, games=4, layout=layout, judge=search).lost < 0.01
    assert sum(search.seat_chances(search.game.new_state())) == pytest.approx(1)
    envs = gymnasium.make_vec("Junglefeest-v0", 4, layout=layout, opponents=search)
    info, ended = envs.reset(seed=0)[1], 0
    for _ in range(40):
        *_, terminated, _, info = envs.step(info["action_mask"].argmax(1))
        ended += terminated.sum()
    assert ended


def test_workers_play_the_same_games():
    search = TurnSearch(lambda ends: 0.5 + ends.stars / 100, Game(2, "mini"))
    one, two = (
        jungle_eval.tournament([search, "random"], 20, layout="mini", workers=n) for n in (1, 2)
    )
    assert one.pairs == two.pairs


def test_the_search_of_a_family_sees_a_single_layout_with_the_familys_observation():
    family, seen = Game(2, "mini@0:9"), []
    search = TurnSearch(lambda ends: seen.append(ends[0].game) or by_crosses(ends), family)
    win_chances(midgame(4, 3, layout="mini"), search)
    assert seen == [family.on("mini")]


@pytest.mark.parametrize(
    ("evaluate", "message"),
    [
        (lambda ends: np.zeros(len(ends)), r"shape \(\d+, 2\).*shape \(\d+,\)"),
        (lambda ends: None, "shape"),
        (lambda ends: np.full((len(ends), 2), np.nan), "NaN"),
        (lambda ends: np.full((len(ends), 2), -np.inf), "infinity"),
        (lambda ends: 100 * by_crosses(ends), "from 0 to 1"),
        (lambda ends: np.tile([0.25, -0.25], (len(ends), 1)), r"-0.25, .*\(v \+ 1\) / 2"),
    ],
)
def test_a_bad_result_is_an_error_that_says_so(evaluate, message):
    with pytest.raises(JungleError, match=message):
        jungle_eval.score(TurnSearch(evaluate, Game()), "random", 2)


def test_a_share_that_rounding_took_past_its_range_is_taken():
    state = Game().position(table=["joker"] * 5)
    for share in np.float32([1 + 2e-7, -2e-7]):
        search = TurnSearch(lambda ends, share=share: np.full((len(ends), 2), share), state.game)
        assert set(win_chances(state, search).values()) == {round(share)}


@pytest.mark.parametrize("workers", [1, 2])
def test_an_evaluator_that_raises_is_named_with_a_position_in_which_it_does(workers, tmp_path):
    def evaluate(ends):
        if ends.stars.any():
            raise KeyError("stars")
        return np.zeros((len(ends), 2))

    search = TurnSearch(evaluate, game := Game())
    with pytest.raises(AgentError, match=r"'mine' .*evaluate raised KeyError: 'stars'") as caught:
        jungle_eval.tournament({"mine": search, "b": "random"}, 20, workers=workers, out=tmp_path)
    with pytest.raises(JungleError, match="evaluate raised") as again:
        win_chances(game.state_from_json(caught.value.position), search)
    assert isinstance(again.value.__cause__, KeyError)


@pytest.mark.parametrize("layout", ["standard", "standard@0:9"])
def test_a_judge_labels_positions_as_it_does_each_state(layout):
    positions = midgame(6, 5, layout=layout)
    judge = load("mcts", positions.game)
    chances = win_chances(
        Positions.concatenate([Positions.new(positions.game, 1), positions]), judge
    )
    assert np.isnan(chances[0]).all()
    for row, state in zip(chances[1:], positions, strict=True):
        assert {a: v for a, v in enumerate(row) if not np.isnan(v)} == win_chances(state, judge)
    assert win_chances(positions[:0], judge).shape == (0, chances.shape[1])
