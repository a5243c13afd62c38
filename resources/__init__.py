"""Data sets, lessons, icons and fonts."""

from pathlib import Path

RESOURCES = Path(__file__).parent
