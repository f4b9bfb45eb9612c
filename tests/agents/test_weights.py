"""The weights file, and the agent that plays by it."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from safetensors import safe_open

import jungle_agents
import jungle_eval
from jungle_agents import load
from jungle_agents.networks.weights_file import save_weights
from jungle_env import BatchEnv, Game, JungleError

SAMPLE = Path(__file__).parents[1] / "data" / "weights-v1.safetensors"
GAME = Game()


def midgame(players=2):
    batch = BatchEnv(101, players)
    batch.reset()
    for _ in range(25):
        step = batch.step(batch.random_actions())
    return batch, step


def logits(path, observations, masks):
    tensors, values = safetensors.numpy.load_file(path), observations.astype(float)
    for layer in range(len(tensors) // 2):
        values = np.maximum(values, 0) @ tensors[f"{layer}.weight"] + tensors[f"{layer}.bias"]
    return np.where(masks, values, -np.inf)


def altered(path, tensors=(), **header):
    with safe_open(SAMPLE, "np") as file:
        text = json.dumps(json.loads(file.metadata()["junglefeest"]) | header)
    tensors = safetensors.numpy.load_file(SAMPLE) | dict(tensors)
    safetensors.numpy.save_file(tensors, path, {"junglefeest": text})
    return path


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_sample_plays_its_best_legal_action_alone_and_in_a_batch(players):
    batch, step = midgame(players)
    agent = load(SAMPLE, batch.game)
    best = logits(SAMPLE, step.observation, step.action_mask).argmax(axis=1).tolist()
    assert agent.act_batch(step.observation, step.action_mask).tolist() == best
    assert [agent.act(batch.position(slot)) for slot in range(batch.num_envs)] == best


@settings(max_examples=15, deadline=None, derandomize=True)
@given(hidden=st.lists(st.integers(1, 140), max_size=3))
def test_a_saved_network_of_any_shape_plays_as_its_matrices_say(tmp_path_factory, hidden):
    path, rng = tmp_path_factory.mktemp("weights") / "a.safetensors", np.random.default_rng(0)
    sizes = [len(GAME.observation_names), *hidden, len(GAME.action_names)]
    layers = [
        (rng.normal(size=sizes[at : at + 2]), rng.normal(size=size))
        for at, size in enumerate(sizes[1:])
    ]
    save_weights(path, "policy", layers, [GAME], {})
    _, step = midgame()
    actions = load(path, GAME).act_batch(step.observation, step.action_mask)
    assert np.array_equal(actions, logits(path, step.observation, step.action_mask).argmax(axis=1))


def test_sampling_follows_the_networks_probabilities():
    _, step = midgame()
    row = [step.action_mask.sum(axis=1).argmax()] * 20_000
    observations, masks = step.observation[row], step.action_mask[row]
    actions = load(f"{SAMPLE},sample=true", GAME).act_batch(observations, masks)
    odds = np.exp(logits(SAMPLE, observations[:1], masks[:1])[0])
    shares = np.bincount(actions, minlength=len(odds)) / len(row)
    assert shares == pytest.approx(odds / odds.sum(), abs=0.012)
    assert masks[0, actions].all()


def test_weights_for_another_layout_are_refused():
    with pytest.raises(JungleError, match=r"trained on layout 'standard'.*not on 'patterns'"):
        load(SAMPLE, Game(layout="patterns"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"env": "junglefeest_v9"}, "is for 'junglefeest_v9'"),
        ({"format": 3}, "needs a newer junglefeest"),
        ({"kind": "oracle"}, "unknown kind of network"),
        ({"players": "two"}, "players"),
        ({"tensors": {"extra": np.zeros(1, "f4")}}, "must hold 0.weight"),
        ({"tensors": {"1.bias": np.full(44, np.nan, "f4")}}, "finite"),
        ({"tensors": {"1.bias": np.zeros(44, "i4")}}, "float16 or float32"),
        ({"tensors": {"1.bias": np.zeros(43, "f4")}}, "do not fit"),
        ({"tensors": {"0.weight": np.zeros((9, 4), "f4")}}, "has 9 inputs"),
    ],
)
def test_a_faulty_file_is_refused_with_its_name_and_the_reason(tmp_path, change, message):
    with pytest.raises(JungleError, match=f"bad.safetensors.*{message}"):
        load(altered(tmp_path / "bad.safetensors", **change), GAME)


@pytest.mark.parametrize("length", [0, 7, 8, 100, 1000, -1])
def test_a_cut_off_file_is_refused(tmp_path, length):
    (path := tmp_path / "cut.safetensors").write_bytes(SAMPLE.read_bytes()[:length])
    with pytest.raises(JungleError, match="is cut off"):
        load(path, GAME)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04" + bytes(100), "is a zip archive"),
        (safetensors.numpy.save({"a": np.zeros(1)}), "not a junglefeest agent"),
    ],
    ids=["zip", "safetensors"],
)
def test_a_foreign_file_is_refused(tmp_path, content, message):
    (path := tmp_path / "model.zip").write_bytes(content)
    with pytest.raises(JungleError, match=message):
        load(path, GAME)


@pytest.mark.parametrize(
    ("observations", "masks", "message"),
    [
        (np.zeros(327), np.ones(44), "shapes"),
        (np.zeros((2, 327)), np.ones((3, 44)), "shapes"),
        (np.zeros((2, 327)), np.ones((2, 43)), "shapes"),
        (np.zeros((2, 328)), np.ones((2, 44)), "shapes"),
        (np.zeros((1, 327)), np.zeros((1, 44)), "needs a legal action"),
    ],
)
def test_a_bad_batch_is_refused(observations, masks, message):
    with pytest.raises(JungleError, match=message):
        load(SAMPLE, GAME).act_batch(observations, masks)


NUMBER_TYPES = st.one_of(
    arrays.integer_dtypes(), arrays.unsigned_integer_dtypes(), arrays.floating_dtypes()
)
OTHER_TYPES = st.sampled_from(["c8", "M8[s]", "m8[s]", "S3", "U3", "O"])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(NUMBER_TYPES, NUMBER_TYPES | st.just(np.dtype(bool)), st.sampled_from("CF"), st.data())
@pytest.mark.filterwarnings("ignore:.*encountered in cast")
def test_a_network_takes_any_arrays(observation_type, mask_type, order, data):
    _, step = midgame()
    agent = load(SAMPLE, GAME)
    observations = step.observation.astype(observation_type, order)
    # Any mark but zero means legal, also one that int8 would turn into zero.
    wide = mask_type.itemsize > 1
    marks = st.sampled_from([256, 0.5] if mask_type.kind == "f" else [256 if wide else 1])
    masks = (step.action_mask.astype(float) * data.draw(marks)).astype(mask_type, order)
    best = logits(SAMPLE, step.observation, step.action_mask).argmax(axis=1)
    assert np.array_equal(agent.act_batch(observations, masks), best)

    nonsense = data.draw(arrays.arrays(observation_type, (2, observations.shape[1])))
    actions = load(SAMPLE, GAME, sample=True).act_batch(nonsense, masks[:2])
    assert step.action_mask[[0, 1], actions].all()

    other = data.draw(OTHER_TYPES)
    for faulty in (
        (step.observation.astype(other), masks),
        (observations, step.action_mask.astype(other)),
    ):
        with pytest.raises(JungleError, match="must be numbers"):
            agent.act_batch(*faulty)


def test_a_network_acts_without_importing_pytorch():
    script = (
        "import sys, jungle_agents, jungle_env\n"
        "env = jungle_env.env(); env.reset(seed=0)\n"
        "env.step(jungle_agents.load(sys.argv[1], env.game).act(env.position))\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, SAMPLE], check=True, timeout=120)


@pytest.mark.parametrize(
    ("weight", "cause"), [(np.full((3, 2), np.nan), "finite"), (np.zeros((3000, 2)), "units wide")]
)
def test_weights_that_could_not_be_read_do_not_replace_good_ones(tmp_path, weight, cause):
    (path := tmp_path / "agent.safetensors").write_bytes(SAMPLE.read_bytes())
    with pytest.raises(JungleError, match=f"not written.*{cause}"):
        save_weights(path, "policy", [(weight, np.zeros(2))], [GAME], {})
    assert path.read_bytes() == SAMPLE.read_bytes()


def test_a_shipped_name_keeps_its_weights():
    folder = Path(jungle_agents.__file__).with_name("weights")
    digests = {
        path.stem: hashlib.sha256(path.read_bytes()).hexdigest()[:16] for path in folder.iterdir()
    }
    assert digests == {
        "ppo": "4024f96918005cb4",
        "ppo-v2": "6b193c380310ba4c",
        "expert-v2": "f50a56cc566238d8",
        "expert-general": "9ec910ac3bf60f91",
        "ppo-general": "4649bdef8011c29c",
        "expert": "ec2fe4f65abc71be",
        "expert-patterns": "ae230258441481e7",
        "expert-mini": "e58293b9c76c281e",
    }


def test_ppo_v2_beats_ppo_so_its_features_are_those_that_it_learnt_on():
    assert jungle_eval.score("ppo-v2", "ppo", 2000).low > 0.54


def test_ppo_general_beats_greedy_on_new_layouts_so_its_features_are_those_that_it_learnt_on():
    assert (
        jungle_eval.score("ppo-general", "greedy", 2000, layout="standard@2000000:2000100").low
        > 0.66
    )
