"""Train a value network by self-play: python train/value.py --help"""

from jungle_train.command import value

if __name__ == "__main__":
    value()
