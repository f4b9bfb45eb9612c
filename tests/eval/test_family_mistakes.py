"""`mistakes` on a family: each decision is judged and shown on the layout of its own game."""

from pathlib import Path

import numpy as np
import pytest

from jungle_agents import TextAgent, load, win_chances
from jungle_agents.kernels.features import feature_count
from jungle_agents.networks.weights_file import save_weights
from jungle_env import AgentError, Game, JungleError, LayoutFamily, read_records
from jungle_env.drawing.sheet import draw_sheet
from jungle_env.internal import tables_of
from jungle_eval import load_mistakes, mistakes, tournament
from play_server import serving

DATA = Path(__file__).parents[1] / "data"
FAMILY = LayoutFamily(range(100, 200))
FIGURES = "games", "lost", "low", "high", "by_phase", "by_stage", "decisions_by_phase", "costliest"


def figures(report):
    return [getattr(report, name) for name in FIGURES]


def cost_of(record, name, judge="mcts"):
    """From the public functions alone, on the record's plain game."""
    for state, step in zip(record.positions(), (*record.steps, None), strict=True):
        if state.current_player is not None and record.agents[state.current_player] == name:
            chances = win_chances(state, judge)
            yield max(chances.values()) - (chances[state.game.action_id(step)] if step else 0)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("family")
    tournament(["greedy", "random"], games=8, layout=FAMILY, records=True, out=folder)
    return folder / "records.jsonl"


def random_network(folder, family):
    game, rng = Game(2, family), np.random.default_rng(0)
    shapes = (feature_count(tables_of(game).compiled), 16), (16, 8)
    layers = [(rng.normal(0, 0.3, shape), np.zeros(shape[1])) for shape in shapes]
    save_weights(path := folder / "v.safetensors", "value", layers, [game], {})
    return path


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return random_network(tmp_path_factory.mktemp("net"), FAMILY)


def test_a_familys_value_network_can_be_the_judge(file, network):
    records = read_records(file)
    costs = [sum(cost_of(one, "greedy", load(network, one.game))) for one in records]
    report = mistakes(file, layout=FAMILY, judge=network)
    assert report.lost == pytest.approx(sum(costs) / 8, abs=1e-4)


def test_the_replay_page_reviews_a_record_with_a_familys_network(tmp_path):
    """No shipped network fits this family, so the user's own is the judge."""
    family, file = "patterns@100:200", tmp_path / "records.jsonl"
    tournament(["greedy", "random"], 4, layout=family, out=tmp_path, records=True)
    network = random_network(tmp_path, family)
    httpx, record = pytest.importorskip("httpx"), [*read_records(file)][2]
    with serving("--replay", file, "--agents", f"net={network}") as address:
        path = f"{address.partition('#')[0]}api/files/{address.split('/')[-2]}/3/review"
        review = httpx.get(path, timeout=300, trust_env=False).json()
    costs = [c for c in cost_of(record, "greedy", load(network, record.game)) if c >= 0.02]
    found = [one["cost"] for one in review["costly"] if record.agents[one["seat"]] == "greedy"]
    assert "The judge is net" in review["verdict"]
    assert costs
    assert found == pytest.approx(costs, abs=1e-5)


def test_each_decision_is_judged_on_its_own_layout(file):
    report = mistakes(file, layout=FAMILY, judge="mcts")
    costs = [sum(cost_of(record, "greedy")) for record in read_records(file)]
    assert (report.judge, report.games, report.layout) == ("mcts", 8, "standard@100:200")
    assert report.lost == pytest.approx(sum(costs) / 8, abs=1e-5)
    assert figures(mistakes("greedy", "random", 8, layout=FAMILY, judge="mcts")) == figures(report)


def test_a_family_of_one_layout_has_that_layouts_figures():
    family, alone = (
        mistakes("greedy", games=6, players=3, layout=x) for x in (FAMILY[:1], FAMILY[0])
    )
    assert figures(family) == figures(alone)
    assert family.lost > 0
    assert alone.layout_seeds is None


