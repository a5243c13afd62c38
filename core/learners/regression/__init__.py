"""The learners that predict a numeric target."""
