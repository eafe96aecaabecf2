"""Settings of the Ray cluster that episodes run on."""

from pydantic import Field

from footwork.core.records import Record


class ClusterSettings(Record):
    """`[cluster]`"""

    # The head's HOST:PORT, or "auto". Ray's other forms, such as "local", would start a cluster.
    address: str | None = Field(None, pattern=r"^(?:auto|[\w.:\[\]-]+:\d{1,5})$")
