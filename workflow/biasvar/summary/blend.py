"""The challenger's blend as a phrase. It imports no estimator, so stored studies can use it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

MAX_LISTED_FAMILIES = 3
MIN_LISTED_SHARE = 0.05

# By the name of the member, as studies store it.
FAMILY_BY_MEMBER = {
    "constant": "a constant",
    "linear": "linear models",
    "additive": "additive models",
    "smooth": "Gaussian processes",
    "smooth, unskewed": "Gaussian processes",
    "smooth, sharpened": "Gaussian processes",
    "extra trees": "extra trees",
    "extra trees, sharpened": "extra trees",
    "randomized trees": "extra trees",
    "shallow boosting": "boosted trees",
    "deep boosting": "boosted trees",
    "randomized boosting": "boosted trees",
}


def describe_blend(blend: Mapping[str, Sequence[float]]) -> str:
    """Return a noun phrase that names the model families with the most weight in `blend`.

    Parameters
    ----------
    blend : mapping of str to sequence of float
        For each member's name, the weight of each of its variants.

    Returns
    -------
    str
        The phrase, with each family's share of the total weight.

    Examples
    --------
    >>> from biasvar.summary.blend import describe_blend
    >>> describe_blend({"linear": [0.1, 0.2, 0.0], "smooth": [0.7]})
    'a blend of Gaussian processes (70%) and linear models (30%)'
    """
    total_weight = sum(map(sum, blend.values()))
    shares: dict[str, float] = defaultdict(float)
    for name, weights in blend.items():
        if any(weights):
            shares[FAMILY_BY_MEMBER.get(name, name)] += sum(weights) / total_weight
    families = sorted(shares, key=lambda family: -shares[family])
    if len(families) == 1:
        return f"a blend that holds only {families[0]}"
    phrases = [
        f"{family} ({shares[family]:.0%})"
        for family in families[:MAX_LISTED_FAMILIES]
        if shares[family] >= MIN_LISTED_SHARE
    ]
    if len(phrases) < len(families):
        phrases.append("others")
    return f"a blend of {', '.join(phrases[:-1])} and {phrases[-1]}"
