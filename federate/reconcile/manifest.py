"""What the service tells a client about itself."""

from importlib.metadata import version
from typing import Any
from urllib.parse import unquote

from federate.reconcile.preview import HEIGHT, WIDTH
from federate.reconcile.queries import ColumnSettings
from federate.reconcile.terms import Terms
from federate.snapshot.snapshot import Snapshot

_MOST_DEFAULT_TYPES = 10
_DEFAULTS = ColumnSettings()
_SETTINGS = [
    {
        "name": "values",
        "label": "Values",
        "type": "select",
        "default": _DEFAULTS.values,
        "help_text": "Where sources disagree: the values that survive, or every one.",
        "choices": [{"value": "golden", "name": "Golden values"}, {"value": "all", "name": "All values"}],
    },
    {
        "name": "content",
        "label": "References",
        "type": "select",
        "default": _DEFAULTS.content,
        "help_text": "How to give a value that is another entity.",
        "choices": [
            {"value": "entity", "name": "Reconciled cells"},
            {"value": "name", "name": "Names"},
            {"value": "iri", "name": "IRIs"},
        ],
    },
    {
        "name": "limit",
        "label": "Limit",
        "type": "number",
        "default": _DEFAULTS.limit,
        "help_text": "The most values for one row, or 0 for all.",
    },
]


def manifest(snapshot: Snapshot, name: str, url: str) -> dict[str, Any]:
    """For the service at `url`."""
    terms = Terms(snapshot)
    suggest = {
        kind: {
            "service_url": url,
            "service_path": f"/suggest/{kind}",
            "flyout_service_url": url,
            "flyout_service_path": f"/flyout/{kind}?id=${{id}}",
        }
        for kind in ("entity", "type", "property")
    }
    bare = unquote(url)  # OpenRefine encodes a template together with its id
    return {
        "versions": ["0.2"],
        "name": f"{name} (federate)",
        "serviceVersion": version("federate"),
        "identifierSpace": snapshot.manifest.base,
        "schemaSpace": snapshot.manifest.base,
        "defaultTypes": list(map(terms.named, terms.types[:_MOST_DEFAULT_TYPES])),
        "view": {"url": bare + "/view?id={{id}}"},
        "preview": {"url": bare + "/preview?id={{id}}", "width": WIDTH, "height": HEIGHT},
        "suggest": suggest,
        "extend": {
            "propose_properties": {"service_url": url, "service_path": "/properties"},
            "property_settings": _SETTINGS,
        },
    }
