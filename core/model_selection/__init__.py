"""Classification metrics, cross-validation and grid search."""
