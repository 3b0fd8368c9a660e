"""Text in XML, and what XML cannot carry."""

from federate.errors import FormatError
from federate.rdf.columns import Escaper

escape_xml = Escaper({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_ALLOWED = bytes([9, 10, 13, *range(32, 256)])


def checked_xml(document: bytes) -> bytes:
    """A parser would reject a control character even as a reference, and read a bare CR as a line feed."""
    if document.translate(None, _ALLOWED) or any(mark.encode() in document for mark in "\ufffe\uffff"):
        raise FormatError("A value holds a control character, which XML cannot. Choose another format.")
    if b"<oxprefix:" in document:
        raise FormatError("A property's IRI does not end in a name, as RDF/XML needs. Choose another format.")
    return document.replace(b"\r", b"&#13;")
