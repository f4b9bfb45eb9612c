"""OpenSpiel checks the game with random play, and its MCTS bot plays under a name."""

import pyspiel
from verdict import against_random, require_clear_win

import jungle_env.openspiel  # noqa: F401 (registers the game)

game = pyspiel.load_game("junglefeest(players=3,layout=patterns)")
pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)

bot = "jungle_env.openspiel:mcts,simulations=50"
require_clear_win(against_random("OpenSpiel MCTS", bot, games=200))
