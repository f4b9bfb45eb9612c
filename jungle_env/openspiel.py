"""The game in OpenSpiel. Importing this module registers it as `junglefeest`."""

import math
from typing import Any

import numpy as np

from jungle_env.errors import IllegalActionError, JungleError, import_extra, whole_number
from jungle_env.game import Game
from jungle_env.internal import as_state_of, is_whole_family
from jungle_env.layout import DICE, FACES, MAX_PLAYERS
from jungle_env.state import State
from jungle_env.stepping.settings import MAX_ROUNDS, Settings, checked_seed

__all__ = ["mcts"]

_spiel: Any = import_extra("pyspiel", "openspiel")
_search: Any = import_extra("open_spiel.python.algorithms.mcts", "openspiel")
_observers: Any = import_extra("open_spiel.python.observation", "openspiel")

_DEFAULTS: dict[str, Any] = {"players": 2, "layout": "standard", "max_rounds": MAX_ROUNDS}
_CHANCE, _TERMINAL = int(_spiel.PlayerId.CHANCE), int(_spiel.PlayerId.TERMINAL)
_TYPE = _spiel.GameType(
    short_name="junglefeest",
    long_name="Clever Junior Junglefeest",
    dynamics=_spiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=_spiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=_spiel.GameType.Information.PERFECT_INFORMATION,
    utility=_spiel.GameType.Utility.ZERO_SUM,
    reward_model=_spiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_PLAYERS,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_DEFAULTS,
)