def test_a_file_of_many_layouts_needs_their_family_and_leaves_out_the_rest(file):
    with pytest.raises(JungleError, match=r"line 3: .* a family such as standard@0:256"):
        mistakes(file)
    first = next(read_records(file)).game.layout
    part = mistakes(file, layout=FAMILY[(at := int(first.name[-2:])) : at + 1])
    assert (part.games, part.left_out) == (2, 6)
    assert figures(part) == figures(mistakes(file, layout=first))
    with pytest.raises(JungleError, match="no game with a layout of the family standard@0:100"):
        mistakes(file, layout="standard@0:100")


def test_lessons_show_their_games_layouts_and_the_report_opens_again(file, tmp_path):
    report = mistakes(file, layout=FAMILY, top=8, out=tmp_path)
    assert load_mistakes(tmp_path) == report
    page, records = (tmp_path / "mistakes.html").read_text("utf-8"), list(read_records(file))
    assert len({report.state(one).game for one in report.costliest}) > 1
    for one in report.costliest:
        game = records[one.game - 1].game
        assert report.state(one).game.layout == game.layout
        assert f"Game {one.game} on {game.layout.name}," in page
        assert draw_sheet(game.state_from_json(one.position), 0, f"Seat 1: {one.agents[0]}") in page


def test_the_sample_of_a_familys_report_opens_its_positions():
    report = load_mistakes(DATA / "mistakes-v2-family.json")
    assert report.layout_seeds == "0:16"
    assert report.state(report.costliest[0]).game.layout in LayoutFamily(range(16), "mini")


def test_a_text_agent_is_shown_its_layout_and_its_saved_forfeits_are_judged(tmp_path):
    questions = []

    def make(game, seed):
        def ask(messages):
            questions.append(question := messages[0]["content"])
            move = question.rpartition("\n- ")[2].partition(" = ")[0]
            return f"Move: {move}" if len(questions) % 6 else "no idea"

        return TextAgent(ask, game, retries=0)

    report = mistakes(
        make, "greedy", 4, layout=FAMILY, judge="mcts", on_illegal="forfeit", out=tmp_path
    )
    records = list(read_records(saved := tmp_path / "games/records.jsonl"))
    costs = [sum(cost_of(record, report.agent)) for record in records]
    assert (report.forfeits, report.lost) == (4, pytest.approx(sum(costs) / 4, abs=1e-5))
    assert mistakes(saved, layout=FAMILY, name=report.agent, judge="mcts").lost == report.lost

    asked = questions.copy()
    for record in records:
        state = [*record.positions()][-1]
        questions[:] = []
        make(record.game, 0).act(state)
        assert questions[0] in asked


def test_a_forfeit_in_a_family_costs_the_agents_further_seats_too(tmp_path):
    class Illegal:
        def act(self, state):
            return -1 if state.round == 3 else state.legal_actions()[0]

    options = {"games": 6, "players": 3, "records": True, "on_illegal": "forfeit"}
    tournament({"bad": Illegal(), "good": "greedy"}, layout=FAMILY[:1], out=tmp_path, **options)
    file = tmp_path / "records.jsonl"
    family, alone = (mistakes(file, name="bad", layout=x) for x in (FAMILY, FAMILY[0]))
    assert family.forfeits == 6
    assert figures(family) == figures(alone)


def test_the_position_of_an_agents_error_opens_in_the_family(tmp_path):
    shown = []

    class Failing:
        def act(self, state):
            shown.append(state)
            raise RuntimeError

    with pytest.raises(AgentError):
        mistakes(Failing(), games=4, layout=FAMILY, out=tmp_path)
    restored = Game(2, FAMILY).state_from_json((tmp_path / "position.json").read_bytes())
    assert restored == shown[-1]
    assert restored.game.layout in FAMILY
