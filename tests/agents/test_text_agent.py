"""A chat function as an agent: its prompt, its retries, its errors and its transcripts."""

import hashlib
import json
import random
import shutil
from pathlib import Path

import pytest

import jungle_env
from generated_layouts import generated_layout
from jungle_agents import TextAgent
from jungle_env import IllegalActionError, JungleError
from jungle_env.layouts.loading import layout_from_dict
from positions import BANANA, ELEPHANT, JOKER, LEFT, RIGHT, USELESS, Position

SAMPLE = Path(__file__).parents[1] / "data/transcripts-v1.jsonl"
STATE = Position([BANANA, JOKER, BANANA, ELEPHANT, JOKER]).state
GAME = STATE.game


class Script:
    """Gives these answers in turn, and keeps what it was sent."""

    def __init__(self, *answers):
        self.answers, self.calls = iter(answers), []

    def __call__(self, messages):
        self.calls.append(messages)
        if isinstance(answer := next(self.answers), BaseException):
            raise answer
        return answer


def prompts(game, seed):
    """Each position with a choice in a random game, and its prompt."""
    luck, state = random.Random(seed), game.new_state()
    while not state.is_terminal and state.round < 40:
        legal = range(6) if state.is_chance else state.legal_actions()
        step = legal[int(luck.random() * len(legal))]
        if not state.is_chance:
            ask = Script(game.action_names[step])
            assert TextAgent(ask, game, retries=0).act(state) == step
            assert len(ask.calls) == (len(legal) > 1)
            yield from ((state, messages[0]["content"]) for messages in ask.calls)
        state.apply(step)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("seed", range(3))
def test_the_prompt_has_the_sheets_the_dice_and_exactly_the_legal_moves(seed):
    game = jungle_env.Game(2 + seed, layout_from_dict(generated_layout(seed + 1), "generated"))
    for state, prompt in prompts(game, seed):
        assert f"You are player {state.current_player}," in prompt
        # A state's own text has a headline and the dice, and then a paragraph for each sheet.
        dice, *sheets = str(state).split("\n\n")[: 1 + game.players]
        assert all(part in prompt for part in [*dice.splitlines(), *sheets])
        assert all(", ".join(faces) in prompt for faces in game.layout.dice)
        moves = [line[2:].split(" = ") for line in prompt.splitlines() if line.startswith("- ")]
        assert [game.action_id(name) for name, _ in moves] == state.legal_actions()


def test_the_wording_of_version_1_never_changes():
    """A change to jungle_env/words fails here. Keep the old words, or raise PROMPT_VERSION."""
    digest, phases = hashlib.sha256(), set()
    for players, layout, seed in [(2, "standard", 1), (3, "patterns", 3), (4, "mini", 2)]:
        for state, prompt in prompts(jungle_env.Game(players, layout), seed):
            digest.update(prompt.encode())
            phases.add(state.phase)
    TextAgent(ask := Script("pass"), GAME).act(state := Position(USELESS).state)
    digest.update(ask.calls[0][0]["content"].encode())
    phases.add(state.phase)
    assert phases == {"color", "joker", "cross", "fountain", "bonus", "reroll"}
    assert (TextAgent(str, GAME).prompt_version, digest.hexdigest()[:16]) == (1, "b4507380e8803909")


def test_the_sample_transcript_is_what_is_written_today(tmp_path):
    path = tmp_path / "new folder" / "talk.jsonl"
    for line in lines_of(SAMPLE):
        answers = [one["content"] for one in line["messages"] if one["role"] == "assistant"]
        state = GAME.state_from_json(json.dumps(line["state"]))
        action = TextAgent(Script(*answers), GAME, retries=5, transcripts=path).act(state)
        assert GAME.action_names[action] == line["move"]
    newer = {"format": 2, "reading": "lenient"}
    assert lines_of(path) == [line | newer for line in lines_of(SAMPLE)]


