"""A family: the shuffles of one layout that some seeds give, and how it is spelled."""

import hashlib
import json
import operator
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from itertools import pairwise
from typing import Any, SupportsIndex, overload

from jungle_env.errors import JungleError, listed, whole_number
from jungle_env.files.disk import PathLike
from jungle_env.layout import Layout
from jungle_env.layouts.generating import MAX_SEED, Shuffler
from jungle_env.layouts.loading import FAMILY_SPELLING, SHIPPED_LAYOUTS, load_layout

MAX_LISTED_SEEDS = 10_000
_LONGEST_SEEDS_IN_NAME = 64
_NUMBER = r"\s*(-?\d[\d_]{0,30})\s*"


class LayoutFamily:
    """Layouts that differ only in the places of their prizes and bunches, one for each seed.

    Give it as `layout=`, and each game draws one of them. The observation is then followed by
    entries that say where this game's prizes and bunches are. Wherever a layout is named in text,
    `standard@0:200` stands for `LayoutFamily(range(200), like="standard")`.

    It works like a list: `family[3]` is `random_layout(seeds[3], like=like)`, and a slice is a
    smaller family. Layouts are made when they are asked for.

    Args:
        seeds: A range of any length, or a list of up to 10,000 different seeds. Each is a whole
            number from 0 to 2**64 - 1.
        like: The layout to shuffle, given as for `load_layout`.

    Raises:
        JungleError: There are no seeds, or one is out of range or is listed twice.
        LayoutError: `like` cannot be loaded.
    """

    def __init__(self, seeds: Iterable[int], like: PathLike | Layout = "standard") -> None:
        self._seeds, self._like = _checked_seeds(seeds), load_layout(like)
        self._source = None if isinstance(like, Layout) else os.fsdecode(like)

    @property
    def seeds(self) -> Sequence[int]:
        """The seed of each layout, as a range or a tuple."""
        return self._seeds

    @property
    def like(self) -> Layout:
        """The layout that is shuffled."""
        return self._like

    @property
    def name(self) -> str:
        """The name that results show, such as `standard@0:200`. A long list of seeds is cut."""
        seeds = spelled_seeds(self._seeds)
        if len(seeds) > _LONGEST_SEEDS_IN_NAME:
            seeds = seeds[:_LONGEST_SEEDS_IN_NAME].rpartition(",")[0] + ",..."
        return f"{self._like.name}@{seeds}"

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that decides which layouts it has, and in which order."""
        places = [place.name for place in Shuffler(self._like).places]
        content = self._like.fingerprint, places, spelled_seeds(self._seeds)
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]

    def __len__(self) -> int:
        return len(self._seeds)

    def __bool__(self) -> bool:
        return True  # A range can be too long for `len`.

    @overload
    def __getitem__(self, index: SupportsIndex) -> Layout: ...
    @overload
    def __getitem__(self, index: slice) -> "LayoutFamily": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "Layout | LayoutFamily":
        if isinstance(index, slice):
            return _restored(self._seeds[index], self._like, self._source)
        try:
            seed = self._seeds[operator.index(index)]
        except IndexError:
            raise IndexError(f"the family {self.name} has no layout number {index}") from None
        return Shuffler(self._like).layout(seed)

    def __iter__(self) -> Iterator[Layout]:
        return map(Shuffler(self._like).layout, self._seeds)

    def __contains__(self, layout: object) -> bool:
        shuffler = Shuffler(self._like)
        seed = shuffler.seed_in(layout.name) if isinstance(layout, Layout) else None
        return seed is not None and seed in self._seeds and shuffler.layout(seed) == layout

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LayoutFamily) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._seeds, self._like, self._source)

    def __repr__(self) -> str:
        return f"LayoutFamily(seeds={self._seeds!r:.200}, like={self._like.name!r})"

    def __str__(self) -> str:
        like = self._like.name if self._source is None else self._source
        return f"{like}@{spelled_seeds(self._seeds)}"


def load_layouts(source: PathLike | Layout | LayoutFamily) -> Layout | LayoutFamily:
    """Load the layout or family that a `layout=` names. A file wins over a family's spelling."""
    if isinstance(source, LayoutFamily):
        return source
    spelled = FAMILY_SPELLING.fullmatch(source) if isinstance(source, str) else None
    if spelled and not os.path.lexists(spelled[0]):
        return LayoutFamily(parse_seeds(spelled[2]), spelled[1])
    return load_layout(source)


