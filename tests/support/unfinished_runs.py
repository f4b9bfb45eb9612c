"""The runs whose unfinished folders are samples under tests/data/progress-*."""

from functools import partial

from jungle_eval import mistakes, tournament
from text_bots import model
from tournament_bots import Careless


class Quitter:
    """Plays illegally in some of its games."""

    def act(self, state):
        return -1 if state.round == 3 and state.stars[0] else state.legal_actions()[0]


FORFEIT = {"on_illegal": "forfeit"}
KEEP = {"records": True, **FORFEIT}
RUNS = {
    "torn": partial(
        tournament, {"bot": Careless, "b": "random"}, 130, layout="mini", max_rounds=1, records=True
    ),
    "gzip": partial(
        tournament,
        {"method": ["greedy", "random"], "quitter": Quitter()},
        *(72, 3, "mini"),
        gzip=True,
        **KEEP,
    ),
    "model": partial(
        tournament, {"it": model, "a": "greedy", "b": "random"}, 4, 2, "mini@0:4", gzip=True, **KEEP
    ),
    "mistakes": partial(mistakes, model, "greedy", 4, layout="mini", judge="mcts", **FORFEIT),
    "protocol": partial(tournament, {"method": ["random", "greedy"]}, protocol="unseen-v1"),
}
