"""Playing by a policy network."""

from typing import NamedTuple

from jungle_agents.kernels.dense import policy_action
from jungle_agents.kernels.policy_features import write_row
from jungle_env.compiler.decorators import entry_point, inlined
from jungle_env.kernels.observing import write_mask, write_observation
from jungle_env.kernels.opponents import Seats, is_to_move, make_move, next_key
from jungle_env.kernels.schema import Array
from jungle_env.layout import MAX_PLAYERS


class Policy(NamedTuple):
    """A network with its working memory. With no `counts`, it reads the observation itself."""

    strips: Array
    sizes: Array
    sample: bool
    counts: Array
    terms: Array
    prizes: Array
    features: Array
    scratches: Array


@inlined
def choose(policy: Policy, observation: Array, mask: Array, key: int) -> int:
    inputs, scratch = observation, policy.scratches[0]
    if len(policy.counts):
        inputs = policy.features
        write_row(policy.counts, policy.terms, policy.prizes, MAX_PLAYERS, observation, inputs)
    return policy_action(policy.strips, policy.sizes, scratch, inputs, mask, key, policy.sample)


@entry_point
def choose_by_policy(
    policy: Policy, observations: Array, masks: Array, keys: Array, actions: Array
) -> None:
    for index in range(len(actions)):
        actions[index] = choose(policy, observations[index], masks[index], keys[index])


@entry_point
def play_on_by_policy(
    policy: Policy, seats: Seats, indices: Array, observation: Array, mask: Array
) -> None:
    for game in indices:
        state = seats.states[game]
        while is_to_move(seats, game):
            write_observation(seats.layouts[0], state, state.player, observation)
            write_mask(seats.layouts[0], state, mask)
            make_move(seats, game, choose(policy, observation, mask, next_key(seats, game)))
