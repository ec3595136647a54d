"""What the worker makes of a member's picture."""

import base64
import json
from dataclasses import dataclass, field
from typing import Self


@dataclass(frozen=True, kw_only=True)
class Screenshot:
    """The text in a picture, and a copy that is small enough for a model, if that was asked for."""

    text: str = ""
    partly: bool = False
    """It has writing that could not be made out."""
    jpeg: bytes = field(default=b"", repr=False)
    width: int = 0
    height: int = 0

    def packed(self) -> str:
        return json.dumps(vars(self) | {"jpeg": base64.b64encode(self.jpeg).decode()})

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        fields = json.loads(packed)
        return cls(**fields | {"jpeg": base64.b64decode(fields["jpeg"])})
