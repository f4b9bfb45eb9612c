"""A protocol's first games against one opponent, which is all that a test has time for."""

from jungle_eval.tournaments.protocol import protocol_match
from jungle_eval.tournaments.tournament import score_in


def protocol_score(agent, opponent, players, games, protocol="v1"):
    return score_in(protocol_match(protocol, agent, opponent, players, games))
