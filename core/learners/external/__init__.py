"""The adapter that lets any object with `fit` and `predict` act as a learner."""
