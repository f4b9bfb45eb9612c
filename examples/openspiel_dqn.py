"""Self-play with OpenSpiel's DQN, which chooses among the legal actions. Each seat has its own."""

import torch
from open_spiel.python import rl_environment
from open_spiel.python.pytorch.dqn import DQN
from verdict import against_random, require_clear_win

import jungle_env.openspiel  # noqa: F401 (registers the game)

GAMES = 400

torch.set_num_threads(1)
env = rl_environment.Environment("junglefeest")
env.seed(0)
learners = [
    DQN(
        seat,
        env.observation_spec()["info_state"][0],
        env.action_spec()["num_actions"],
        optimizer_str="adam",
        learning_rate=1e-3,
        discount_factor=0.9,
        replay_buffer_capacity=50_000,
        learn_every=16,
        update_target_network_every=500,
        epsilon_decay_duration=20_000,
        epsilon_decay_schedule_str="linear",
        seed=seat,
    )
    for seat in range(env.num_players)
]


class FirstLearner:
    def act(self, state):
        return learners[0].act_epsilon_greedy(state.observation(), state.legal_actions(), 0)[0]


def teach(seat, step, paid):
    """The game pays only the win. Stars since the seat's last decision are quicker to learn."""
    stars = env.get_state.position.stars[seat]
    earned, paid[seat] = stars - paid[seat], stars
    return learners[seat].step(step._replace(rewards=[earned] * env.num_players))


untrained = against_random("untrained", FirstLearner(), games=400)
for _ in range(GAMES):
    step, paid = env.reset(), [0] * env.num_players
    while not step.last():
        step = env.step([teach(step.current_player(), step, paid).action])
    for seat in range(env.num_players):
        teach(seat, step, paid)
require_clear_win(against_random("OpenSpiel DQN", FirstLearner(), games=400), untrained)
