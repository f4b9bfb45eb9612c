import random
from collections import Counter
from itertools import combinations
from statistics import mean

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jungle_agents
from jungle_env import AgentError, Game, JungleError
from jungle_eval import score, tournament
from jungle_eval.runner.chunks import play_chunk
from jungle_eval.runner.entrants import enter
from jungle_eval.runner.plan import Plan, round_robin
from jungle_eval.runner.tally import Tally, count


class FirstAction:
    def __init__(self, game=None, seed=None):
        pass

    def act(self, state):
        return state.legal_actions()[0]


class FirstActionInBatches(FirstAction):
    def act_batch(self, observations, masks):
        return masks.argmax(axis=1)


class Dithering:
    def __init__(self, game, seed):
        self.random = random.Random(seed)

    def act(self, state):
        return self.random.choice(state.legal_actions())


class Remembering(FirstAction):
    """Fails if it sees two seats or two games between resets."""

    def reset(self, seed):
        self.seat, self.round = None, 0

    def act(self, state):
        assert self.seat in (None, state.current_player)
        assert self.round <= state.round
        self.seat, self.round = state.current_player, state.round
        return super().act(state)


def plan_of(agents, players, games, chunk_games=10**6):
    game = Game(players)
    return Plan(
        game,
        enter(agents, game),
        *round_robin(len(agents), players),
        games,
        0,
        200,
        chunk_games=chunk_games,
    )


@pytest.fixture
def quick_built_ins(monkeypatch):
    names = ["random", "greedy", "heuristic"]
    monkeypatch.setattr("jungle_eval.runner.entrants.built_in_names", lambda game: names)
    return names


def test_the_built_in_agents_play_when_none_is_named(quick_built_ins):
    results = tournament(games=20)
    assert [agent.label for agent in results.agents] == quick_built_ins
    assert results.pair("greedy", "random").low > 0.5


def test_a_lone_agent_meets_the_other_built_in_ones(quick_built_ins):
    labels = [agent.label for agent in tournament(["mine=greedy"], games=2).agents]
    assert labels == ["mine", "random", "heuristic"]


def test_every_agent_gets_a_label_of_its_own():
    agents = ["random", "random", "random #2=random", "heuristic,ending=1", FirstAction]
    labels = [agent.label for agent in tournament(agents, games=2).agents]
    assert labels == ["random", "random #3", "random #2", "heuristic,ending=1", "FirstAction"]


@pytest.mark.parametrize(
    ("agents", "players", "block_games"),
    [(2, 2, 2), (3, 2, 6), (2, 3, 6), (3, 3, 6), (2, 4, 14), (3, 4, 36), (4, 4, 24), (5, 4, 120)],
)
def test_a_block_has_each_seating_once_and_favours_nobody(agents, players, block_games):
    seatings = plan_of(["random"] * agents, players, 1).seatings.tolist()
    assert len(seatings) == len(set(map(tuple, seatings))) == block_games
    seats = Counter(place for seating in seatings for place in enumerate(seating))
    assert len(seats) == agents * players
    assert len(set(seats.values())) == 1


@settings(derandomize=True, deadline=None, max_examples=15)
@given(agents=st.integers(2, 5), players=st.integers(2, 4), games=st.integers(1, 40))
def test_results_agree_with_a_game_by_game_count(agents, players, games):
    plan = plan_of(["random"] * agents, players, games)
    played = []
    seatings = plan.seatings.tolist() * plan.blocks
    for seating, stars in zip(seatings, play_chunk(plan, 0).stars.tolist(), strict=True):
        by_seat = list(zip(seating, stars, strict=True))
        played.append({agent: [n for who, n in by_seat if who == agent] for agent in seating})
    results = tournament(["random"] * agents, games, players)
    assert results.games == len(played)

    for agent, standing in enumerate(results.agents):
        shares, leads = [], []
        for game in (game for game in played if agent in game):
            own, others = game[agent], [n for who in game if who != agent for n in game[who]]
            best = max(own + others)
            shares.append(own.count(best) / (own + others).count(best))
            leads.append(mean(own) - mean(others))
        found = standing.games, standing.score, standing.margin.stars
        assert found == pytest.approx((len(shares), mean(shares), mean(leads)))
    for (a, b), pair in zip(combinations(range(agents), 2), results.pairs, strict=True):
        met = [[x - y for x in game[a] for y in game[b]] for game in played if {a, b} <= set(game)]
        ahead = mean(mean((lead > 0) + (lead == 0) / 2 for lead in leads) for leads in met)
        found = pair.games, pair.score, pair.margin.stars
        assert found == pytest.approx((len(met), ahead, mean(map(mean, met))))
        assert pair.games >= games


