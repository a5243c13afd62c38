"""Migration of a file in any released format to the current format, one version at a time.

Each migration operates on plain JSON and does not depend on the current defaults, so it never has to change.
"""

import re
from collections.abc import Callable
from typing import Any

import msgspec

JsonObject = dict[str, Any]

_V1_PLACEHOLDERS = (
    "rows|errors|support_vectors|margin|total_slack|cost|gamma|degree|eta|threshold|angle|angle_spread|updates"
    "|last_updates|epochs|radius|origin_margin|update_bound|members|test_accuracy|test_errors|roc_area|best_cost"
    "|best_accuracy"
)
_V1_GENERATORS = ("separable", "overlapping", "moons", "circles", "xor", "spirals")
_V3_RENAMED_SLIDE_ITEMS = {
    "card: 5. The check": "card: 5. The KKT check",
    "card: Where the points are": "card: Where the points are: KKT cases",
    "chart: Margin M": "chart: Geometric margin M",
    "chart: The objective and its bound": "chart: Primal and dual objectives",
    "card: Closing in": "card: Bounds on the optimum",
    "card: Mistakes of each two-class fit": "card: Errors of each binary classifier",
    "card: The problem, our form": "card: The primal problem",
    "card: The textbook's form (ISLR)": "card: ISLR's form (ε is ξ, β is w)",
}


def _migrate_from_1(project: JsonObject) -> None:
    for slide in project.get("slides", ()):
        # Escape the characters that became markup in format 2.
        markup_pattern = rf"[\\$*]|\{{(?!(?:pin[123]_)?(?:{_V1_PLACEHOLDERS})\}})(?=[a-z_0-9]+\}})"
        slide["caption"] = re.sub(markup_pattern, r"\\\g<0>", slide["caption"])
        slide["title"] = re.sub(r"[\\$*]|\{(?=[a-z_0-9]+\})", r"\\\g<0>", slide["title"])
    for document in filter(
        None, [project.get("document"), *(slide["document"] for slide in project.get("slides", ()))]
    ):
        for learner in (document["learner"], *(pin["learner"] for pin in document.get("pins", ()))):
            learner.setdefault("standardize", False)
            if learner.get("name") in ("svm", "maximal-margin"):
                learner.setdefault("gamma", 1.0)
        if handles := document.pop("hand_line", None):
            document["equations"] = [{"handles": handles}]
        if document.get("view", {}).get("panel") == "table":
            document["view"] |= {"panel": "explain", "drawer": "points"}
        # The test rows of a generated dataset were not random in format 1, so only other datasets keep that split.
        data, selection = document["data"], document.get("selection") or {}
        is_generated = data in _V1_GENERATORS if isinstance(data, str) else data.get("recipe")
        if selection.get("test_share") and not is_generated:
            selection["test_stream"] = "split of format 1"


def _migrate_from_2(project: JsonObject) -> None:
    """Set `legacy_validation` on every document in `project`, so that its scores do not change.

    Format 3 groups duplicate rows and preserves the class order in folds, and either can change a score.
    It also renames some of the cards that a slide shows by title, and applies γ to the polynomial kernel, which
    ignored it in earlier formats.
    """
    documents = [project.get("document")]
    for slide in project.get("slides", ()):
        if "show" in slide:
            slide["show"] = [_V3_RENAMED_SLIDE_ITEMS.get(item, item) for item in slide["show"]]
        question, answer = slide.get("question") or {}, slide.get("answer") or {}
        documents += [slide["document"], question.get("outcome"), answer.get("work")]
    for document in filter(None, documents):
        for learner in (document.get("learner", {}), *(pin["learner"] for pin in document.get("pins", ()))):
            if learner.get("kernel") == "polynomial":
                learner.pop("gamma", None)
        if not document.get("selection") and not isinstance(document["data"], str):
            document["selection"] = {"features": list(range(len(document["data"]["features"])))}
        if selection := document.get("selection"):
            selection["legacy_validation"] = True


_MIGRATIONS: dict[int, Callable[[JsonObject], None]] = {1: _migrate_from_1, 2: _migrate_from_2}
FORMAT_VERSION = len(_MIGRATIONS) + 1


def migrate_content(content: bytes, version: int) -> bytes:
    if version == FORMAT_VERSION:
        return content
    project = _decode_except_points(msgspec.Raw(content))
    try:
        for source_version in range(version, FORMAT_VERSION):
            _MIGRATIONS[source_version](project)
    except (AttributeError, KeyError, TypeError) as error:
        raise msgspec.ValidationError(f"a field is missing or has the wrong type: {error}") from None
    return msgspec.json.encode(project | {"version": FORMAT_VERSION})


def _decode_except_points(raw_json: msgspec.Raw, key: str = "") -> Any:
    """Decode `raw_json`, the value of `key`. The "points" member is left undecoded, because no migration reads it."""
    first_byte = bytes(memoryview(raw_json)[:100]).lstrip()[:1]
    if key in ("", "document", "data") and first_byte == b"{":
        members = msgspec.json.decode(raw_json, type=dict[str, msgspec.Raw])
        return {
            name: member if name == "points" else _decode_except_points(member, name)
            for name, member in members.items()
        }
    if key == "slides" and first_byte == b"[":
        return [_decode_except_points(slide) for slide in msgspec.json.decode(raw_json, type=list[msgspec.Raw])]
    return msgspec.json.decode(raw_json)
