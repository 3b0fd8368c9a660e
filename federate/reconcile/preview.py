"""An entity as a small piece of HTML, with no script."""

from base64 import b64encode
from hashlib import sha256
from html import escape

from federate.query.entities import Entity
from federate.rdf.terms import RDF_TYPE
from federate.reconcile.terms import Terms

WIDTH, HEIGHT = 420, 240
MOST_SHOWN = 40
_LONGEST_VALUE = 300
_STYLE = """
:root { color-scheme: light dark; font: 13px/1.45 system-ui, sans-serif; }
body { margin: 10px 12px; background: Canvas; color: CanvasText; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 16px; }
p { margin: 0 0 8px; }
p, dt { opacity: 0.72; }
dl { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: 2px 14px; margin: 0; }
dd { margin: 0; }
"""
# For a content security policy that allows this style and no other.
STYLE_HASH = f"'sha256-{b64encode(sha256(_STYLE.encode()).digest()).decode()}'"


def preview_page(terms: Terms, entity: Entity, link: str) -> str:
    name = escape(entity.label or entity.iri)
    heading = f'<h1><a href="{escape(link)}" target="_blank" rel="noopener">{name}</a></h1>'
    return _page(name, heading + preview_body(terms, entity))


def notice_page(message: str) -> str:
    return _page("No preview", f"<h1>No preview</h1><p>{escape(message)}</p>")


def preview_body(terms: Terms, entity: Entity) -> str:
    """The types, the sources and the golden values."""
    values: dict[str, list[str]] = {}
    for one in entity.golden:
        if one.property != RDF_TYPE:
            text = one.value if one.kind == "literal" else one.label or terms.id(one.value)
            values.setdefault(one.property, []).append(text[:_LONGEST_VALUE])
    sources = ", ".join(dict.fromkeys(record.source for record in entity.records if record.source))
    kind = " · ".join(filter(None, [", ".join(map(terms.name, entity.types)), sources and f"in {sources}"]))
    rows = (
        f"<dt>{escape(terms.name(iri))}</dt><dd>{escape('; '.join(texts))}</dd>"
        for iri, texts in values.items()
    )
    return f"<p>{escape(kind)}</p><dl>{''.join(rows)}</dl>"


def term_body(terms: Terms, *path: str) -> str:
    """Of a type, a property or a path."""
    return f"<p><b>{escape(terms.named(*path)['name'])}</b><br>{'<br>'.join(map(escape, path))}</p>"


def _page(title: str, body: str) -> str:
    head = f'<meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    return f'<!doctype html><html lang="en"><head>{head}</head><body><main>{body}</main></body></html>'
