"""Stable-Baselines3 models as agents, saved and live."""

import base64
import hashlib
import io
import json
import pickle
import sys
import zipfile
from functools import cache, partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

import jungle_eval
from jungle_agents import load
from jungle_env import Game, JungleError, read_records

torch = pytest.importorskip("torch")
pytest.importorskip("sb3_contrib")

from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO  # noqa: E402
from stable_baselines3 import A2C, DQN, PPO, SAC  # noqa: E402
from stable_baselines3.common.policies import ActorCriticPolicy  # noqa: E402
from stable_baselines3.common.torch_layers import FlattenExtractor  # noqa: E402
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:.*the game is forfeited")

GAME = Game()
nn = torch.nn
QUICK = {
    MaskablePPO: {"n_steps": 16, "batch_size": 16, "n_epochs": 1},
    PPO: {"n_steps": 16, "batch_size": 16, "n_epochs": 1},
    DQN: {"buffer_size": 32},
    QRDQN: {"buffer_size": 32},
}


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def env(**options):
    return gymnasium.make("Junglefeest-v0", opponents="random", **options)


def dict_env(*keys):
    flat = env()
    parts = {"observation": flat.observation_space, "action_mask": spaces.Box(0, 1, (44,), np.int8)}
    space = spaces.Dict([(key, parts[key]) for key in keys])
    return gymnasium.wrappers.TransformObservation(flat, lambda seen: seen, space)


def made(algorithm, games=None, policy="MlpPolicy", **keywords):
    extra = QUICK.get(algorithm, {})
    return algorithm(policy, games or env(), policy_kwargs=keywords, seed=0, **extra)


def saved(model, folder):
    model.save(path := folder / "model.zip")
    return path


@cache
def positions():
    games, rng, states, observations, masks = env(), np.random.default_rng(0), [], [], []
    seen, _ = games.reset(seed=0)
    for _ in range(150):
        mask = games.unwrapped.action_masks()
        states.append(games.unwrapped.position.clone())
        observations.append(seen.copy())
        masks.append(np.array(mask, bool))
        seen, _, over, _, _ = games.step(rng.choice(np.flatnonzero(mask)))
        seen = games.reset()[0] if over else seen
    return states, np.array(observations), np.array(masks)


def predicted(model, inputs=None):
    """The model's own `predict`, with a hook that sinks the illegal actions if it has no masks."""
    _, observations, masks = positions()
    inputs = observations if inputs is None else inputs
    if isinstance(model, MaskablePPO):
        return model.predict(inputs, action_masks=masks, deterministic=True)[0].tolist()
    policy, illegal = model.policy, torch.tensor(~masks)
    if isinstance(model, QRDQN):
        head, illegal = policy.quantile_net, illegal[:, None]
    else:
        head = policy.q_net if isinstance(model, DQN) else policy.action_net
    with head.register_forward_hook(lambda _, __, output: output.masked_fill(illegal, -1e8)):
        return model.predict(inputs, deterministic=True)[0].tolist()


def played(agent):
    return agent.act_batch(*positions()[1:]).tolist()


def refusal(source, game=GAME, **options):
    with pytest.raises(JungleError) as error:
        load(source, game, **options)
    return str(error.value)


def by_its_factory(message, folder):
    (folder / "sb3_agent.py").write_text(message.partition("\n\n")[2])
    return load(f"{folder}/sb3_agent.py:make", GAME)


@cache
def stock():
    made(MaskablePPO, net_arch=[8]).save(content := io.BytesIO())
    return content.getvalue()


def members():
    with zipfile.ZipFile(io.BytesIO(stock())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, contents, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return path


def torch_file(content):
    torch.save(content, file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, A2C, DQN])
@pytest.mark.parametrize(
    ("dtype", "keywords"),
    [
        ("int8", {}),
        ("float32", {"net_arch": []}),
        ("float32", {"net_arch": [16, 9, 12], "activation_fn": nn.GELU}),
        ("int8", {"net_arch": [np.int64(7), np.int64(5)], "activation_fn": nn.PReLU}),
    ],
)
def test_a_model_plays_as_predict_does_among_the_legal_moves(algorithm, dtype, keywords, tmp_path):
    model = made(algorithm, env(dtype=dtype), **keywords)
    expected = predicted(model)
    assert len(set(expected)) > 5
    for agent in load(saved(model, tmp_path), GAME), load(model, GAME):
        assert played(agent) == expected
        assert [agent.act(state) for state in positions()[0][:10]] == expected[:10]


