"""One-sentence definitions of the terms in cards, statistics and tables."""

import re

# Each key is a regular expression that matches the term.
TERM_DEFINITIONS = {
    r"support vector": "A support vector is a point on or inside its margin: only these determine the boundary.",
    r"\bmargin|\bM\b": "The geometric margin M is the distance from the boundary to the dashed lines at f = ±1.",
    r"\bslack|ε|ξ": "The slack ξ is how far a point falls short of its margin: above 1, it is on the wrong side.",
    r"α": "α is a point's dual coefficient: a point with α = 0 does not contribute to f.",
    r"\bepoch": "An epoch is one pass through all the training points.",
    r"\bupdate": "An update is one change of the weights, which the perceptron makes after each mistake.",
    r"misclassified|\bmistakes": "A point is misclassified when its predicted class is not its true class.",
    r"η|learning rate": "The learning rate η sets how far each update moves the weights.",
    r"γ": "γ sets how fast a point's influence decays with distance: the larger, the more local.",
    r"\bcost\b": "The cost C is the penalty on each unit of slack: the higher, the narrower the margin.",
    r"\bbudget": "The budget caps the total slack: the larger, the wider the margin.",
    r"\bkernel|\bK\(": "The kernel K measures the similarity of two points.",
    r"\bdual\b": "The solver maximizes the dual objective over α: at its maximum, the fit is optimal.",
    r"\bloss\b": "The loss is what training minimizes: it grows with how wrong f is.",
    r"\bpocket": "The pocket holds the weights with the fewest training errors so far.",
    r"\baccuracy": "Accuracy is the fraction of points that are classified correctly.",
    r"standardized": "A standardized feature is rescaled to mean 0 and standard deviation 1.",
    r"\bpairs?\b|binary classifier": "A multiclass model combines several binary classifiers.",
    r"ŷ": "ŷ is the predicted class, and y the true one.",
    r"y·?f\b": "The functional margin y·f is positive on the correct side, and at least 1 outside the margin.",
    r"\bf\b": "f is the decision function: its sign gives the class, and f = 0 is the decision boundary.",
    r"\bw\b": "w holds the weights, one for each feature, and b is the bias that is added to their sum.",
}
_MAX_DEFINITION_COUNT = 6


def find_definitions(text: str) -> list[str]:
    """Return the definitions of the first `_MAX_DEFINITION_COUNT` terms in `text`, in order of appearance.

    >>> find_definitions("3 epochs")
    ['An epoch is one pass through all the training points.']
    """
    match_offsets = {
        definition: match.start()
        for pattern, definition in TERM_DEFINITIONS.items()
        if (match := re.search(pattern, text, re.IGNORECASE))
    }
    return sorted(match_offsets, key=match_offsets.__getitem__)[:_MAX_DEFINITION_COUNT]
