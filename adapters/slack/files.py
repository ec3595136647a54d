"""Files to and from Slack."""

from collections.abc import Sequence

import aiohttp
from yarl import URL

from adapters.slack import markup
from adapters.slack.api import Api
from adapters.slack.errors import unreachable
from adapters.slack.manifest import missing_scope
from bots.chat.inbound import Attachment, Place
from bots.chat.outbound import File
from bots.chat.platform import Refused, Unavailable
from bots.util.proxies import proxy_for

_FILE_HOSTS = ("files", "files-origin")
_REDIRECTS = 5
_TRANSFER_TIMEOUT = aiohttp.ClientTimeout(total=300, sock_connect=30, sock_read=30)


class NotShown(Refused):
    """This token cannot see the file; another workspace's may."""


def is_slacks(address: str, api_url: str) -> bool:
    """Whether a request to this address may carry the token."""
    try:
        url, api = URL(address), URL(api_url)
        domain = "slack-gov.com" if api.host == "slack-gov.com" else "slack.com"
        file_hosts = (URL(f"https://{name}.{domain}") for name in _FILE_HOSTS)
        return url.user is None and any(
            (url.scheme, url.host, url.port) == (known.scheme, known.host, known.port)
            for known in (api, *file_hosts)
        )
    except ValueError:
        return False


async def download(api: Api, attachment: Attachment, max_bytes: int) -> bytes:
    if not is_slacks(attachment.url, api.client.base_url):
        raise Refused("The file is not stored on Slack. Upload the file itself.")
    too_large = Refused(f"The file is larger than {max_bytes:,} bytes.")
    if attachment.size > max_bytes:
        raise too_large
    content, url = bytearray(), attachment.url
    try:
        # aiohttp would follow a redirect to any host, and drop the token that Slack's next one wants.
        for _ in range(_REDIRECTS + 1):
            async with api.session.get(
                url,
                headers={"Authorization": f"Bearer {api.client.token}"},
                allow_redirects=False,
                proxy=proxy_for(url),
                timeout=_TRANSFER_TIMEOUT,
            ) as response:
                if onward := _redirect(response, api.client.base_url):
                    url = onward
                    continue
                _check_download(api, response, attachment)
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > max_bytes:
                        raise too_large
                return bytes(content)
    except (aiohttp.ClientError, OSError) as error:
        raise unreachable("a download", error) from None
    raise Refused("Slack redirected the download too many times. Upload the file again.")


def _redirect(response: aiohttp.ClientResponse, api_url: str) -> str | None:
    """None also for one that leaves the file hosts, as the way to the login page does."""
    if response.status not in (301, 302, 303, 307, 308) or "Location" not in response.headers:
        return None
    try:
        onward = str(response.url.join(URL(response.headers["Location"])))
    except ValueError:
        return None
    return onward if is_slacks(onward, api_url) else None


def _check_download(api: Api, response: aiohttp.ClientResponse, attachment: Attachment) -> None:
    if response.status >= 500 or response.status == 429:
        raise Unavailable(f"Slack failed to send the file (HTTP {response.status}). This usually passes.")
    if not api.may("files:read"):
        raise NotShown(missing_scope("files:read"))
    # A token that may not see a file gets the login page, with status 200.
    is_html = attachment.media_type == "text/html" or attachment.name.lower().endswith((".html", ".htm"))
    if response.status != 200 or (response.content_type == "text/html" and not is_html):
        raise NotShown("Slack would not hand over the file. It was deleted, or is not shared with the bot.")


async def share(api: Api, place: Place, files: Sequence[File]) -> None:
    if files:
        uploaded = [{"id": await _upload(api, file), "title": markup.defuse(file.name)} for file in files]
        await api.call(
            "files.completeUploadExternal", files=uploaded, channel_id=place.channel, thread_ts=place.thread
        )


async def _upload(api: Api, file: File) -> str:
    # Slack takes no empty file.
    content = file.content or b"\n"
    slot = await api.read("files.getUploadURLExternal", filename=file.name, length=len(content))
    try:
        async with api.session.post(
            slot["upload_url"], data=content, proxy=api.client.proxy, timeout=_TRANSFER_TIMEOUT
        ) as response:
            response.raise_for_status()
    except (aiohttp.ClientError, OSError) as error:
        raise unreachable("an upload", error) from None
    return str(slot["file_id"])
