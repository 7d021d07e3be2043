"""What changed between two campaigns or two builds, and whether it exceeds the noise."""

from .changes import COLUMNS
from .comparison import DEFAULT_THRESHOLD_PCT, Comparison, compare, compare_campaigns

__all__ = ["COLUMNS", "DEFAULT_THRESHOLD_PCT", "Comparison", "compare", "compare_campaigns"]
