"""Each call adds a line to calls.txt."""

import os
from pathlib import Path

from dotenv import dotenv_values

from walkon import Asker, tool

FOLDER = Path(__file__).parents[2]
ENV = dotenv_values(FOLDER / ".env", interpolate=False) | os.environ
SHOP = ENV["SHOP_NAME"]


def send_receipt(number: int, asker: Asker) -> str:
    """Send an order's receipt.

    Args:
        number: The order's number.
    """
    _record(f"receipt {number}", asker)
    return "sent"


@tool(confirm=True, timeout=10)
async def cancel_order(number: int, asker: Asker) -> dict:
    """Cancel an order."""
    _record(f"cancel {number}", asker)
    return {"cancelled": number}


def _record(what, asker):
    who = (asker.id, asker.name, asker.roles, asker.is_admin, asker.platform, asker.workspace, asker.channel)
    with (FOLDER / "calls.txt").open("a") as calls:
        print(SHOP, what, *who, file=calls)
