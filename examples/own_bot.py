"""Write your own bot and rank it. This one has a fixed order of preference."""

import rich
from verdict import against_random, require_clear_win

import jungle_eval

LIKES = ("joker:leave", "pass", "color:purple", "color:pink", "color:green")  # least first


class Picky:
    def act(self, state):
        names = state.game.action_names
        rank = {name: place for place, name in enumerate(LIKES)}
        return max(state.legal_actions(), key=lambda action: rank.get(names[action], len(LIKES)))


rich.print(jungle_eval.table(jungle_eval.tournament([Picky(), "random", "greedy"], games=400)))
require_clear_win(against_random("Picky", Picky()))
