"""The Muon optimiser (Jordan and others, 2024), which PyTorch has only from 2.9 on."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
# These coefficients of the Newton-Schulz iteration push singular values to about 1.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.7750, 2.0315
_ITERATIONS = 5
# The size of a typical entry of an Adam update, so that both can share a learning rate.
_ADAM_SIZE = 0.2


class Muon(torch.optim.AdamW):
    """Updates `matrices` with orthogonalised momentum, and all other parameters with AdamW."""

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        matrices: list[nn.Parameter],
        map_on_threads: Callable[..., Any],
        weight_decay: float = 0.0,
        **options: Any,
    ) -> None:
        super().__init__(parameters, weight_decay=weight_decay, **options)
        self._matrices, self._map = matrices, map_on_threads

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Load the moments. A parameter that had the other optimiser starts without any."""
        super().load_state_dict(state_dict)
        for parameter, moments in self.state.items():
            if ("momentum" in moments) != any(parameter is matrix for matrix in self._matrices):
                moments.clear()

    def step(self, closure: Any = None) -> Any:
        self._map(self._move, [matrix for matrix in self._matrices if matrix.grad is not None])
        return super().step(closure)

    @torch.no_grad()
    def _move(self, matrix: Tensor) -> None:
        gradient, matrix.grad = matrix.grad, None  # Adam passes over what has no gradient.
        assert gradient is not None
        if not (state := self.state[matrix]):
            state.update(step=torch.tensor(0.0), momentum=torch.zeros_like(matrix))
        state["step"] += 1
        momentum = state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
        rate = self.param_groups[0]["lr"] * _ADAM_SIZE * math.sqrt(max(matrix.shape))
        matrix.sub_(_orthogonalized(gradient.lerp(momentum, _MOMENTUM)), alpha=rate)


def _orthogonalized(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalized(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        factor = torch.addmm(gram, gram, gram, beta=_CUBIC, alpha=_QUINTIC)
        matrix = torch.addmm(matrix, factor, matrix, beta=_LINEAR)
    return matrix
