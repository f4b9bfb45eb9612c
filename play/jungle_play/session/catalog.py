"""The agents and layouts named at start-up. Nothing else can be asked for later."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jungle_agents import load
from jungle_agents.judges.chances import load_judge
from jungle_agents.loading.built_in import BUILT_IN_AGENTS, names_for
from jungle_agents.loading.default_judge import default_judge, names_judge, resolved_name
from jungle_agents.loading.specs import JUDGE, Spec, parse_spec
from jungle_agents.search.agents import ValueAgent
from jungle_agents.solver.size import check_solvable
from jungle_env import Game, JungleError, Layout, load_layout
from jungle_env.errors import printable, suggest
from jungle_env.internal import fitted_game
from jungle_env.layout import MAX_PLAYERS
from jungle_env.layouts.loading import SHIPPED_LAYOUTS
from jungle_env.words.review import rough_warning
from jungle_eval.runner.entrants import labelled

HUMAN = "human"
PLAYER_COUNTS = range(2, MAX_PLAYERS + 1)
FIRST_OPPONENT = "greedy"
OWN_JUDGE = "the network trained for this layout"

_DESCRIPTIONS = {
    "random": "Picks any legal move. It is the easiest to beat.",
    "greedy": "Takes the most stars and crosses that it can this turn. A good first opponent.",
    "heuristic": "Also works towards prizes, and minds the dice that it leaves you.",
    "ppo-general": "A policy network that learned on many sheets, with the prizes shuffled.",
    "mcts": "Tries its moves in simulated games before it chooses.",
    "ppo": "A policy network that learned by playing against itself.",
    "ppo-v2": "A policy network like ppo, but stronger.",
    "expert-general": "Searches ahead with a value network that learned on many sheets.",
    "expert": "Searches ahead with a trained value network. It is very hard to beat.",
    "expert-v2": "Like expert, but stronger. It also judges your moves.",
    "expert-patterns": "Like expert-v2, but trained on this sheet. It also judges your moves.",
    "expert-mini": "Like expert-v2, but trained on this sheet for 3 and 4 players.",
    JUDGE: "The network that `jungle judge` trained for this sheet. It also judges your moves.",
    "perfect": "Has solved this small layout, and never makes a mistake.",
}


class Adviser(NamedTuple):
    """The judge that gives a game's win probabilities, under the name that players see."""

    name: str
    source: Any
    """What `load_judge` takes. A built-in judge is only named, as loading it may solve the game."""
    warning: str = ""
    """Why the win probabilities are rough, if the game has no judge."""


class Catalog:
    """Holds the layouts by name, the default first, and the agents by label."""

    def __init__(self, layouts: Sequence[str] = (), agents: Sequence[str] = ()) -> None:
        self.layouts: dict[str, Layout] = {}
        for source in (*layouts, *SHIPPED_LAYOUTS):
            self._add_layout(load_layout(source))
        self._sources: dict[str, str] = {}
        self._loaded: dict[tuple[str, Game], Any] = {}
        for agent in agents:
            self.add_agent(agent)

    def add_agent(self, text: str) -> str:
        """Offer `source` or `label=source`, unless it is on offer already, and return its label."""
        entrant = labelled(text.strip())
        label, source = printable(entrant.label), entrant.source.strip()
        built_in = (*BUILT_IN_AGENTS, JUDGE) if names_judge(source) else tuple(BUILT_IN_AGENTS)
        if label == source and label in self._sources:
            return label
        if label == source and label.lower() in built_in:
            return label.lower()
        if label.lower() in (HUMAN, *built_in) or self._sources.get(label, source) != source:
            raise JungleError(f"the label {label!r} is taken; choose another for {source!r}")
        parse_spec(source)
        self._sources[label] = source
        games = [Game(count, layout) for layout in self.layouts.values() for count in PLAYER_COUNTS]
        tried = [self._try(label, game) for game in games]
        if all(isinstance(agent, JungleError) for agent in tried):
            raise tried[0]
        return label

    def game(self, layout: str, players: int) -> Game:
        if layout not in self.layouts:
            raise JungleError(
                f"the layout {layout!r:.80} was not offered at start-up; "
                + suggest(layout, self.layouts)
            )
        return Game(players, self.layouts[layout])

    def agents(self, game: Game) -> list[str]:
        """List the labels of the agents that can play this game, the built-in ones first."""
        tried = {label: self._try(label, game) for label in self._sources}
        fitting = [label for label, agent in tried.items() if not isinstance(agent, JungleError)]
        has_own_judge = self.judge(game).name == OWN_JUDGE and JUDGE not in self._sources
        return [*names_for(game), *([JUDGE] if has_own_judge else []), *fitting]

    def description(self, label: str) -> str:
        """Describe an agent that is on offer, in one line."""
        if label in self._sources:
            return f"Named at start-up: {printable(self._sources[label])}"
        return _DESCRIPTIONS.get(label, "A built-in agent.")

    def source(self, label: str, game: Game) -> str:
        if label in self._sources and isinstance(fault := self._try(label, game), JungleError):
            raise JungleError(str(fault))
        if label == JUDGE and label not in self._sources:
            return default_judge(game)
        if label not in (known := self.agents(game)):
            raise JungleError(
                f"the agent {label!r:.80} is not on offer for the layout {game.layout.name!r}; "
                + suggest(label, known)
            )
        return self._sources.get(label, label)

    def judge(self, game: Game) -> Adviser:
        """Find the game's current judge, or else a value network on offer, or else `mcts`."""
        try:
            if (judge := default_judge(game)) in BUILT_IN_AGENTS:
                return Adviser(judge, judge)
            return Adviser(OWN_JUDGE, load_judge(judge, game))
        except JungleError as error:
            reason = str(error)
        for (label, offered), agent in tuple(self._loaded.items()):
            # A family's network also judges the records of layouts that were not offered.
            if isinstance(agent, ValueAgent) and isinstance(fitted_game(agent.game, game), Game):
                source = agent if offered == game else load_judge(self._sources[label], game)
                return Adviser(label, source)
        return Adviser("mcts", "mcts", rough_warning(reason))

    def _add_layout(self, layout: Layout) -> None:
        name, number = printable(layout.name), 1
        while self.layouts.get(name, layout).fingerprint != layout.fingerprint:
            number += 1
            name = f"{printable(layout.name)} #{number}"
        self.layouts.setdefault(name, layout)

    def _try(self, label: str, game: Game) -> Any:
        """Load the agent for this game, or return the error that says why it cannot play."""
        # What `judge` stands for may change while the server runs.
        if (label, game) not in self._loaded or names_judge(self._sources[label]):
            try:
                self._loaded[label, game] = _tried(self._sources[label], game)
            except JungleError as error:
                self._loaded[label, game] = error
        return self._loaded[label, game]


def _tried(source: str, game: Game) -> Any:
    """Load an agent. `perfect` is only checked, because loading it would solve the game."""
    if parse_spec(resolved_name(source, game)) == Spec("built_in", "perfect"):
        check_solvable(game)
        return source
    return load(source, game)
