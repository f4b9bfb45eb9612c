"""How a language model's answer is read."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jungle_env
from generated_layouts import shipped_layout
from jungle_agents import TextAgent, move_reward, read_move
from jungle_env.layouts.loading import layout_from_dict
from positions import BANANA, ELEPHANT, FLOWER, JOKER, LEFT, RIGHT, USELESS, Position

FUZZ = settings(max_examples=200, derandomize=True, deadline=None, database=None)

COLOR = Position([BANANA, JOKER, BANANA, ELEPHANT, JOKER]).state
ROLE = Position([BANANA, JOKER, BANANA, ELEPHANT, JOKER]).play("color:pink").state
REROLL = Position(USELESS).state
CROSS = Position([BANANA] * 5).play("color:purple").state
GREEN_BONUS = (
    Position([LEFT, RIGHT, ELEPHANT, ELEPHANT, ELEPHANT], crossed=["coconut:0", "coconut:1"])
    .play("color:pink", "coconut")
    .state
)
PINK_BONUS = (
    Position([BANANA, FLOWER, ELEPHANT, ELEPHANT, ELEPHANT], crossed=["banana:0:0"])
    .play("color:purple", "banana:0:1")
    .state
)


def read(state, answer):
    """The move, or else the error's message."""
    try:
        return state.game.action_names[TextAgent(lambda _: answer, state.game, 0).act(state)]
    except jungle_env.IllegalActionError as error:
        return str(error)


