"""Finding an agent's training layouts, and refusing those that are a protocol's test layouts."""

from collections.abc import Sequence

from jungle_agents.loading.specs import parse_spec
from jungle_agents.networks.sb3.archive import is_model_file
from jungle_agents.networks.weights_file import load_weights
from jungle_env import Game, JungleError, LayoutFamily
from jungle_env.layouts.family import seed_count
from jungle_eval.runner.entrants import Entrant


def training_layouts(
    entered: Sequence[Entrant], game: Game, unseen: LayoutFamily
) -> dict[str, str | None]:
    """Name each agent's training family, and refuse one that was trained on a test layout."""
    found: dict[str, str | None] = {}
    for entrant in entered:
        spec = None if entrant.spec is None else parse_spec(entrant.spec, entrant.folder)
        if spec is None or spec.factory or (spec.path and is_model_file(spec.path)):
            found[entrant.label] = None
        elif spec.path:
            try:
                family = load_weights(spec.path, game)[0].family
            except JungleError as error:
                raise JungleError(f"agent {entrant.label!r}: {error}") from error
            assert family is not None
            assert game.family is not None
            refuse_overlap(family, unseen, f"agent {entrant.label!r} was trained on")
            found[entrant.label] = _name_beside(family, game.family)
    return found


def refuse_overlap(family: LayoutFamily, unseen: LayoutFamily, lead_in: str) -> None:
    """Refuse a family that shares a seed with `unseen`, whose seeds must be consecutive."""
    seeds, first, last = family.seeds, unseen.seeds[0], unseen.seeds[-1]
    if isinstance(seeds, range):  # It may be too long to go through.
        rising = seeds if seeds.step > 0 else seeds[::-1]
        seeds = rising[max(0, -((rising.start - first) // rising.step)) :][:1]
    shared = [seed for seed in seeds if first <= seed <= last]
    if shared and _shuffle_alike(family, unseen):
        raise JungleError(
            f"{lead_in} {family.name}, which overlaps the protocol's test layouts {unseen.name}: "
            f"both have the seed {shared[0]}, so those layouts would not be unseen"
        )


def _name_beside(family: LayoutFamily, seen: LayoutFamily) -> str:
    """Name a family, with the name of `seen` only if the two have the same layouts."""
    is_as_long = seed_count(family) == seed_count(seen)
    if is_as_long and set(family.seeds) == set(seen.seeds) and _shuffle_alike(family, seen):
        return seen.name
    return family.name + f" ({family.fingerprint})" * (family.name == seen.name)


def _shuffle_alike(one: LayoutFamily, other: LayoutFamily) -> bool:
    """Tell whether a seed gives the same layout in both families."""
    return LayoutFamily([0], one.like) == LayoutFamily([0], other.like)
