"""Platform flags. Read them as module attributes, so that tests can patch them."""

import sys

IS_MAC = sys.platform == "darwin"
IS_WINDOWS = sys.platform == "win32"