@pytest.mark.parametrize(
    "answer",
    [
        "COLOR:BLUE",
        "I'd go with **Color : Blue**!",
        "[Reasoning]\nThe fountain is nearly full.\nMove: color:blue",
        "\ufeffColour : Blue.\r\n",
        "I'd go with **color:blue**!",
        "**color**:**blue**",
        "__color:blue__",
        "```text\ncolor:blue\n```",
        "color：blue",
        "The best color: color:blue",
        "color:blue, yes, color:blue.",
        "color:blue, and then fountain:green.",
        "Bananas can wait, so I take color:blue.",
        '{"reason": "color:pink is worse", "move": "color:blue"}',
        '```json\n{\n "Action":\n "color:blue",\n "reason": "color:pink is weak"\n}\n```',
        "<think>color:pink? Move: color:green</think>color:blue",
        "color:pink, or not?</THINK>\ncolor:blue",
        "color:pink or color:green? Neither.\n\nMove: color:blue",
        "color:pink is weak. Move: color:blue",
        "color:pink is weak.\n### **Final Answer:**\n`color:blue`",
        "color:pink is weak, so $\\boxed{\\text{color:blue}}$",
        "color:pink is weak <answer>color:blue</answer>",
        "Move: color:blue\n**Reason:** color:pink is weak. This gives two crosses.",
        "If they take the bananas, I lose.\nMove: color:blue",
        "Move: color:pink\nActually, final move: color:blue",
        "<answer>\ncolor:blue\n</answer>",
        "Decision: which colour? color:pink, or so I thought.\nMove: color:blue",
        "[THINK]Move: color:pink[/THINK]Move: color:blue",
        "<|channel>thought\nMove: color:pink<channel|>Move: color:blue",
        "<|channel|>analysis<|message|>color:pink<|end|><|channel|>final<|message|>color:blue",
        "color:pink is weak <move>color:blue</move>",
        "Move: color:blue because color:pink is weak",
        "I considered color:pink. My final answer is color:blue.",
        '{"move": "color:blue", "reason": "color:pink or color:green is worse"}',
        "Move: color:pink\nNo, that is wrong.\nFinal move: color:blue",
        "Move: color:pink\n\nBlue wins a star.\n\nMove: color:blue",
        "Move: color:pink\n\nBlue wins a star.\n\n**Move: color:blue** 🎲",
        "- Move: color:blue\n  A star.\n- Move: color:pink\n  Less.\n\nMove: color:blue",
        "Blue wins a star.\n\n✅ **Move: color:blue**",
        "➡️ Move: 🔵 color:blue ✔️",
        "蓝色最好。Move: color:blue。",
        "Move：「color:blue」！",
        "哪个最好？Move: color:blue",
        "«Move: color:blue»",
        "नीला। Move: color:blue।",
        "**Move: color:blue**<|im_end|>",
    ],
)
def test_the_move_is_found_in_a_talkative_answer(answer):
    assert read(COLOR, answer) == "color:blue"


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("", "names no move"),
        ("Blue, I think.", "names no move"),
        ("1", "names no move"),
        ("watercolor:blue", "names no move"),
        ("<think>color:blue is best, and", "names no move"),
        ("color:pink is weak.\nMove: the other one", "names no move"),
        ("color:blue or color:pink", "more than one move (color:blue, color:pink)"),
        ("color:blue\ncolor:pink", "more than one move"),
        ("Move: color:blue or color:pink", "more than one move"),
        ("Move: color:blue or pink", "more than one move (color:blue, color:pink)"),
        ("Move: **color:blue**/**pink**", "more than one move"),
        ("- Move: color:blue\n- Move: color:pink", "more than one move"),
        ("🔵 Move: color:blue\n🌸 Move: color:pink", "more than one move"),
        ("✅ Move: color:blue\nA star.\n❌ Move: color:pink", "more than one move"),
        ("❌ Move: color:pink", "does not clearly choose"),
        ("Move: color:pink ❌", "does not clearly choose"),
        ("Move: color:pink？", "does not clearly choose"),
        ("Move: color:pink。不对，喷泉更好。", "does not clearly choose"),
        ("color:pink 🤮", "does not clearly choose"),
        ("Move: color:blue\nActually, color:pink.", "more than one move"),
        ("One good move: color:blue.\nAnother is color:pink.", "more than one move"),
        ("color:red, since color:blue is weak", "more than one move"),
        ("I would not play color:blue.", "only says not to play color:blue"),
        ("Not color:blue.", "only says not to play color:blue"),
        ("Move: color:blue/pink", "more than one move"),
        ("Move: color:purple\n\nCorrected move: color:blue", "more than one move"),
        ("Move: color:purple\n\nSorry, I meant blue.", "more than one move"),
        ("Move: color:blue\nIt beats color:pink.", "more than one move"),
        ("Move: color:purple\nFinal move: the fountain", "names no move after its last mark"),
        ("Move: color:purple\nWait, that wastes the jokers.", "does not clearly choose"),
        ('{"move": "blue", "reason": "color:purple gives less"}', "more than one move"),
        ("Move: fountain\nReason: color:purple gives less", "does not clearly choose"),
        ("color:pink wastes the jokers. The fountain it is.", "does not clearly choose"),
        ("Avoid:\ncolor:pink", "does not clearly choose"),
        ("If they play, move: color:pink.", "does not clearly choose"),
        ("If the dice stay, I take color:pink.", "does not clearly choose"),
        ("Move: color:pink\nNee, liever de fontein.", "does not clearly choose it and end there"),
        ("I take color:pink. Scratch that.", "does not clearly choose"),
        ("Move: color:blue, scratch that", "does not clearly choose"),
        ("Move: color:blue (just kidding)", "does not clearly choose"),
        ("Move: color:blue - I'll take the bananas", "does not clearly choose"),
        ("I'll take color:blue, unless it is full", "does not clearly choose"),
        ("color:pink?", "does not clearly choose"),
        ("color:pink ist schlecht.", "does not clearly choose"),
        ("color:blueish", "names color:blueish, which is not a legal move"),
        ("color:blue:1", "names color:blue:1, which is not a legal move"),
        ("color:blue is weak.\nMove: banana:0:0", "names banana:0:0, which is not a legal move"),
        ("pass", "names pass, which is not a legal move"),
    ],
)
def test_an_answer_without_one_legal_move_is_refused_with_the_reason(answer, reason):
    assert reason in read(COLOR, answer)


