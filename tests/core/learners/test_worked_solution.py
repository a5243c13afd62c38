"""The worked solution and the KKT card, against hand calculations."""

from fractions import Fraction

import numpy as np
import pytest

from marginlab.core import SVM, MaximalMargin, Refusal

XOR = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [-1, 1, 1, -1]


def build_solution_cards(learner, X, y):
    cards, _ = learner.fit(X, y).build_worked_solution(np.arange(1, len(y) + 1))
    return {card.title: card.lines for card in cards}


def test_dual_objective_has_numeric_coefficients():
    """The upper triangle of the Gram matrix is 0, 0, 0, 8, 4, 4, and the dual optimum is α = (1/2, 0, 1/2)."""
    cards = build_solution_cards(MaximalMargin(), [[0, 0], [2, 2], [2, 0]], [-1, 1, 1])
    assert list(cards)[:3] == ["The primal", "The Lagrangian", "The dual"]
    assert cards["The dual"][1:] == (
        "= α₁ + α₂ + α₃",
        "− 4α₂² − 4α₂α₃ − 2α₃²",
        "subject to αᵢ ≥ 0 and",
        "−α₁ + α₂ + α₃ = 0",
    )
    assert cards["3. Their α"] == ("α₁ = 1/2", "α₂ = 0", "α₃ = 1/2", "α > 0 for 2 of the 3 support vectors")
    condition_names = [line.split(":")[0] for line in cards["5. The KKT check"][:4]]
    assert condition_names == ["Stationarity", "Primal feasibility", "Dual feasibility", "Complementary slackness"]
    assert cards["5. The KKT check"][4] == "Objectives: primal = 1/2, dual = 1/2."


def test_polynomial_kernel_has_weights_in_feature_space():
    """Each dual coefficient α is 1/8, so the weight of the feature √2·x₁x₂ is −4·√2/8."""
    lines = build_solution_cards(MaximalMargin(kernel="polynomial", degree=2), *XOR)["4. The classifier"]
    components, weights = (line.rpartition(" = ")[2][1:-1].split(", ") for line in lines[:2])
    assert dict(zip(components, weights, strict=True)) == {
        **dict.fromkeys(["1", "√2x₁", "√2x₂", "x₁²", "x₂²"], "0"),
        "√2x₁x₂": "−√2/2",
    }
    assert "f(x) = −x₁x₂" in lines


def test_irrational_features_with_rational_products_are_exact():
    cards = build_solution_cards(MaximalMargin(), [[0.0], [np.sqrt(2)]], [-1, 1])
    assert cards["3. Their α"] == ("α₁ = 1", "α₂ = 1")
    assert "= (√2)" in cards["4. The classifier"]


def test_repeating_decimals_in_points_and_cost_are_exact():
    cards = build_solution_cards(SVM(cost=1 / 3), [[0.0], [1 / 7]], [-1, 1])
    assert "α₁ = α₂ = 1/3, the cost" in cards["2. Their equations"]
    assert "= (1/21)" in cards["4. The classifier"]


@pytest.mark.parametrize("seed", range(30))
def test_small_integer_problem_has_no_decimals(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 4, (7, 2)), np.resize([-1, 1], 7)
    cards = build_solution_cards(SVM(cost=[0.5, 1, 10][seed % 3]), X, y)
    lines = [line.partition("≈")[0] for card_lines in cards.values() for line in card_lines]
    assert not [line for line in lines if any(f".{digit}" in line for digit in range(10))]
    primal_text, dual_text = (part.split(" = ")[1] for part in cards["5. The KKT check"][4].rstrip(".").split(", "))
    assert Fraction(primal_text) == Fraction(dual_text)


def test_rbf_kernel_is_refused():
    with pytest.raises(Refusal, match="linear or polynomial kernel"):
        build_solution_cards(SVM(kernel="radial"), *XOR)


def test_kkt_card_has_rows_of_each_case():
    """With w = 1/2 and b = 0, the points ±2 are on the margin (α = 3/40) and the points ±1 violate it (α = C)."""
    model = SVM(cost=0.1).fit([[-9], [-2], [-1], [1], [2], [9]], list("aaabbb"))
    assert model.alpha == pytest.approx([0, 0.075, 0.1, 0.1, 0.075, 0])
    card = model.build_explanation().cards[1]
    assert [rows.tolist() for rows in card.rows_by_line] == [[0, 5], [1, 4], [2, 3], []]
    assert [line.split("\t")[-1] for line in card.lines] == ["2", "2", "2", "0"]


