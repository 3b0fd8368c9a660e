"""The parameters and bodies that several routes take."""

from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from federate.server.admission.callers import Asking, Caller

Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Preview = Annotated[bool, Query(description="Give the effect, and store nothing.")]
Name = Annotated[str, Field(description="An IRI, a prefixed name or a record's name.")]


class StrictBody(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Signed(StrictBody):
    note: str | None = None
    author: str | None = None

    def signed(self, caller: Caller, response: Response, preview: bool) -> dict[str, Any]:
        response.status_code = 200 if preview else 201
        return {"note": self.note or "", "author": caller.author(self.author), "preview": preview}


async def _body(request: Request) -> bytes:
    return await request.body()


async def _author(caller: Asking, author: str | None = None) -> str:
    return caller.author(author)


Body = Annotated[bytes, Depends(_body)]
Author = Annotated[str, Depends(_author)]
