"""Self-play on `BatchEnv`: one linear policy moves for every seat and learns by REINFORCE."""

import numpy as np

import jungle_env
import jungle_eval


def decision_returns(players, rewards, ended, gamma):
    """What each decision's mover earns from then to the end of that game.

    The arguments stack `step.player` from before each action, and `step.rewards` and
    `step.terminated | step.truncated` from after it. A seat's future is discounted once for each
    of its own decisions, so it does not matter who moves next.
    """
    envs = np.arange(players.shape[1])
    future, returns = np.zeros(rewards.shape[1:]), np.zeros(players.shape)
    for time in reversed(range(len(players))):
        future[ended[time]] = 0
        future += rewards[time]
        returns[time] = future[envs, players[time]]
        future[envs, players[time]] *= gamma
    return returns


class LinearPolicy:
    def __init__(self, game):
        self.weights = np.zeros((len(game.observation_names), len(game.action_names)), np.float32)

    def chances(self, observations, masks):
        logits = np.where(masks, (observations > 0) @ self.weights, -np.inf)
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def act(self, state):
        scores = (state.observation() > 0) @ self.weights
        return max(state.legal_actions(), key=scores.__getitem__)


def train(updates=30, envs=128, steps=48, learning_rate=10, seed=0):
    batch = jungle_env.BatchEnv(envs, reward="margin", seed=seed)
    policy, generator = LinearPolicy(batch.game), np.random.default_rng(seed)
    step = batch.reset()
    for _ in range(updates):
        rollout = []
        for _ in range(steps):
            chances = policy.chances(step.observation, step.action_mask)
            # Dividing by exponential noise makes the argmax a sample.
            actions = (chances / generator.exponential(size=chances.shape)).argmax(axis=1)
            slope = np.eye(chances.shape[1], dtype=np.float32)[actions] - chances
            before, step = step, batch.step(actions)
            ended = step.terminated | step.truncated
            rollout.append((before.observation > 0, slope, before.player, step.rewards, ended))
        inputs, slopes, *outcomes = map(np.stack, zip(*rollout, strict=True))
        # Games that outlast the rollout count only so far. A critic would estimate the rest.
        returns = decision_returns(*outcomes, gamma=0.9)
        advantages = (returns - returns.mean()).astype(np.float32)[..., None]
        gradient = np.tensordot(inputs, slopes * advantages, ((0, 1), (0, 1))) / returns.size
        policy.weights += learning_rate * gradient
    return policy


if __name__ == "__main__":
    result = jungle_eval.score(train(), "random", games=400)
    interval = f"{result.low:.0%} to {result.high:.0%}"
    print(f"{result.score:.0%} ({interval}) against random in {result.games} games")