@pytest.mark.parametrize("shared", [True, False])
def test_the_actor_may_differ_from_the_critic(shared, tmp_path):
    model = made(
        PPO,
        net_arch={"pi": [9], "vf": [5, 5]},
        share_features_extractor=shared,
        features_extractor_class=FlattenExtractor,
        activation_fn=nn.LeakyReLU,
    ).learn(16)
    assert played(load(saved(model, tmp_path), GAME)) == predicted(model)


def test_logits_that_round_to_one_probability_fall_as_in_predict(tmp_path):
    model = made(MaskablePPO, net_arch=[])
    with torch.no_grad():
        model.policy.action_net.weight.mul_(1e-4)
    assert played(load(saved(model, tmp_path), GAME)) == predicted(model)


@pytest.mark.parametrize("algorithm", [MaskablePPO, A2C, DQN])
@pytest.mark.parametrize(
    "keys", [("observation", "action_mask"), ("action_mask", "observation"), ("observation",)]
)
def test_dict_observations_are_joined_in_the_models_order(algorithm, keys, tmp_path):
    model = made(algorithm, dict_env(*keys), "MultiInputPolicy", net_arch=[8])
    parts = dict(zip(("observation", "action_mask"), positions()[1:], strict=True))
    expected = predicted(model, {key: parts[key] for key in keys})
    assert played(load(saved(model, tmp_path), GAME)) == played(load(model, GAME)) == expected


class Doubling(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations - 1


class Reversing(ActorCriticPolicy):
    def get_distribution(self, observations):
        return super().get_distribution(observations.flip(1))


def with_a_further_layer():
    model = made(PPO, net_arch=[8])
    model.policy.mlp_extractor.policy_net.append(nn.LayerNorm(8))
    return model


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (partial(made, MaskablePPO, features_extractor_class=Doubling), "extractor.*Doubling"),
        (partial(made, DQN, features_extractor_class=Doubling), "custom feature extractor"),
        (partial(made, A2C, activation_fn=partial(nn.LeakyReLU, 0.5)), "custom activation"),
        (partial(made, PPO, policy=Reversing), "custom policy"),
        (partial(made, QRDQN, n_quantiles=3), "is QRDQN"),
        (partial(made, TRPO), "is TRPO"),
        (partial(ARS, "MlpPolicy", "Junglefeest-v0", zero_policy=False, seed=0), "is ARS"),
    ],
)
def test_what_cannot_be_rebuilt_is_refused_with_a_factory_that_loads_it(make, cause, tmp_path):
    model = make()
    with pytest.raises(JungleError, match=cause) as error:
        load(saved(model, tmp_path), GAME)
    assert played(by_its_factory(str(error.value), tmp_path)) == predicted(model)


class OwnRecurrent(RecurrentPPO.policy_aliases["MlpLstmPolicy"]):
    pass


@pytest.mark.parametrize("policy", ["MlpLstmPolicy", OwnRecurrent])
def test_a_recurrent_model_plays_through_its_factory_with_a_memory(policy, tmp_path):
    model = made(RecurrentPPO, policy=policy, lstm_hidden_size=8, net_arch=[])
    message = refusal(saved(model, tmp_path))
    assert "is RecurrentPPO" in message
    agent, expected, memory = by_its_factory(message, tmp_path), [], None
    states, observations, masks = (part[:30] for part in positions())
    for seen, illegal in zip(observations, torch.tensor(~masks), strict=True):
        with model.policy.action_net.register_forward_hook(
            lambda _, __, logits, illegal=illegal: logits.masked_fill(illegal, -1e8)
        ):
            action, memory = model.predict(seen, memory, deterministic=True)
        expected.append(action)
    for _ in range(2):
        agent.reset(0)
        assert [agent.act(state) for state in states] == expected


def test_an_altered_policy_needs_a_factory_that_does_the_same(tmp_path):
    model = with_a_further_layer().learn(16)
    path = saved(model, tmp_path)
    assert "no stock policy has" in refusal(path)
    (twin := with_a_further_layer()).set_parameters(str(path))
    assert played(load(lambda game, seed: twin, GAME)) == predicted(model)


def test_a_model_for_other_spaces_is_refused(tmp_path):
    model = made(PPO, env(layout="mini"), net_arch=[])
    for source in model, saved(model, tmp_path):
        assert "has 327 and 44. It fits the layout 'mini'" in refusal(source)
    stacked = made(PPO, gymnasium.wrappers.FrameStackObservation(env(), 2), net_arch=[])
    for source in stacked, saved(stacked, tmp_path):
        assert "neither a flat Box" in refusal(source)
    continuous = SAC("MlpPolicy", "Pendulum-v1", buffer_size=1, policy_kwargs={"net_arch": []})
    for source in continuous, saved(continuous, tmp_path):
        assert "for another game" in refusal(source)
    assert "not its policy" in refusal(model.policy)


