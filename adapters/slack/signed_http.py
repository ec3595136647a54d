"""Requests by signed HTTP, for a deployment with a public address."""

import asyncio
from collections.abc import Mapping

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp
from slack_sdk.signature import SignatureVerifier

from bots.chat.platform import SetupError


class SignedHttp:
    """Takes Slack's events as signed HTTP requests."""

    def __init__(self, address: str) -> None:
        self._address = address
        self.healthy = False
        """Slack sends no pings this way, so listening is all that can be known."""

    async def serve(self, apps: Mapping[str, AsyncApp]) -> None:
        """`apps` are by their signing secrets."""
        if not all(apps):
            raise SetupError(
                "slack.http needs SLACK_SIGNING_SECRET. Copy it from the app's Basic Information page."
            )
        host, _, port = self._address.rpartition(":")

        async def take(request: web.Request) -> web.Response:
            try:
                body, headers = await request.text(), dict(request.headers)
                signers = (key for key in apps if SignatureVerifier(key).is_valid_request(body, headers))
                # Whichever app gets a request that none has signed, it refuses it.
                app = apps[next(signers, next(iter(apps)))]
                response = await app.async_dispatch(await to_bolt_request(request))
            except (ValueError, TypeError, AttributeError, KeyError):
                # Bolt parses a body before it checks the signature.
                return web.Response(status=400)
            return await to_aiohttp_response(response)

        server = web.Application()
        server.router.add_post("/slack/events", take)
        runner = web.AppRunner(server, access_log=None, shutdown_timeout=3)
        await runner.setup()
        try:
            await web.TCPSite(runner, host.strip("[]"), int(port)).start()
            self.healthy = True
            await asyncio.Event().wait()
        except OSError as error:
            raise SetupError(f"Cannot listen on {self._address} ({error}). Change slack.http.") from None
        finally:
            self.healthy = False
            await runner.cleanup()
