"""The support vector machine: its learners, its model, its SMO timeline and its worked solution."""
