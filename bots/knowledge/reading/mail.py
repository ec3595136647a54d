"""An e-mail, under its subject and without its addresses."""

import email
import email.policy

from bots.knowledge.reading.blocks import Outline, paragraph
from bots.knowledge.reading.markdown import read_text
from bots.knowledge.reading.webpage import read_webpage
from personas.decoding import decode


def read_mail(data: bytes) -> Outline:
    """Not by kreuzberg, which runs together the paragraphs of a message that is only HTML."""
    message = email.message_from_bytes(data, policy=email.policy.default)
    part, body = message.get_body(("plain", "html")), Outline(elements=())
    if part is not None:
        content = part.get_payload(decode=True)
        assert isinstance(content, bytes)
        try:
            text = content.decode(part.get_content_charset() or "utf-8").replace("\r\n", "\n")
        except (LookupError, UnicodeError):
            text = decode(content)
        body = read_webpage(text) if part.get_content_subtype() == "html" else read_text(text)
    subject = str(message.get("Subject", ""))
    # Confluence's "Export to Word" is a page that is packed as a message.
    if subject == "Exported From Confluence":
        return body
    attachments = sum(each.is_attachment() for each in message.walk())
    return mail_outline(body, subject=subject, date=str(message.get("Date", "")), attachments=attachments)


def mail_outline(body: Outline, *, subject: str, date: str, attachments: int) -> Outline:
    """The date stays, since a message says "on Friday"."""
    opening = [paragraph(body.title)] if body.title and body.title != subject else []
    closing = [paragraph(f"({date})")] if date and body.elements else []
    return Outline(
        elements=[*opening, *body.elements, *closing],
        title=" ".join(subject.split()),
        gap="its attachments are not read; save them as files of their own" if attachments else "",
    )
