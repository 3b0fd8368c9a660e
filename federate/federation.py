"""The public face of federate. The command line and the server are thin over this class."""

from federate.api.assessing import Assessing
from federate.api.operating import Operating
from federate.api.reading import Reading
from federate.api.stewarding import Stewarding


class Federation(Reading, Assessing, Stewarding, Operating):
    """A folder with a federation.toml. Its methods use the latest state, and are safe across threads.

    `memory` caps, in bytes, what the queries that run at one time may hold together. Wherever a record is
    named, it can be by its IRI, a prefixed name or its record's name. `author` defaults to the login name.
    """
