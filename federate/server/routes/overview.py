"""The route of the overview."""

from fastapi import FastAPI

from federate.federation import Federation
from federate.overview.report import Overview


def add_overview(app: FastAPI, federation: Federation) -> None:
    @app.get("/api/overview")
    def overview() -> Overview:
        """The sources and their freshness, the rules that link them, and counts of records and entities."""
        return federation.overview()