def test_a_move_says_what_it_wins():
    state = Position(
        [LEFT, RIGHT, ELEPHANT, ELEPHANT, ELEPHANT], crossed=["coconut:0", "coconut:1"]
    )
    TextAgent(ask := Script("pass"), GAME).act(state.play("color:pink", "coconut").state)
    assert "- pass = gives up the green bonus\n" in ask.calls[0][0]["content"]
    state = Position([BANANA] * 5, crossed=["banana:0:0"]).play("color:purple").state
    TextAgent(ask := Script("banana:0:1"), GAME).act(state)
    assert "bunch 2 of crate 1 (1 banana) and wins a pink bonus" in ask.calls[0][0]["content"]


def test_it_asks_again_with_the_reason_and_forgets_between_decisions():
    ask = Script("<think>long</think>", "banana:0:0 " + "x" * 9000, "color:pink", "color:blue")
    agent = TextAgent(ask, GAME)
    assert [GAME.action_names[agent.act(STATE)] for _ in range(2)] == ["color:pink", "color:blue"]
    assert [len(messages) for messages in ask.calls] == [1, 3, 5, 1]
    assert [one["role"] for one in ask.calls[2]] == ["user", "assistant"] * 2 + ["user"]
    _, empty, no_move, long, illegal = (one["content"] for one in ask.calls[2])
    assert empty == "(no answer)" and len(long) < 2100
    assert "names no move" in no_move and "color:green, color:blue" in no_move
    assert "banana:0:0, which is not a legal move" in illegal


def test_after_its_retries_it_has_played_illegally(tmp_path):
    ask = Script("", "no idea " * 1000)
    with pytest.raises(IllegalActionError, match=r"2 tries.*names no move.*no idea") as caught:
        TextAgent(ask, GAME, retries=1, transcripts=tmp_path / "talk").act(STATE)
    assert len(str(caught.value)) < 300
    (line,) = lines_of(tmp_path / "talk")
    assert (line["move"], line["problem"]) == (None, "names no move")
    assert line["messages"][-1]["content"] == "no idea " * 1000


@pytest.mark.parametrize("fault", [TimeoutError("slow"), IllegalActionError("own"), None, b"pass"])
def test_a_fault_of_ask_is_no_illegal_move_and_earlier_answers_are_kept(fault, tmp_path):
    with pytest.raises(JungleError, match=r"^ask ") as caught:
        TextAgent(Script("Hmm.", fault), GAME, transcripts=tmp_path / "talk").act(STATE)
    assert type(caught.value) is JungleError
    assert lines_of(tmp_path / "talk")[0]["messages"][-1]["content"] == "Hmm."


def test_transcripts_are_added_to_a_file_that_was_cut_short(tmp_path):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    path.write_bytes(before := b"\xef\xbb\xbf" + path.read_bytes()[:-20])
    TextAgent(Script("\ud83d\nMove: color:blue"), GAME, transcripts=path).act(STATE)
    old, new, _ = path.read_bytes().rsplit(b"\n", 2)
    assert old == before and json.loads(new)["move"] == "color:blue"


def test_bad_arguments_are_refused_before_any_call(tmp_path):
    records = shutil.copy(SAMPLE.with_name("records-v1.jsonl"), tmp_path)
    (wide := tmp_path / "wide").write_text(SAMPLE.read_text(), "utf-16")
    for arguments, message in [
        ({"transcripts": wide}, "saved as UTF-8"),
        ({"ask": "gpt"}, "ask must be a function"),
        ({"game": "standard"}, "game must be"),
        ({"retries": -1}, "retries must be"),
        ({"transcripts": True}, "must be the path of a file"),
        ({"transcripts": tmp_path}, "is a folder"),
        ({"transcripts": records}, "does not begin with a transcript .expected a file of"),
        ({"transcripts": Path(records, "talk")}, "cannot be written"),
    ]:
        with pytest.raises(JungleError, match=message):
            TextAgent(**{"ask": Script(), "game": GAME} | arguments)
    with pytest.raises(JungleError, match="nothing to decide"):
        TextAgent(Script(), GAME).act(GAME.new_state())
    with pytest.raises(JungleError, match="was made for"):
        TextAgent(Script(), jungle_env.Game(3)).act(STATE)
