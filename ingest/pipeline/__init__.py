"""From files, folders and archives into the store."""

from .campaign_update import NameClashError
from .ingestion import ingest_paths, ingest_upload
from .report import CampaignSummary, IngestSummary

__all__ = ["CampaignSummary", "IngestSummary", "NameClashError", "ingest_paths", "ingest_upload"]
