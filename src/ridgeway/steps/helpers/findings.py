"""A finding: something in the table or the model that the user should know."""

from ridgeway.runtime.records import record


@record
class Finding:
    kind: str
    text: str
