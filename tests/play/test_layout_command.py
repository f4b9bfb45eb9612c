"""jungle layout, as someone who owns the box uses it."""

import io
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from jungle_cli.commands.layout import main
from jungle_env import load_layout, random_layout
from jungle_eval import tournament

ROW = re.compile(r"^(\S.*?) +([\d.]+)%? +(-?[\d.]+)%? to ([\d.]+)%? *$", re.MULTILINE)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        try:
            main(line.split(" "))
            ended = 0
        except SystemExit as stop:
            ended = stop.code
        printed = capsys.readouterr()
        assert ended == status, printed.err
        return printed.out + printed.err

    return run


def edit(file, *changes):
    text = Path(file).read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    Path(file).write_text(text)


def figures(report):
    return {label: tuple(map(float, numbers)) for label, *numbers in ROW.findall(report)}


def test_help_does_not_load_numba():
    code = "import sys, jungle_cli.commands.layout; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("options", "expected", "name"),
    [
        ("", load_layout("standard"), "mine"),
        (" --like patterns --name ours", load_layout("patterns"), "ours"),
        (" --seed 0", random_layout(0), "random-0"),
        (" --seed 5 --like standard", random_layout(5, like="standard"), "standard-shuffled-5"),
    ],
)
def test_new_writes_the_layout_that_was_asked_for(run, options, expected, name):
    run(f"new mine.toml{options}")
    written = load_layout("mine.toml")
    assert (written.fingerprint, written.name) == (expected.fingerprint, name)


def test_new_never_replaces_a_file(run):
    Path("mine.toml").write_text("an evening of typing")
    assert "exists already" in run("new mine.toml", status=2)
    assert Path("mine.toml").read_text() == "an evening of typing"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("new patterns", "must end in .toml"),
        ("new missing/a.toml", "No such file or directory: 'missing/a.toml'"),
        ("new a.toml --like standart", "did you mean 'standard'"),
        ("new a.toml --seed -1", "seed must be"),
        ("new a.toml --name a\x1b[2Jb", "control character"),
        ("check", "at least one layout"),
        ("check a\x1b[2J.toml", "no such file"),
        ("show standard --out a.pdf", "must end in .svg or .png"),
        ("check standard@0:9", "a single layout is needed here"),
        ("show standard@0:9", "a single layout is needed here"),
        ("new a.toml --like standard@0:9", "a single layout is needed here"),
        ("balance standard --games 0", "games must be"),
        ("balance standard --players 5", "players must be"),
        ("balance standard --agent gready", "greedy"),
    ],
)
def test_bad_input_is_named_and_leaves_no_file(run, line, message):
    printed = run(line, status=2)
    assert message in printed
    assert "\x1b" not in printed
    assert not list(Path().iterdir())


def test_a_family_of_one_layout_has_that_layouts_balance(run):
    run("new one.toml --like standard --seed 3")
    family, alone = (run(f"balance {layout} --games 40") for layout in ("standard@3:4", "one.toml"))
    assert ROW.findall(family) == ROW.findall(alone) != []


def test_check_lists_every_fault_of_every_file(run):
    run("new bad.toml")
    edit("bad.toml", ("[1, 3]", "[1, 9]"), ('"star", "pink", "star"', '"star", "pnik", "star"'))
    printed = run("check bad.toml missing.toml standard", status=2)
    assert "bad.toml: green.rows[0].between[1]: unknown prize 'pnik'" in printed
    assert "bad.toml: purple.crates[4].bunches[1]" in printed
    assert "bad.toml: 2 faults" in printed
    assert "missing.toml: 1 fault\n" in printed
    assert "standard: valid" in printed


def test_check_summarises_a_valid_layout(run):
    printed = run("check standard")
    assert "12 green, 12 blue, 13 pink, 11 purple" in printed
    assert "fits every published count" in printed
    assert "note:" not in printed


def test_check_notes_likely_slips_without_refusing(run):
    run("new mine.toml")
    edit(
        "mine.toml",
        ('coconuts = ["", ', "coconuts = ["),
        ('row_prizes = ["star", "star"]', 'row_prizes = ["star"]'),
        ('"joker"]', '"elephant"]'),
        ("butterfly:white", "butterfly:red"),
    )
    printed = run("check mine.toml")
    assert "coconuts: 12 here, 13 in the published game" in printed
    assert "two bottom rows" in printed
    assert "no die has the face butterfly:white" in printed
    assert "cannot complete green" in printed
    assert "fits every" not in printed


def test_a_name_that_the_terminal_cannot_show_is_spelt_out(run, monkeypatch):
    run("new mine.toml --name café")
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii")
    monkeypatch.setattr(sys, "stdout", terminal)
    run("check mine.toml")
    assert rb"caf\xe9" in terminal.buffer.getvalue()


def test_show_draws_an_svg_and_replaces_one_only_when_told(run):
    run("show standard")
    first = Path("standard.svg").read_bytes()
    assert ElementTree.fromstring(first).tag.endswith("svg")
    assert "--overwrite" in run("show patterns --out standard.svg", status=2)
    assert Path("standard.svg").read_bytes() == first
    run("show patterns --out standard.svg --overwrite")
    assert Path("standard.svg").read_bytes() != first


def test_show_draws_a_png(run):
    pytest.importorskip("resvg_py")
    run("show patterns --out sheet.PNG")
    assert Path("sheet.PNG").read_bytes().startswith(b"\x89PNG")


def test_balance_agrees_with_a_tournament_of_two_copies(run):
    found = figures(run("balance standard --agent greedy --games 3000"))
    results = tournament(["greedy", "greedy"], games=6000, seed=1)
    habits = results.agents[0].habits
    assert found["rounds"][0] == pytest.approx(results.length.rounds, abs=0.4)
    assert found["won by seat 1"][0] == pytest.approx(100 * results.seats[0].score, abs=4)
    assert found["stars of a player"][0] == pytest.approx(sum(habits.stars.values()), abs=0.25)


def test_balance_counts_each_game_once(run):
    # Copies of one game would have no spread, and one game has no interval.
    _, low, high = figures(run("balance standard --games 2 --seed 1"))["rounds"]
    assert low < high
    assert "unknown" in run("balance standard --games 1")
    assert run("balance standard --games 101 --players 3").startswith("101 games")


def test_balance_shares_out_the_wins_and_repeats_with_its_seed(run):
    line = "balance patterns --players 4 --games 300"
    found = figures(run(line))
    assert sum(found[f"won by seat {at}"][0] for at in range(1, 5)) == pytest.approx(100, abs=0.3)
    assert all(low <= mean <= high for mean, low, high in found.values())
    assert found == figures(run(line)) != figures(run(f"{line} --seed 1"))


def test_balance_names_the_only_category_that_can_end_the_game(run):
    run("new mine.toml")
    text = Path("mine.toml").read_text()
    dice = "dice = " + str([["banana"] * 6] * 5)
    Path("mine.toml").write_text(re.sub(r"dice = \[.*?\n\]", dice, text, flags=re.DOTALL))
    found = figures(run("balance mine.toml --games 50"))
    endings = [figure[0] for label, figure in found.items() if label.startswith("ended by")]
    assert endings == [0, 0, 0, 100]


def test_balance_reports_games_that_are_cut_off_and_tied(run):
    found = figures(run("balance standard --games 200 --max-rounds 1"))
    assert found["cut off after round 1"][0] == 100
    assert found["tied for the win"][0] > 40
    assert found["stars of the winner"][0] > found["stars of a player"][0]