@pytest.mark.parametrize(
    ("state", "answer", "outcome"),
    [
        (GREEN_BONUS, "Pass.", "pass"),
        (GREEN_BONUS, "I'll pass, since nothing helps.", "pass"),
        (GREEN_BONUS, "The best move is to pass because nothing helps.", "pass"),
        (GREEN_BONUS, "There is no good flower so I pass.", "pass"),
        (GREEN_BONUS, "Move: pass to be safe", "does not clearly choose"),
        (PINK_BONUS, "I'll take the coconut.", "coconut"),
        (PINK_BONUS, "I won't take the coconut.", "does not clearly choose"),
        (GREEN_BONUS, "I'll pass.", "pass"),
        (GREEN_BONUS, "flower:0:1 is too good to pass up", "flower:0:1"),
        (GREEN_BONUS, "I won't pass. flower:0:1", "more than one move"),
        (GREEN_BONUS, "With flower:0:1 I pass my rival.", "more than one move"),
        (GREEN_BONUS, "Move: pass to keep flower:0:1 open", "more than one move"),
        (REROLL, "Reroll: no", "does not clearly choose"),
        (REROLL, '{"reroll": false}', "does not clearly choose"),
        (REROLL, "I will skip reroll and keep these dice.", "does not clearly choose"),
        (REROLL, "Move: keep\n\nReroll would be risky.", "does not clearly choose"),
        (REROLL, "Move: reroll - not worth it", "does not clearly choose"),
        (REROLL, "Action: reroll (declined)", "does not clearly choose"),
        (REROLL, "Move: reroll\nI changed my mind: keep the dice.", "does not clearly choose"),
        (REROLL, "Move: reroll = false", "does not clearly choose"),
        (REROLL, "I'd reroll, had I worse dice.", "does not clearly choose"),
        (REROLL, "Move: ~~reroll~~ pass", "pass"),
        (REROLL, "I'll re-roll.", "reroll"),
        (GREEN_BONUS, "I will pass the dice to you.", "does not clearly choose"),
        (GREEN_BONUS, "It makes no sense to pass.", "does not clearly choose"),
        (GREEN_BONUS, "flower:0:1 or pass", "more than one move"),
        (GREEN_BONUS, "Move: flower:0:1 or 2", "does not clearly choose"),
        (GREEN_BONUS, "I'll pass on flower:0:1.", "more than one move"),
        (GREEN_BONUS, "flower:0:11", "names flower:0:11, which is not"),
        (PINK_BONUS, "It wins nothing yet. I choose `coconut`.", "coconut"),
        (PINK_BONUS, "I give up the coconut.", "does not clearly choose"),
        (PINK_BONUS, "I hold a coconut:left.", "which is not a legal move"),
        (REROLL, "I re-roll the dice rather than pass.", "more than one move"),
        (REROLL, "I do not want to reroll, so I pass.", "more than one move"),
        (REROLL, "reroll or pass?", "more than one move"),
        (ROLE, "For the joker: joker : coconut : left + right", "joker:coconut:left+right"),
    ],
)
def test_a_move_is_told_from_an_ordinary_word(state, answer, outcome):
    found = read(state, answer)
    assert found == outcome or (" " in outcome and outcome in found)


@pytest.mark.parametrize(
    ("answer", "counts"),
    [
        ("Move: color:blue", True),
        ("Move: color:pink\r\nNo.\r\n move: Color:Blue \r\n\r\n", True),
        ("<think>Move: color:pink</think>Move: color:blue", True),
        ("", False),
        ("color:blue", False),
        ("Move: color:red", False),
        ("Move: color:blue.", False),
        ("**Move: color:blue**", False),
        ("Well. Move: color:blue", False),
        ("Move: color:blue\nThat is all.", False),
        ("<think>\nMove: color:blue", False),
    ],
)
def test_the_strict_reading_takes_only_a_last_line_with_the_move(answer, counts):
    blue = COLOR.game.action_id("color:blue")
    assert read_move(answer, COLOR, strict=True) == (blue if counts else None)


@pytest.mark.parametrize(
    "end",
    ["<|im_end|>\n", "<|eot_id|>", " </s>", "<|return|>", "<end_of_turn>", "<｜end▁of▁sentence｜>"],
)
def test_the_tokens_that_end_and_pad_a_turn_are_dropped(end):
    answer = f"Move: color:blue{end}{'<pad>' * 50}"
    assert read_move(answer, COLOR, strict=True) == COLOR.game.action_id("color:blue")
    assert move_reward([answer], [["color:blue"]], [[0.25]]) == [-0.25]


@pytest.mark.parametrize(
    "plan",
    [
        "Move: {a}\nMove: {b}",
        "Move: {a}\nMove: {b}\nMove: {b}",
        "Move: {a} first\n\nThen, if I still can:\nMove: {b}",
        "**Move: {a}**\nAnd with the rest:\n**Move: {b}**",
        "1. Move: {a}\n2. Move: {b}",
        "Move 1: {a}\nMove 2: {b}\nFinal move: {b}",
        "Step 1: Move: {a}\nStep 2: Move: {b}",
        "- First move: {a}\n- Final move: {b}",
        "Move: {a} → {b}",
    ],
)
@pytest.mark.parametrize("state", [CROSS, ROLE])
def test_a_plan_is_never_read_as_its_last_move(state, plan):
    a, *_, b = names = [state.game.action_names[action] for action in state.legal_actions()]
    answer = plan.format(a=a, b=b)
    assert "more than one move" in read(state, answer)
    assert move_reward([answer], [names], [[0.0] * len(names)]) == [-1]