def normalized(algorithm, dtype, **options):
    games = VecNormalize(DummyVecEnv([partial(env, dtype=dtype)]), clip_obs=3, **options)
    return made(algorithm, games, net_arch=[8]).learn(16), games


@pytest.mark.parametrize(
    ("algorithm", "dtype"), [(MaskablePPO, "float32"), (DQN, "int8"), (DQN, "float32")]
)
def test_a_normalized_model_plays_only_with_its_statistics(algorithm, dtype, tmp_path):
    model, games = normalized(algorithm, dtype)
    expected, count = predicted(model, games.normalize_obs(positions()[1])), games.obs_rms.count
    assert expected != predicted(model)
    path = saved(model, tmp_path)
    games.save(tmp_path / "vecnormalize.pkl")
    assert played(load(model, GAME)) == played(load(path, GAME, normalize=games)) == expected
    assert games.obs_rms.count == count
    for message in refusal(path), refusal(f"{path},normalize={tmp_path}/vecnormalize.pkl"):
        assert "VecNormalize" in message
        assert played(by_its_factory(message, tmp_path)) == expected
    assert "normalize=env" in refusal(algorithm.load(path))
    assert played(load(f"{path},normalize=false", GAME)) == predicted(model)
    assert "must be a VecNormalize" in refusal(path, normalize=True)


@pytest.mark.filterwarnings("error:.*raw observations")
def test_a_model_that_learned_from_raw_observations_plays_without_a_word(tmp_path):
    models = [normalized(PPO, dtype, norm_obs=False)[0] for dtype in ("int8", "float32")]
    for model in *models, made(DQN).learn(8), made(DQN, env(dtype="int8")).learn(8):
        path = saved(model, tmp_path)
        for source in model, path, type(model).load(path):
            assert played(load(source, GAME)) == predicted(model)


def test_a_file_that_leaves_the_scale_open_plays_with_a_warning(tmp_path):
    rescaled = made(PPO, gymnasium.wrappers.NormalizeObservation(env()), net_arch=[])
    moved = normalized(DQN, "float32")[0]
    moved.set_env(env())  # This drops its last observation.
    for model in moved, rescaled:
        with pytest.warns(UserWarning, match="played on raw observations.* leaves open"):
            load(saved(model, tmp_path), GAME)
    with pytest.warns(UserWarning, match="learned from ones that a wrapper rescaled"):
        load(saved(rescaled.learn(16), tmp_path), GAME)


def test_a_file_that_cannot_tell_what_was_normalized_says_so(tmp_path):
    model = normalized(PPO, "float32")[0]
    model.set_env(env())
    assert "leaves open whether observations or only" in refusal(saved(model, tmp_path))


def test_a_live_model_is_followed_as_it_learns_and_keeps_its_mode():
    agent = load(model := made(A2C, net_arch=[8]), GAME)
    before = played(agent)
    model.learn(20).policy.set_training_mode(True)
    after = played(agent)
    assert model.policy.training
    assert before != after == predicted(model)


class Marking:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_no_pickle_in_the_file_is_opened(tmp_path):
    contents, marking = members(), Marking(marker := tmp_path / "marker")
    expected = played(load(zipped(path := tmp_path / "model.zip", contents), GAME))
    data = json.loads(contents["data"])
    for entry in data.values():
        if isinstance(entry, dict) and ":serialized:" in entry:
            entry[":serialized:"] = base64.b64encode(pickle.dumps(marking)).decode()
    contents["data"] = json.dumps(data)
    contents["policy.optimizer.pth"] = contents["pytorch_variables.pth"] = torch_file(marking)
    assert played(load(zipped(path, contents), GAME)) == expected
    for policy in torch_file({"weight": marking}), pickle.dumps(marking):
        assert "damaged" in refusal(zipped(path, contents | {"policy.pth": policy}))
    assert not marker.exists()
    with pytest.raises(Exception):  # noqa: B017 (what counts is that the pickles do work)
        MaskablePPO.load(path)
    assert marker.exists()


@pytest.mark.parametrize(
    ("file", "name"),
    [("MODEL.ZIP",) * 2, ("model.zip", "model"), ("model.v2",) * 2, ("a,lr=1.zip", "a,lr=1")],
)
def test_a_model_is_found_by_any_name_that_its_library_takes(file, name, tmp_path):
    (tmp_path / file).write_bytes(stock())
    expected = predicted(MaskablePPO.load(io.BytesIO(stock())))
    assert played(load(tmp_path / name, GAME)) == expected
    assert played(load(f"{tmp_path / name},normalize=false", GAME)) == expected


