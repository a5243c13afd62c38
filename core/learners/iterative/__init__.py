"""The shared parts of the learners that are trained in epochs."""
