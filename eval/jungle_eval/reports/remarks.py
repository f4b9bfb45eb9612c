"""The sentences around a report's tables."""

from collections.abc import Iterable
from dataclasses import replace

from jungle_env.words.names import counted, names_in_words
from jungle_eval.reports.columns import is_undecided, protocol_name, ranked
from jungle_eval.reports.verdicts import verdicts
from jungle_eval.results import MAX_COMPARED_LAYOUTS, Overlap, Results

# Below this, an open question says more about the number of games than about the agents.
_FEW_BLOCKS = 30


def headline(results: Results) -> str:
    dice = f"protocol {protocol_name(results)}" if results.protocol else f"seed {results.seed}"
    layouts = f"{'layouts' if results.family_size else 'layout'} {results.layout}"
    if results.generalisation:
        layouts += f" (seen) and {results.generalisation.unseen_layout} (unseen)"
    return (
        f"{results.games:,} games in {results.blocks:,} block{'s' * (results.blocks != 1)}: "
        f"{results.players} players, {layouts}, {dice}"
    )


def remarks(results: Results) -> list[str]:
    """List the warnings and caveats of a tournament."""
    found = size_remarks(results) + _forfeit_remarks(results) + _family_remarks(results)
    found += taught_remarks(results.taught_by)
    found += overlap_remarks(results.overlaps, "unseen " * bool(results.generalisation))
    if results.overlaps and results.protocol == "unseen-v1":
        found.append(
            "The protocol's two families overlap: the seeds 2 and 4294967298 give the same layout."
        )
    found += _method_remarks(results)
    for agent in results.agents:
        found += fact_remarks(agent.label, agent.facts)
    if results.truncated:
        cut_off = f"Cut off after round {results.max_rounds} and scored by their stars so far"
        found.append(f"{cut_off}: {results.truncated:,} of the games.")
    return found + verdicts(results)


def size_remarks(results: Results) -> list[str]:
    """Warn if the tournament is too small to tell its agents apart."""
    if results.blocks >= _FEW_BLOCKS or not any(map(is_undecided, results.pairs)):
        return []
    return [
        "More games are needed: games on the same dice count as one block, and the intervals "
        f"rest on only {counted(results.blocks, 'block')}."
    ]


def fact_remarks(label: str, facts: dict[str, str | int]) -> list[str]:
    """State what is recorded about a language model. Another agent gets no sentence."""
    told = [
        f"{value:,} {name.replace('_', ' ')}" if isinstance(value, int) else f"{name} {value}"
        for name, value in facts.items()
    ]
    return [f"{label}: {', '.join(told)}."] if told else []


def taught_remarks(taught_by: dict[str, str]) -> list[str]:
    """Say which agents were taught. Those with the same teacher share a sentence."""
    return [
        f"Taught by {teacher}, and so not trained on rewards alone: "
        f"{', '.join(label for label, own in taught_by.items() if own == teacher)}."
        for teacher in dict.fromkeys(taught_by.values())
    ]


def overlap_remarks(overlaps: Iterable[Overlap], side: str = "") -> list[str]:
    """Describe each overlap with training in a sentence. Agents with equal overlaps share one."""
    labels: dict[Overlap, list[str]] = {}
    for overlap in overlaps:
        labels.setdefault(replace(overlap, label=""), []).append(overlap.label)
    return [
        f"Training overlap of {', '.join(named)} (trained on {overlap.trained_on}): "
        f"{_shared(overlap, side)}."
        + " The layouts of the weights given as --init were not checked."
        * overlap.has_init
        for overlap, named in labels.items()
    ]


def _shared(overlap: Overlap, side: str) -> str:
    if overlap.shared is None:
        return f"not checked, as over {MAX_COMPARED_LAYOUTS:,} layouts were trained on or played"
    text = f"{overlap.shared:,} of the {overlap.played:,} {side}layouts played"
    if overlap.played == 1:
        text = f"the {side}layout played is {'a' if overlap.shared else 'no'} training layout"
    if overlap.shared_in_family is not None:
        text += f", and {overlap.shared_in_family:,} in the whole {side}family"
    return text


def _method_remarks(results: Results) -> list[str]:
    found = []
    for method in results.mixed_methods:
        if method.differences:
            found.append(
                f"The agents of {method.label} differ in more than their seed "
                f"({', '.join(method.differences)}), so its figures are not those of one method."
            )
        if method.repeats:
            found.append(
                f"{method.label} counts the same file or training seed twice "
                f"({', '.join(method.repeats)}), so its intervals are too narrow."
            )
    return found


def _family_remarks(results: Results) -> list[str]:
    if not results.family_size:
        return []
    if results.generalisation is None:
        return [
            "Each block draws its layout. The intervals count the variation between layouts, and "
            f"are for the mean over all {results.family_size:,} of this family."
        ] * (results.family_size > 1)
    found = [
        "Each block draws a seen and an unseen layout. The intervals count the variation between "
        "layouts, and are for the means over these two families."
    ]
    labels: dict[str | None, list[str]] = {}
    for label, family in results.generalisation.trained_on.items():
        labels.setdefault(family, []).append(label)
    for family, named in labels.items():
        who = names_in_words(named)
        if family is None:
            found.append(
                f"No weights file says what {who} learned on, so nothing has checked which of "
                "these layouts were seen in training."
            )
        elif family != results.layout:
            found.append(
                f"{who} learned on {family}, not on the protocol's {results.layout}: the layouts "
                "called seen are not the ones of that training, so the gap is not the protocol's."
            )
    return found


def _forfeit_remarks(results: Results) -> list[str]:
    if not results.forfeits:
        return []
    found = [
        f"{agent.label} forfeited {agent.forfeits:,} of its {agent.games:,} games by illegal moves."
        for agent in ranked(results)
        if agent.forfeits
    ]
    found.append(
        "A forfeit counts as a loss by the most stars that the layout allows, and the other "
        "agents in that game share the win."
    )
    if results.protocol:
        found.append(
            f"Protocol {results.protocol} has no forfeits, so this is not a result of the "
            "protocol itself. Quote it with the number of forfeits."
        )
    return found
