"""Self-play with TorchRL's PPO loss and a masked distribution. One network plays every seat."""

import torch
from tensordict.nn import InteractionType, TensorDictModule, TensorDictModuleBase
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE
from verdict import against_random, require_clear_win

import jungle_env
from jungle_train.integrations import TorchAgent
from jungle_train.integrations.torchrl import decisions, make_env

STEPS, ITERATIONS, EPOCHS = 1024, 20, 4
OBSERVATION = ("observation", "observation")

torch.set_num_threads(1)
torch.manual_seed(0)


class Network(MLP):
    def forward(self, observations):
        return super().forward(observations.float())


game, env = jungle_env.Game(), make_env(seed=0, reward="stars")
inputs = len(game.observation_names)
network = Network(inputs, len(game.action_names), num_cells=[64])
actor = ProbabilisticActor(
    TensorDictModule(network, [OBSERVATION], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    default_interaction_type=InteractionType.RANDOM,
    return_log_prob=True,
)
critic = TensorDictModule(Network(inputs, 1, num_cells=[64]), [OBSERVATION], ["state_value"])
advantage = GAE(gamma=0.9, lmbda=0.8, value_network=critic, average_gae=True)
ppo = ClipPPOLoss(actor, critic)
optimizer = torch.optim.Adam(ppo.parameters(), lr=2e-3)


class EverySeat(TensorDictModuleBase):
    in_keys, out_keys = ("players",), ("players",)

    def forward(self, step):
        actor(step["players"])
        return step


agent = TorchAgent(network)
untrained = against_random("untrained", agent)
for _ in range(ITERATIONS):
    with torch.no_grad():
        batch = advantage(decisions(env.rollout(STEPS, EverySeat(), break_when_any_done=False)))
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(batch)).chunk(4):
            losses = ppo(batch[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
require_clear_win(against_random("TorchRL PPO", agent), untrained)
