"""`jungle compile`. It is here because this package alone can reach every kernel."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import tyro

from jungle_cli.errors import plain_errors, say


def main(arguments: Sequence[str] | None = None) -> None:
    tyro.cli(compile_kernels, args=arguments)


def compile_kernels() -> None:
    """Compile and cache the Numba code now, so that no later program waits for the compiler.

    The code is for this kind of processor. For a container image that runs on any, set
    NUMBA_CPU_NAME=generic, both now and later.
    """
    from jungle_env import JungleError
    from jungle_env.compiler import kernel_cache

    with plain_errors():
        # A kernel is compiled for the types that it is called with, so each gets a real call.
        for part, use in (
            ("environments", _use_environments),
            ("agents and tournaments", _use_agents),
            ("the solver", _use_solver),
            ("training", _use_training),
        ):
            use()
            print(f"ready: {part}")
        if kernel_cache.failures:
            raise JungleError(f"the kernels could not be kept: {min(kernel_cache.failures)}")
        say("The kernels are in " + ", ".join(sorted(kernel_cache.folders_used)))


def _use_environments() -> None:
    import jungle_env
    from jungle_env.internal import struct_of, tables_of
    from jungle_env.kernels.one_game import legal_from

    env = jungle_env.env(render_mode="ansi")
    env.reset(seed=0)
    env.step(env.last()[0]["action_mask"].argmax())
    env.game.state_from_json(env.position.to_json()).returns  # noqa: B018
    batch = jungle_env.BatchEnv(2, layout=jungle_env.LayoutFamily(range(2)))
    batch.reset()
    batch.step(batch.random_actions())
    positions = batch.positions().apply(-1).advance(0)
    positions.observation(), positions.action_mask(), positions.returns
    # Only a layout with more than 64 actions would call it.
    legal_from(tables_of(env.game).compiled, struct_of(env.position), 0)


def _use_agents() -> None:
    import gymnasium

    import jungle_agents
    import jungle_eval
    from jungle_agents.judges.chances import load_judge
    from jungle_env import Game
    from jungle_env.records.arrays import write_arrays

    names = jungle_agents.built_in_names(Game())
    envs = gymnasium.make_vec("Junglefeest-v0", 2, opponents=names)
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))
    load_judge("expert-v2", Game()).seat_chances(Game().new_state())
    jungle_agents.win_chances(Game().position(table=["joker"] * 5), "expert-v2")
    search = jungle_agents.TurnSearch(lambda ends: ends.returns, Game())
    search.act(Game().position(table=["joker"] * 5))
    with tempfile.TemporaryDirectory() as folder:
        jungle_eval.tournament(names, games=2, out=folder, records=True)
        write_arrays([Path(folder, "records.jsonl")], Path(folder, "arrays.npz"))


def _use_solver() -> None:
    from dataclasses import replace

    import gymnasium

    from jungle_agents.solver.perfect import PerfectAgent
    from jungle_agents.solver.solving import solve
    from jungle_env import Game, load_layout
    from jungle_env.layout import Crate, Row

    rows = Row("red", ("hibiscus",)), Row("yellow", ("hibiscus",))
    game = Game(2, replace(load_layout("mini"), rows=rows, coconuts=("",), crates=(Crate((1,)),)))
    agent = PerfectAgent(game, 0, solve(game, 1, lambda *_: None))
    state = game.position(table=["joker", None, None, None, None], current_player=1)
    agent.act(state)
    agent.win_chances(state)
    envs = gymnasium.make_vec("Junglefeest-v0", 8, layout=game.layout, opponents=agent)
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))


def _use_training() -> None:
    """Call the trainers' kernels without PyTorch, which may not be installed."""
    import numpy as np

    import jungle_agents
    from jungle_agents.kernels.self_play import TURN, write_examples
    from jungle_agents.networks.policy_features import policy_features
    from jungle_agents.search.agents import ValueAgent
    from jungle_env import Game
    from jungle_env.internal import blank_states, tables_of
    from jungle_train.kernels.sparse import list_by_column, list_by_row
    from jungle_train.value.replay_buffer import blank_examples

    game, indexes = Game(), np.zeros(1, np.int32)
    inputs = policy_features(game).of(np.zeros((0, len(game.observation_names)), np.int8))
    list_by_row(inputs, indexes, indexes)
    list_by_column(indexes, indexes, indexes, indexes)
    expert = jungle_agents.load("expert", game)
    assert isinstance(expert, ValueAgent)
    no_rows = np.zeros(0, TURN), blank_examples(game, False, 0)
    search = expert.search_arrays(tables_of(game).compiled)
    write_examples(search, blank_states(game, 1), 0, 0.5, 0.0, *no_rows)
