"""GUI start-up: the Qt application, operating system signals and crash recovery."""
