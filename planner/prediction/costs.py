"""Moved."""

from ..costs import Costs as Costs
from ..costs import Full as Full
