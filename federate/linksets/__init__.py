"""LinkSets in and out: the pairs that someone has declared the same, or different."""

from federate.linksets.links import LINKS
from federate.linksets.reading import read_linkset, read_linksets
from federate.linksets.writing import LINK_FORMATS, write_links

__all__ = ["LINKS", "LINK_FORMATS", "read_linkset", "read_linksets", "write_links"]
