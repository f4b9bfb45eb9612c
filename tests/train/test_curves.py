"""`jungle curves`, on run folders that are written here."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from safetensors.numpy import save_file

from jungle_cli.commands.curves import main
from jungle_train.ppo.settings import PpoSettings
from jungle_train.runs.folder import FORMAT, hyperparameters

DATA = Path(__file__).parents[1] / "data"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(name, scores=(0.4, 0.6), method="ppo", **changes):
    """A folder with released settings, and a score after each 1,000 steps or games."""
    sample, unit = ("run-v1", "steps") if method == "ppo" else ("value-run-v1", "games")
    document = json.loads((DATA / sample / "settings.json").read_text())
    document["settings"] |= changes
    counts = document["settings"]["players"]
    columns = [f"greedy/{n}p/{part}" for n in counts for part in ("score", "low", "high")]
    rows = [[unit, "seconds", *columns], [500, 0.5, *[""] * len(columns)]]
    for point, score in enumerate(scores, 1):
        cells = [round(score + offset, 5) for offset in (0, -0.02, 0.02)] * len(counts)
        rows.append([1000 * point, 1000.25 * point, *cells])
    Path(name).mkdir()
    Path(name, "settings.json").write_text(json.dumps(document))
    Path(name, "progress.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return name


def texts(*runs):
    main([*runs, "--out", "curves.svg", "--overwrite"])
    return {
        "".join(text.itertext()) for text in ElementTree.parse("curves.svg").findall(".//{*}text")
    }


def test_seeds_become_one_line_with_students_interval_as_far_as_all_have_come(capsys):
    seeds = [
        run("a", (0.4, 0.58, 0.9), seed=0),
        run("b", (0.4, 0.60), seed=1, threads=8),
        run("c", (0.4, 0.62, 0.9), seed=2, device="cuda"),
    ]
    assert "ppo (3 seeds)" in texts(*seeds, "./a/")
    # 4.303 × 2% / √3 is 4.97%.
    assert "60.0% (55.0% to 65.0%) after 2,000 steps" in capsys.readouterr().out


def test_the_legend_names_just_what_differs_and_keeps_it_as_text():
    odd = "$a_$<b>&\\x.py:$"
    found = texts(run("a", opponents=[odd]), run("b", seed=1), run("c", seed=2))
    assert {f"opponents={odd} (1 seed)", "opponents=self random (2 seeds)"} <= found


def test_a_line_says_that_it_was_taught_even_through_its_source():
    assert "ppo (1 seed, taught by judge)" in texts(run("a", teacher="judge"))
    document = json.loads((path := Path(run("b"), "settings.json")).read_text())
    path.write_text(json.dumps(document | {"init": {"taught_by": "perfect"}}))
    assert "ppo (1 seed, taught by perfect)" in texts("b")


def test_keeping_snapshots_makes_no_other_experiment():
    assert "ppo (2 seeds)" in texts(run("a"), run("b", seed=1, keep_snapshots=True))


def test_a_stored_run_has_a_panel_for_each_kind_of_decision():
    kinds = {"choosing a colour", "a joker's role", "where to cross", "taking a bonus"}
    assert kinds <= texts(str(DATA / "judged-run-v4"), "--cost")
    assert not kinds & texts(str(DATA / "judged-run-v4"))


def test_the_sample_of_the_newest_format_lists_every_setting():
    document = json.loads((DATA / "judged-run-v4" / "settings.json").read_text())
    assert document["format"] == FORMAT
    assert document["settings"].keys() == hyperparameters(PpoSettings()).keys()


def recorded(folder, key, digest):
    """Note the hash of a file where a run does: in its settings, or in its checkpoint."""
    document = json.loads(Path(folder, "settings.json").read_text()) | {"run": folder}
    if key == "init":
        document["init"] = {"sha256": digest}
    else:
        origin = json.dumps({"run": folder, "fixed": {key: digest}})
        save_file({}, Path(folder, "checkpoint.safetensors"), {"origin": origin})
    Path(folder, "settings.json").write_text(json.dumps(document))
    return folder


@pytest.mark.parametrize(
    ("setting", "key"),
    [
        ({"init": "best.safetensors"}, "init"),
        ({"network": "net.py:make"}, "the file of --network 'net.py:make'"),
        ({"network": "net.py:make"}, "the module sizes.py of --network 'net.py:make'"),
        ({"opponents": ["greedy", "bot.py:make"]}, "the file of agent 'bot.py:make'"),
    ],
)
def test_runs_are_averaged_only_if_their_files_are_known_to_be_the_same(setting, key):
    runs = [run(name, seed=seed, **setting) for seed, name in enumerate("abcde")]
    for folder, digest in zip(runs, "112", strict=False):
        recorded(folder, key, digest)
    labels = sorted(text for text in texts(*runs) if " files=" in text)
    assert [label.rpartition("(")[2] for label in labels].count("2 seeds)") == 1
    assert len(labels) == 4
    assert labels[-1] == f"{next(iter(setting))} files=not recorded in e (1 seed)"


def test_runs_under_other_rules_are_not_averaged():
    file = Path(run("b", seed=5), "settings.json")
    file.write_text(file.read_text().replace("junglefeest_v0", "junglefeest_v1"))
    assert "env=junglefeest_v1 (1 seed)" in texts(run("a"), "b")


def test_a_seed_that_was_run_twice_is_not_two_samples():
    assert {"threads=1 (1 seed)", "threads=2 (1 seed)"} <= texts(run("a"), run("b", threads=2))
    assert {"a (1 seed)", "c (1 seed)"} <= texts("a", run("c"))


def test_each_unit_and_each_number_of_players_has_its_axes(capsys):
    found = texts(run("a", players=[2, 4]), run("b", method="value", players=[2]), run("new", ()))
    assert {"training steps", "training games", "training seconds", "value (1 seed)"} <= found
    assert {"score with 2 players", "score with 4 players"} <= found
    assert "new: has no scores yet" in capsys.readouterr().err


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n").upper(),
        lambda text: "\n".join([text.splitlines()[0], *text.splitlines()[:0:-1]]),
    ],
)
def test_a_log_that_was_saved_again_reads_like_the_runs_own(save, capsys):
    log = Path(run("a"), "progress.csv")
    log.write_bytes(save(log.read_text()).encode())
    main(["a"])
    assert "60.0% (58.0% to 62.0%) after 2,000 steps and 2,000 s" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "at least one run"),
        (["gone"], "no such run folder"),
        (["."], "not a training run"),
        (["new"], "none of these runs has a score"),
        (["bad"], "greedy/2p/score must be a number, not 'nan'"),
        (["semicolons"], "must be separated by commas"),
        (["a", "--out", "a.pdf"], "must end in .png or .svg"),
        (["a", "--out", "mine.png"], "give --overwrite"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_nothing_is_written(arguments, cause, capsys):
    run("a"), run("new", ()), run("bad", (float("nan"),))
    log = Path(run("semicolons"), "progress.csv")
    log.write_text(log.read_text().replace(",", ";"))
    Path("mine.png").write_text("mine")
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert cause in capsys.readouterr().err
    assert [path.read_text() for path in Path().iterdir() if path.is_file()] == ["mine"]


def test_the_command_writes_a_png_without_importing_pytorch():
    program = Path(sys.executable).with_name("jungle")
    command = [sys.executable, "-X", "importtime", program, "curves", run("a")]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "matplotlib" in imported
    assert "torch" not in imported
    assert Path("curves.png").read_bytes().startswith(b"\x89PNG")
