"""From files, folders and archives into the store."""

from .ingestion import ingest_paths
from .summary import CampaignSummary, IngestSummary

__all__ = ["CampaignSummary", "IngestSummary", "ingest_paths"]
