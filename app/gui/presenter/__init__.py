"""The interactive slide view and the full-screen presenter window."""
