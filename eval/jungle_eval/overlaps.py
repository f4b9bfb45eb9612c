"""Counting how many of the evaluation layouts an agent was trained on.

Layouts are compared by their content, because different seeds can give the same one.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

import numpy as np

from jungle_agents.networks.weights_file import Header
from jungle_env import Layout, LayoutFamily
from jungle_env.layout import places_of
from jungle_env.layouts.family import seed_count
from jungle_env.layouts.generating import Shuffler
from jungle_env.stepping.layout_rows import drawn_seeds
from jungle_env.stepping.streams import words_of
from jungle_eval.results import MAX_COMPARED_LAYOUTS, Overlap
from jungle_eval.runner.plan import Plan


def overlaps(plan: Plan, headers: Mapping[str, Header]) -> tuple[Overlap, ...]:
    """Count each agent's overlap, from its header. With a split, the test side is checked."""
    check = OverlapCheck(plan)
    return tuple(
        Overlap(
            label,
            header.layout,
            *check.counts(header.family),
            has_init=bool(header.training.get("init")),
        )
        for label, header in headers.items()
    )


class OverlapCheck:
    """Compares training families with a plan's layouts, which it goes through only once."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._family = plan.split.unseen if plan.split else plan.game.family
        self.counts, self._tested = cache(self._counts), cache(self._tested_contents)

    def _counts(self, trained: LayoutFamily | None) -> tuple[int | None, int | None, int | None]:
        """Count the `played`, `shared` and `shared_in_family` of an `Overlap`."""
        if trained is None:  # Weights of a single layout are refused on any other.
            return 1, 1, None
        if seed_count(trained) > MAX_COMPARED_LAYOUTS or (tested := self._tested()) is None:
            return None, None, None
        played, whole = tested
        known = set(_contents(trained, trained.seeds))
        in_family = None if whole is None else sum(one in known for one in whole)
        return len(played), sum(one in known for one in played), in_family

    def _tested_contents(self) -> tuple[list[int], list[int] | None] | None:
        """Hash the layouts played and those of their family, unless there are too many."""
        plan, family = self._plan, self._family
        if family is None:
            return [_content_of(plan.game.layout)], None
        size, seeds = seed_count(family), set[int]()
        for first in range(0, plan.blocks, MAX_COMPARED_LAYOUTS):
            blocks = np.arange(first, min(first + MAX_COMPARED_LAYOUTS, plan.blocks))
            seeds.update(drawn_seeds(family, words_of(plan.key("tournament dice"), blocks)))
            if len(seeds) > MAX_COMPARED_LAYOUTS:
                return None
            if len(seeds) == size:
                break
        whole = list(_contents(family, family.seeds)) if size <= MAX_COMPARED_LAYOUTS else None
        return list(_contents(family, seeds)), whole


def _contents(family: LayoutFamily, seeds: Iterable[int]) -> Iterator[int]:
    """Hash each seed's layout as `_content_of` does, but without the time to build it."""
    shuffler = Shuffler(family.like)
    movable = [place.name for place in shuffler.places]
    fixed = [(one.name, one.reward) for one in places_of(family.like) if one.name not in movable]
    for rewards, sizes in map(shuffler.draw, seeds):
        yield _content([*zip(movable, rewards, strict=True), *fixed], sizes)


def _content_of(layout: Layout) -> int:
    sizes = [size for crate in layout.crates for size in crate.bunches]
    return _content([(place.name, place.reward) for place in places_of(layout)], sizes)


def _content(rewards: list[tuple[str, str]], sizes: list[int]) -> int:
    """Hash the prizes and bunches, which are all that an agent's layouts may differ in."""
    return hash((frozenset(place for place in rewards if place[1]), *sizes))