def test_nonzero_alpha_count_excludes_support_vector_with_zero_alpha():
    model = MaximalMargin().fit([[0, 0], [2, 2], [2, 0]], [-1, 1, 1])
    assert (model.figures()["support_vectors"], model.figures()["nonzero_alpha_count"]) == (3, 2)
    assert model.build_explanation().cards[1].lines[-1] == "Support vectors with α > 0\t\t2"
    assert MaximalMargin().fit([[0], [1], [3], [4], [6], [7]], list("aabbcc")).figures()["nonzero_alpha_count"] == 4


def test_squared_hinge_has_two_kkt_cases_and_no_worked_solution():
    """With w = 4C/(1 + 4C) = 1/2, the points ±1 have slack ξ = 1/2, so α = 2Cξ = 1/4."""
    learner, X, y = SVM(cost=0.25, loss="squared-hinge"), [[-9], [-1], [1], [9]], list("aabb")
    model = learner.fit(X, y)
    assert model.alpha == pytest.approx([0, 0.25, 0.25, 0])
    assert model.build_explanation().cards[1].lines[:2] == ("Outside: α = 0\ty·f ≥ 1\t2", "Inside: α = 2Cξ\ty·f < 1\t2")
    with pytest.raises(Refusal, match="hinge loss only"):
        build_solution_cards(learner, X, y)


def test_feature_map_of_squared_dot_product_is_exact():
    """The kernel (x·z)² has K₁₁ = 4, K₁₂ = K₁₃ = 1, K₂₂ = K₃₃ = 25 and K₂₃ = 16."""
    X, y = [[1, 1], [-1, 2], [2, -1], [-2, -1]], [-1, 1, 1, -1]
    cards = build_solution_cards(MaximalMargin(feature_map="x1^2, sqrt(2)*x1*x2, x2^2"), X, y)
    assert "φ(x) = (x₁², √2·x₁·x₂, x₂²)" in cards["The primal"]
    assert cards["3. Their α"][:3] == ("α₁ = 4/45", "α₂ = 2/45", "α₃ = 2/45")
    assert cards["4. The classifier"][1:3] == ("= (2/15, −4√2/15, 2/15)", "b = −11/15")


def test_decimal_equations_show_dot_products_at_full_precision():
    """The first coefficient is the squared norm of the first point, 40.3² + 3250² = 10564124.09."""
    cards = build_solution_cards(MaximalMargin(), [[40.3, 3250], [45.4, 3527]], [-1, 1])
    assert cards["2. Their equations"][0].startswith("−10564124.09α₁")


@pytest.mark.parametrize(("gamma", "alpha", "cross_weight"), [(1, "4/45", "−4√2/15"), (0.5, "16/45", "−8√2/15")])
def test_homogeneous_polynomial_kernel_matches_its_feature_map(gamma, alpha, cross_weight):
    """The kernel's feature map is φ(x) = γ·(x₁², √2·x₁x₂, x₂²), so w scales with 1/`gamma` and α with 1/`gamma`²."""
    X, y = [[1, 1], [-1, 2], [2, -1], [-2, -1]], [-1, 1, 1, -1]
    cards = build_solution_cards(MaximalMargin(kernel="polynomial", degree=2, gamma=gamma, coef0=0), X, y)
    assert cards["3. Their α"][0] == f"α₁ = {alpha}"
    assert cross_weight in cards["4. The classifier"][1]
    assert "b = −11/15" in cards["4. The classifier"]


@pytest.mark.parametrize("settings", [{"kernel": "sigmoid"}, {"kernel": "polynomial", "coef0": -1}])
def test_indefinite_kernel_is_refused(settings):
    with pytest.raises(Refusal, match="no negative constant"):
        build_solution_cards(SVM(**settings), *XOR)


@pytest.mark.parametrize(
    "settings",
    [
        {"kernel": "polynomial", "gamma": 0.5, "coef0": 2},
        {"feature_map": "sqrt(2)*x1, sqrt(2)*x2, x1^2/2, x1*x2/sqrt(2), x2^2/2"},
    ],
)
def test_irrational_weight_with_large_denominator_is_exact(settings):
    """Both values of `settings` define the same feature map φ, up to a constant feature.

    The decision function has the term −(58/1501)x₁, so the feature √2·x₁ has the weight −29√2/1501.
    """
    X, y = [[1, 1], [-1, 2], [2, -1], [-2, -1]], [-1, 1, 1, -1]
    lines = build_solution_cards(SVM(cost=5, **({"degree": 2} if "kernel" in settings else {}), **settings), X, y)[
        "4. The classifier"
    ]
    assert "−29√2/1501" in lines[1]
    assert "0." not in lines[1]
