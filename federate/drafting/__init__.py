"""`federate init`: profiles sources, and drafts a federation that builds as it stands."""

from federate.drafting.api import Draft, Profile, init

__all__ = ["Draft", "Profile", "init"]
