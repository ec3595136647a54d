"""Screenshots and scans, drawn on the spot."""

import io

from PIL import Image, ImageDraw, ImageFont

from bots.knowledge.reading import formats

ERROR = (
    "Error 809: the network connection could not be established\nbecause the VPN server is not responding."
)
MANUAL = {
    "knowledge/it/809.md": "# Error 809\n\nThe network connection could not be established "
    "because a firewall blocks the VPN server. Open UDP port 4500 on your router.",
    "knowledge/it/691.md": "# Error 691\n\nThe VPN refused your password. Reset it at the front desk.",
}


def drawn(text, *, ink="black", ground="white", size=16, mode="RGB"):
    font = ImageFont.load_default(size)
    _, _, width, height = ImageDraw.Draw(Image.new("L", (1, 1))).multiline_textbbox(
        (0, 0), text, font, spacing=8
    )
    picture = Image.new(mode, (int(width) + 20, int(height) + 20), ground)
    ImageDraw.Draw(picture).multiline_text((10, 10), text, ink, font, spacing=8)
    return picture


def saved(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def screenshot(text=ERROR, **look):
    return saved(drawn(text, **look))


def without_extras(monkeypatch):
    """As this process sees it. A worker still has them."""
    monkeypatch.setattr(formats, "installed_versions", dict)
