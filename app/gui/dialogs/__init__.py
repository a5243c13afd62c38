"""Non-blocking dialogs, each of which reports its result through a signal or a callback."""
