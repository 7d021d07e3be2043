"""Moved."""

from ..device_models import OwnBenchmarks as OwnBenchmarks
from ..device_models import device_processor as device_processor
