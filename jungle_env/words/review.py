"""What a replay says of a costly decision, and of the judge that found it."""

from jungle_env.words.names import counted


def cost_in_words(cost: float) -> str:
    return f"{100 * cost:.1f} points"


def advice(better: str, played_chance: float, better_chance: float, is_exact: bool) -> str:
    cost = cost_in_words(better_chance - played_chance)
    return (
        f"Better: {better}, with a win chance of {better_chance:.1%} against {played_chance:.1%}. "
        f"The choice cost {'' if is_exact else 'an estimated '}{cost}."
    )


def verdict(found: int, least_cost: float, judge: str, is_exact: bool) -> str:
    """How many decisions were costly, and how far that can be trusted."""
    count = counted(found, "decision") if found else "No decision"
    trust = (
        ", whose win chances are exact."
        if is_exact
        else ". Its figures are estimates, which favour agents like itself."
    )
    return (
        f"{count} cost {100 * least_cost:g} points of win chance or more. "
        f"The judge is {judge}{trust}"
    )