def spelling_of(family: LayoutFamily) -> str:
    """Return text that `load_layouts` turns into this family again."""
    like = str(family).rpartition("@")[0]
    is_named = like.strip().lower() in SHIPPED_LAYOUTS or os.path.lexists(like)
    if not is_named or load_layouts(str(family)) != family:
        raise JungleError(
            f"the family {family.name} is like a layout that no file holds; save that layout, "
            "and give its path as like="
        )
    return str(family)


def spelled_seeds(seeds: Sequence[int]) -> str:
    """Write seeds as text, in the same way whether they come as a range or as a list."""
    first, last = seeds[0], seeds[-1]
    step = seeds[1] - first if first != last else 1
    if not isinstance(seeds, range) and any(b - a != step for a, b in pairwise(seeds)):
        return ",".join(map(str, seeds))
    return f"{first}:{last + (1 if step > 0 else -1)}" + f":{step}" * (step != 1)


def parse_seeds(text: str) -> Sequence[int]:
    """Parse the text that `spelled_seeds` writes."""
    try:
        if bounds := re.fullmatch(f"{_NUMBER}:{_NUMBER}(?::{_NUMBER})?", text):
            return range(*(int(bound) for bound in bounds.groups() if bound))
        if re.fullmatch(f"{_NUMBER}(?:,{_NUMBER})+", text):
            return tuple(map(int, text.split(",")))
    except ValueError:
        pass
    raise JungleError(
        f"the seeds of a family are written as START:STOP, as in standard@0:200, or as a list, "
        f"as in standard@3,5,8; not as {text!r:.80}"
    )


def seed_count(family: LayoutFamily) -> int:
    """Count a family's layouts, also beyond what `len` can return."""
    return family.seeds.index(family.seeds[-1]) + 1


def difference(like: Layout, layout: Layout) -> str | None:
    """Say why a layout is no shuffle of `like`, in words that follow its name, or return None."""
    for what, of in (
        ("other dice", lambda one: (one.dice, one.matches)),
        ("other cells", lambda one: (one.cells, [(r.butterfly, r.flowers) for r in one.rows])),
        ("other rules", lambda one: (one.finish_round, one.wild_fountain_jokers)),
        ("bunches of other sizes", lambda one: Counter(n for c in one.crates for n in c.bunches)),
        ("other prizes", lambda one: Counter(prize.reward for prize in one.prizes)),
    ):
        if of(layout) != of(like):
            return f"has {what} than {like.name!r}"
    return None


def _restored(seeds: Sequence[int], like: Layout, source: str | None) -> LayoutFamily:
    family = LayoutFamily(seeds, like)
    vars(family)["_source"] = source
    return family


def _checked_seeds(seeds: Any) -> Sequence[int]:
    if isinstance(seeds, int):
        raise JungleError(f"seeds: expected a range or a list, such as range({seeds})")
    if not isinstance(seeds, range):
        given = listed("seeds", seeds, MAX_LISTED_SEEDS)
        numbers = [whole_number("each of seeds", seed, 0, MAX_SEED) for seed in given]
        seeds = tuple(sorted(numbers) if isinstance(seeds, Set) else numbers)
        if repeated := [seed for seed, uses in Counter(seeds).items() if uses > 1]:
            raise JungleError(f"seeds: {repeated[0]} is listed twice")
    if not seeds:
        raise JungleError(f"a family needs at least one seed, but {seeds!r} is empty")
    for seed in seeds[0], seeds[-1]:
        whole_number("each of seeds", seed, 0, MAX_SEED)
    return seeds
