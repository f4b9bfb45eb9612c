"""Train an agent with masked PPO: python train/ppo.py --help"""

from jungle_train.command import ppo

if __name__ == "__main__":
    ppo()
