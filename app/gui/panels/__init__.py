"""The panels and bars that surround the plot in the main window."""
