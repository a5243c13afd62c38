"""Display names of the quantities that a question can ask for."""

# The quantities that a question can ask for, most common first.
QUANTITY_DESCRIPTIONS = {
    "margin": "the margin",
    "updates": "the number of updates",
    "errors": "the number of training errors",
    "test_errors": "the number of test errors",
    "test_accuracy": "the test accuracy",
    "support_vectors": "the number of support vectors",
    "outlier_count": "the number of outliers",
    "training_rmse": "the training RMSE",
    "total_slack": "the total slack",
    "epochs": "the number of epochs",
    "loss": "the loss",
    "threshold": "the threshold",
    "w": "the weight vector w",
    "b": "the intercept b",
}


def describe_quantity(name: str) -> str:
    """Return a noun phrase for the caption placeholder `name`, such as "the margin"."""
    return QUANTITY_DESCRIPTIONS.get(name, f"the {name.replace('_', ' ')}")