@pytest.mark.parametrize(
    "answer",
    [
        "Move: {a}\nWait, that wastes one.\nMove: {b}",
        "- Move: {a}\n  One.\n- Move: {b}\n  Two.\n\nMove: {b}",
        "One possible move: {a}\nMove: {b}",
        "Move: {b}\nMove: {a}\nSo, to begin:\nMove: {b}",
    ],
)
def test_a_correction_or_a_list_of_options_is_no_plan(answer):
    a, *_, b = [CROSS.game.action_names[action] for action in CROSS.legal_actions()]
    assert read_move(answer.format(a=a, b=b), CROSS, strict=True) == CROSS.game.action_id(b)


def test_move_reward_leaves_out_the_rows_of_another_task():
    moves, costs = [["pass", "coconut"], None], [[0.25, 0.0], None]
    assert move_reward(["Move: pass", {"any": "form"}], moves, costs) == [-0.25, None]


def test_read_move_refuses_what_is_no_answer_or_no_decision():
    with pytest.raises(jungle_env.JungleError, match="must be a string"):
        read_move(None, COLOR)
    with pytest.raises(jungle_env.JungleError, match="nothing to decide"):
        read_move("pass", COLOR.game.new_state())


def awkward_positions():
    """Names that start with other names, in a long row and among the kinds."""
    layout = shipped_layout("standard")
    rows = layout["green"]["rows"]
    rows[1]["flowers"] += ["hibiscus"] * 8
    for kind in ("red_", "red-2", "red_wing", "rouge-é", "pass"):
        rows.append({"butterfly": kind, "flowers": ["hibiscus"], "between": []})
    game = jungle_env.Game(2, layout_from_dict(layout, "awkward"))
    roles = game.position(table=[JOKER] * 5)
    roles.apply("color:green")
    flowers = roles.clone()
    for role in ["butterfly:yellow", "flower:hibiscus", "leave", "leave", "leave"]:
        flowers.apply(f"joker:{role}")
    return roles, flowers


STATES = [COLOR, ROLE, REROLL, GREEN_BONUS, PINK_BONUS, *awkward_positions()]
CASES = st.sampled_from([str, str.upper, str.title])
WRAPPERS = st.sampled_from(["{}", "**{}**", "`{}`", '"{}"', "*{}*", "[{}]", "“{}”"])
COLONS = st.sampled_from([":", " : ", ": "])
TALK = st.sampled_from(["", "Hmm.\n", "I can't pass up a star. ", "<think>pass, coconut</think>"])


@st.composite
def two_moves(draw):
    """A position, one of its moves, and that move and another as a model might write them."""
    state = draw(st.sampled_from(STATES))
    names = [state.game.action_names[action] for action in state.legal_actions()]
    pair = draw(st.permutations(names))[:2]
    written = [draw(WRAPPERS).format(draw(CASES)(n).replace(":", draw(COLONS))) for n in pair]
    return state, pair[0], *written


@FUZZ
@given(two_moves(), TALK)
def test_one_move_is_found_however_it_is_written_and_two_are_never_guessed_between(moves, talk):
    state, name, written, other = moves
    assert read(state, f"{talk}I choose {written}.") == name
    assert read(state, f"{talk}It is {other} or {written}.\nMove: {written}") == name
    assert "more than one move" in read(state, f"{talk}It is {other} or {written}.")


@FUZZ
@given(st.text() | st.text('movecolr:blu <>/think*"\n'))
def test_no_text_before_the_final_move_hides_it_or_causes_a_crash(text):
    assert read(COLOR, text).startswith(("color:", "no move in 1 try"))
    assert read(COLOR, f"{text}</think>\nFinal move: color:blue") == "color:blue"


@FUZZ
@given(st.sampled_from(STATES), st.data())
def test_the_lenient_reading_takes_whatever_the_strict_one_takes(state, data):
    names = [state.game.action_names[action] for action in state.legal_actions()]
    moves = st.sampled_from(names).map("Move: {}".format)
    lines = data.draw(st.lists(moves | moves.map("- {}?".format) | TALK | st.text(), max_size=4))
    answer = "\n".join([*lines, data.draw(moves)])
    assert read_move(answer, state, strict=True) in (None, read_move(answer, state))


@pytest.mark.parametrize("filler", ["<think>", " ", "\n", "*", "color: ", "Move:", "pass ", "a"])
def test_a_very_long_answer_is_read(filler):
    assert read(COLOR, f"{filler * 20_000}.\nI pick color:blue").startswith(
        "no move" if filler == "<think>" else "color:blue"
    )
