"""The claims of Gonzalez and Wiggers, tested on their tables and under other conditions."""

from .claims import CLAIMS, Claim
from .conditions import Condition, campaign_condition, modelled_conditions, published_condition
from .inferences import Inference, Reading, infer, readings
from .verdicts import Finding, Verdict

__all__ = [
    "CLAIMS",
    "Claim",
    "Condition",
    "Finding",
    "Inference",
    "Reading",
    "Verdict",
    "campaign_condition",
    "infer",
    "modelled_conditions",
    "published_condition",
    "readings",
]
