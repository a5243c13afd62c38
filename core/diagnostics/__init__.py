"""Detection of unusable fits, and the search for parameter changes that fix them."""