def test_chunks_give_one_tally_in_any_order_and_through_json():
    plan = plan_of([Dithering, "random"], 2, 10, chunk_games=4)

    def tally(chunk):
        text = msgspec.json.encode(count(plan, play_chunk(plan, chunk)))
        return msgspec.json.decode(text, type=Tally)

    assert tally(0) != tally(1)
    assert tally(0) + tally(1) + tally(2) == tally(2) + (tally(1) + tally(0))


def test_built_in_agents_play_alike_whatever_the_chunks_and_the_other_entrants(monkeypatch):
    alone = tournament(["random", "random"], games=60).pairs[0]
    monkeypatch.setattr("jungle_eval.runner.plan.CHUNK_GAMES", 20)
    assert tournament(["random", "random", "greedy"], games=60).pairs[0] == alone
    assert tournament(["random", "random"], games=60, seed=1).pairs[0] != alone


def test_the_games_of_a_block_share_their_dice():
    pair = tournament([FirstActionInBatches] * 2, games=200).pairs[0]
    assert (pair.score, pair.margin.low, pair.margin.high) == (0.5, 0, 0)


@pytest.mark.parametrize("agent", [FirstActionInBatches, Remembering, Remembering()])
def test_one_policy_scores_alike_however_it_is_asked(agent):
    expected = tournament({"it": FirstAction(), "other": "random"}, 6, players=3).pairs
    assert tournament({"it": agent, "other": "random"}, 6, players=3).pairs == expected


def test_one_object_with_memory_can_play_itself():
    agent = Remembering()
    assert score(agent, agent, games=4, players=4).score == 0.25


def test_score_rotates_one_seat_among_copies_of_the_opponent():
    even = score("random", "random", games=3001, players=3)
    assert even.games == 3003
    assert even.low < 1 / 3 < even.high < even.low + 0.04
    assert score(jungle_agents.load("greedy", Game(3)), "random", 150, 3).low > 0.85


def test_a_pair_can_be_read_from_either_side():
    results = tournament(["greedy", "random"], games=40)
    ahead, behind = results.pair("greedy", "random"), results.pair("random", "greedy")
    assert (behind.a, behind.score, behind.low) == ("random", 1 - ahead.score, 1 - ahead.high)
    assert behind.margin.high == -ahead.margin.low < 0


def test_games_that_are_cut_off_are_counted():
    assert tournament(["random", "random"], games=10, max_rounds=3).truncated == 10
    assert tournament(["random", "random"], games=10).truncated == 0


@pytest.mark.parametrize("act", [lambda self, state: 1 / 0, lambda self, state: 9999])
def test_a_faulty_agent_stops_the_run_and_its_position_is_saved(act, tmp_path):
    (tmp_path / "position.json").write_text("earlier")
    with pytest.raises(AgentError, match="'shaky'") as caught:
        tournament({"shaky": type("Bot", (), {"act": act})(), "other": "random"}, 2, out=tmp_path)
    saved = tmp_path / "position-2.json"
    assert str(saved) in caught.value.__notes__[0]
    assert Game().state_from_json(saved.read_text()).to_json() == caught.value.position
    assert (tmp_path / "position.json").read_text() == "earlier"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"games": 0}, "games must be"),
        ({"games": 2.5}, "games must be"),
        ({"seed": -1}, "seed must be"),
        ({"players": 5}, "players must be"),
        ({"max_rounds": 0}, "max_rounds must be"),
        ({"agents": ["gredy", "random"]}, "did you mean 'greedy'"),
        ({"agents": ["random"] * 65}, "at most 64"),
        ({"agents": ["random"] * 17, "players": 4}, "enter fewer agents"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(options, cause, tmp_path):
    with pytest.raises(JungleError, match=cause):
        tournament(**options, out=tmp_path / "out")
    assert not list(tmp_path.iterdir())