class _SpielGame(_spiel.Game):
    """The OpenSpiel game. `rules` replaces the parameters for a layout with no name or path."""

    def __init__(self, params: dict[str, Any] | None = None, rules: Game | None = None) -> None:
        params = _DEFAULTS | (params or {})
        rules = rules or Game(params["players"], params["layout"])
        if is_whole_family(rules):
            raise JungleError(
                "an OpenSpiel game has one layout, and cannot draw one from a family; write one "
                "with `jungle layout new one.toml --like standard --seed 3`, and give that file"
            )
        max_rounds = Settings(max_rounds=params["max_rounds"]).max_rounds
        # A generous bound with chance included, since OpenSpiel uses it for both kinds of step.
        # Beyond the steps about dice, each one crosses a cell or gives up a prize.
        about_dice = max_rounds * (rules.players + 1) * 3 * DICE
        about_sheets = rules.players * (len(rules.layout.cells) + len(rules.layout.prizes))
        info = _spiel.GameInfo(
            num_distinct_actions=len(rules.action_names),
            max_chance_outcomes=FACES,
            num_players=rules.players,
            min_utility=-1 / (rules.players - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=about_dice + about_sheets,
        )
        super().__init__(_TYPE, info, params)
        self.rules, self.max_rounds = rules, max_rounds

    def new_initial_state(self, position: State | str | None = None) -> "_SpielState":
        """Return the start of a game, or a copy of `position`: a `State` or its JSON."""
        if position is None:
            return _SpielState(self, self.rules.new_state())
        if not isinstance(position, State):
            position = self.rules.state_from_json(position)
        if (own := as_state_of(self.rules, position)) is None:
            raise JungleError(f"position: belongs to {position.game}, not to {self.rules}")
        return _SpielState(self, own.clone())

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        if iig_obs_type is not None and (
            iig_obs_type.perfect_recall or not iig_obs_type.public_info
        ):
            return _observers.IIGObserverForPublicInfoGame(iig_obs_type, params)
        if params:
            raise JungleError(f"observations take no parameters, not {params!r}")
        return _Observer(self.rules)

    def __reduce__(self) -> tuple[Any, ...]:
        # OpenSpiel's own pickling would leave out the attributes.
        return _SpielGame, (self.get_parameters(), self.rules)


class _SpielState(_spiel.State):
    """The OpenSpiel state, which OpenSpiel clones and serialises by its attributes."""

    def __init__(self, game: _SpielGame, position: State) -> None:
        super().__init__(game)
        self.position = position
        self._max_rounds = game.max_rounds

    def is_terminal(self) -> bool:
        return self.position.is_terminal or self.position.round > self._max_rounds

    def current_player(self) -> int:
        if self.is_terminal():
            return _TERMINAL
        return _CHANCE if self.position.is_chance else self.position.turn_player

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [(face, 1 / FACES) for face in range(FACES)]

    def returns(self) -> list[float]:
        return list(self.position.returns)

    def _legal_actions(self, player: int) -> list[int]:
        return self.position.legal_actions()

    def _apply_action(self, action: int) -> None:
        if self.is_terminal():
            raise IllegalActionError(f"action {action!r} is illegal: the game is over")
        self.position.apply(action)

    def _action_to_string(self, player: int, action: int) -> str:
        return f"face:{action}" if player == _CHANCE else self.position.game.action_names[action]

    def __str__(self) -> str:
        return str(self.position)


class _Observer:
    def __init__(self, rules: Game) -> None:
        self.tensor = np.zeros(len(rules.observation_names), np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: _SpielState, player: int) -> None:
        self.tensor[:] = state.position.observation(player)

    def string_from(self, state: _SpielState, player: int) -> str:
        return str(state)


class _LeadEvaluator(_search.RandomRolloutEvaluator):
    """Values a leaf by the lead in stars and crosses, where a rollout would take milliseconds."""

    _CROSSES_PER_STAR, _CLEAR_LEAD = 3, 15

    def evaluate(self, state: _SpielState) -> list[float]:
        position = state.position
        worth = [
            self._CROSSES_PER_STAR * stars + len(position.sheet(seat))
            for seat, stars in enumerate(position.stars)
        ]
        odds = [math.exp((each - max(worth)) / self._CLEAR_LEAD) for each in worth]
        return [(len(odds) * each / sum(odds) - 1) / (len(odds) - 1) for each in odds]


class _SearchAgent:
    def __init__(self, game: _SpielGame, bot: Any) -> None:
        self._game, self._bot = game, bot

    def act(self, state: State) -> int:
        if state.current_player is None:
            raise JungleError("there is nothing to decide: no player is to move")
        # The game that is being played may have a higher round limit than the search.
        self._game.max_rounds = state.round + MAX_ROUNDS
        return int(self._bot.step(self._game.new_initial_state(state)))


def mcts(
    game: Game, seed: int, simulations: int = 50, rollouts: int = 0, uct_c: float = 0.1
) -> _SearchAgent:
    """Make an agent of OpenSpiel's `MCTSBot`.

    On a command line, its name is `jungle_env.openspiel:mcts`.

    Args:
        game: The game that the agent will play, which may be that of a family.
        seed: The seed of the search's random numbers.
        simulations: The number of simulations for each move, from 2 to 1,000,000.
        rollouts: The number of random games played from each leaf, up to 10,000. With 0, a leaf
            is valued by the lead in stars and crosses, which is much faster.
        uct_c: The exploration constant. Noisy rollouts call for a higher one.

    Returns:
        An agent whose `act(state)` returns the number of a legal action.

    Raises:
        JungleError: An argument is out of its range.
    """
    simulations = whole_number("simulations", simulations, 2, 1_000_000)
    rollouts = whole_number("rollouts", rollouts, 0, 10_000)
    if not isinstance(uct_c, int | float) or not 0 <= uct_c < math.inf:
        raise JungleError(f"uct_c must be a number of at least 0, not {uct_c!r}")
    rng = np.random.RandomState(np.random.MT19937(checked_seed(seed)))
    evaluator = (_search.RandomRolloutEvaluator if rollouts else _LeadEvaluator)(rollouts, rng)
    if game.family:  # Any of its layouts will do, as each search starts from a given position.
        game = game.on(game.family.like)
    spiel_game = _SpielGame({"players": game.players, "layout": game.layout.name}, game)
    bot = _search.MCTSBot(spiel_game, uct_c, simulations, evaluator, random_state=rng)
    return _SearchAgent(spiel_game, bot)


_spiel.register_game(_TYPE, _SpielGame)
