"""Moved."""

from ..costs import Timed as Timed