def test_a_bad_archive_is_refused_with_the_cause(tmp_path):
    path, contents = tmp_path / "model.zip", members()
    assert "No such file" in refusal(path)
    assert "it has no policy.pth" in refusal(zipped(path, {"notes.txt": "x"}))
    assert "unusual method" in refusal(zipped(path, contents, zipfile.ZIP_BZIP2))
    tensors = torch.load(io.BytesIO(contents["policy.pth"]))
    for cause, change in {
        "not a JSON object": {"data": "[" * 100_000},
        "has no policy_class": {"data": "{}"},
        "data unpacks to more than the limit": {"data": bytes(64 * 2**20 + 1)},
        "pth unpacks to more": {"policy.pth": torch_file({"a": torch.zeros(1).expand(2**40)})},
        "not finite": {"policy.pth": torch_file({name: tensors[name] / 0 for name in tensors})},
        "is missing": {"policy.pth": torch_file({})},
    }.items():
        assert cause in refusal(zipped(path, contents | change))
    path.write_bytes(stock()[:-100])
    assert "damaged or cut off" in refusal(path)
    with path.open("ab") as file:
        file.truncate(2**30 + 1)
    assert "larger than the limit" in refusal(path)


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_any_damage_to_the_settings_is_refused_or_harmless(tmp_path_factory, data):
    contents = members()
    entries = json.loads(contents["data"])
    name = data.draw(st.sampled_from(["policy_class", "policy_kwargs", "observation_space"]))
    holder = data.draw(st.sampled_from([entries, entries[name]]))
    values = st.recursive(st.none() | st.integers() | st.text(), st.lists, max_leaves=3)
    holder[name if holder is entries else data.draw(st.sampled_from(sorted(holder)))] = data.draw(
        values
    )
    path = tmp_path_factory.getbasetemp() / "altered.zip"
    expected = played(load(zipped(path, contents), GAME))
    try:
        assert (
            played(load(zipped(path, contents | {"data": json.dumps(entries)}), GAME)) == expected
        )
    except JungleError as error:
        assert "its factory raised" not in str(error)


def test_a_file_needs_pytorch_but_not_its_library(tmp_path, monkeypatch):
    (path := tmp_path / "model.zip").write_bytes(stock())
    for name in list(sys.modules):
        if name.startswith(("stable_baselines3", "sb3_contrib")):
            monkeypatch.setitem(sys.modules, name, None)
    assert load(path, GAME).act(state := positions()[0][0]) in state.legal_actions()
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "install the 'train' extra" in refusal(path)


def test_a_saved_and_a_live_model_score_alike_also_in_workers(tmp_path):
    model = made(MaskablePPO, net_arch=[8]).learn(16)
    model.env.unsendable = (line for line in ())
    path = saved(model, tmp_path)
    agents = {"saved": path, "live": model, "random": "random"}
    results = jungle_eval.tournament(agents, games=20, workers=2, out=tmp_path / "out")
    assert hashlib.sha256(path.read_bytes()).hexdigest() in results.to_json()
    scores = [jungle_eval.score(source, "random", games=40).score for source in (path, model)]
    assert scores[0] == scores[1]


def test_a_saved_and_a_live_model_are_the_same_opponent(tmp_path):
    model, last = made(DQN, net_arch=[8]), []
    for source in model, str(saved(model, tmp_path)), "random":
        games = gymnasium.make_vec("Junglefeest-v0", 4, opponents=source, players=3)
        seen, info = games.reset(seed=0)
        for _ in range(10):
            seen, *_, info = games.step(info["action_mask"].argmax(axis=1))
        last.append(seen.tolist())
    assert last[0] == last[1] != last[2]


def test_a_model_that_learned_on_a_family_plays_on_it(tmp_path):
    game = Game(2, "standard@0:9")
    model = made(MaskablePPO, env(layout=game.family), net_arch=[8])
    path = saved(model, tmp_path)
    jungle_eval.tournament(
        [f"model={path}", "random"], 4, 2, game.family, records=True, out=tmp_path
    )
    chosen, predicted = [], []
    for record in read_records(tmp_path / "records.jsonl"):
        for state, step in zip(record.positions(), record.steps, strict=False):
            if state.current_player == record.agents.index("model"):
                seen = game.state_from_json(state.to_json()).observation()
                mask = np.isin(np.arange(len(game.action_names)), state.legal_actions())
                chosen.append(game.action_id(step))
                predicted.append(model.predict(seen, deterministic=True, action_masks=mask)[0])
    assert chosen == predicted != []
    with pytest.raises(JungleError, match="It fits the layout 'standard@"):
        load(path, GAME)
