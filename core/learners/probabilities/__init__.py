"""Class probabilities: a sigmoid for each binary classifier, and their combination for many classes."""
