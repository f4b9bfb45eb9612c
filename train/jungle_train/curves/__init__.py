"""`jungle curves`: the learning curves of many runs in one picture. It needs no PyTorch."""
