"""The HTTP side: tokens, scopes, rate limits, injected faults, files and response URLs."""

import asyncio
import json
import time
from collections import defaultdict, deque
from dataclasses import dataclass

from aiohttp import web

from tests.fakes.slack import rules
from tests.fakes.slack.methods import Methods
from tests.fakes.slack.rules import SlackError, require

_JSON_ARGUMENTS = ("blocks", "chunks", "files", "metadata", "view")
# About one post a second in a channel, with short bursts.
_POST_BURST = 5


@dataclass(kw_only=True)
class Call:
    method: str
    arguments: dict
    error: str | None = None


@dataclass(kw_only=True)
class Fault:
    method: str
    status: int = 500
    error: str | None = None
    """Slack's error code, sent with status 200."""
    after: bool = False
    """The call takes effect first."""
    cut: bool = False
    """No answer: the connection is cut."""
    hold: asyncio.Event | None = None
    """No failure: the answer waits for this."""
    retry_after: float = 0.05
    times: int = 1


class WebApi:
    def __init__(self, slack):
        self._slack = slack
        self.faults = []
        self._recent = defaultdict(deque)

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._call),
            web.post("/respond/{trigger}", self._respond),
            web.post("/upload/{file}", self._upload),
            web.get("/files-pri/{team}-{file}/download", self._download),
        ]

    async def _call(self, request):
        call = Call(method=request.match_info["method"], arguments=await _arguments(request))
        self._slack.calls.append(call)
        fault = next((one for one in self.faults if one.method == call.method and one.times), None)
        if fault is None:
            return self._answer(request, call)
        fault.times -= 1
        answer = self._answer(request, call) if fault.after else None
        self._slack.changed()
        if fault.hold:
            await fault.hold.wait()
            return answer if fault.after else self._answer(request, call)
        call.error = fault.error or ("ratelimited" if fault.status == 429 else f"http_{fault.status}")
        if fault.cut and request.transport:
            request.transport.abort()
        if fault.error:
            return web.json_response({"ok": False, "error": fault.error})
        if fault.status == 429:
            return _rate_limited(fault.retry_after)
        return web.Response(status=fault.status, text="<html>Server error</html>", content_type="text/html")

    def _answer(self, request, call):
        headers = {}
        try:
            if call.method == "apps.connections.open":
                body = self._open_socket(_token(request))
            else:
                workspace = self._workspace(request)
                require(workspace, "invalid_auth")
                headers["x-oauth-scopes"] = ",".join(sorted(workspace.scopes))
                if wait := self._wait(workspace, call):
                    call.error = "ratelimited"
                    return _rate_limited(wait)
                body = _run(workspace, call)
        except SlackError as error:
            body, call.error = error.body, str(error)
        finally:
            self._slack.changed()
        return web.json_response({"ok": True, **body}, headers=headers)

    def _open_socket(self, token):
        require(not token.startswith("xoxb-"), "not_allowed_token_type")
        known = {self._slack.app_token, *(one.app_token for one in self._slack.workspaces)}
        require(token in known, "invalid_auth")
        ticket = self._slack.next_id("ticket")
        self._slack.transport.tickets[ticket] = token
        return {"url": f"{self._slack.origin.replace('http', 'ws', 1)}/socket/{ticket}"}

    def _workspace(self, request):
        return next((one for one in self._slack.workspaces if one.token == _token(request)), None)

    def _wait(self, workspace, call):
        is_post = call.method == "chat.postMessage"
        if not self._slack.rate_limits or not (is_post or call.method in rules.CALLS_PER_MINUTE):
            return 0
        allowed = _POST_BURST if is_post else rules.CALLS_PER_MINUTE[call.method]
        window = self._slack.minute * (_POST_BURST / 60 if is_post else 1)
        recent = self._recent[workspace.id, call.method, is_post and call.arguments["channel"]]
        now = time.monotonic()
        while recent and recent[0] <= now - window:
            recent.popleft()
        if len(recent) >= allowed:
            return recent[0] + window - now
        recent.append(now)
        return 0

    async def _respond(self, request):
        interaction = self._slack.interactions[request.match_info["trigger"]]
        try:
            Methods(interaction.member.workspace).respond(interaction, await request.json())
        except SlackError as error:
            return web.Response(status=404, text=str(error))
        self._slack.changed()
        return web.Response(text="ok")

    async def _upload(self, request):
        self._slack.files[request.match_info["file"]].content = await request.read()
        return web.Response(text="OK")

    async def _download(self, request):
        self._slack.calls.append(Call(method="download", arguments={"token": _token(request)}))
        file, workspace = self._slack.files.get(request.match_info["file"]), self._workspace(request)
        if file is None:
            return web.Response(status=404)
        if file.redirect:
            return web.Response(status=302, headers={"Location": file.redirect})
        if workspace is not file.workspace or "files:read" not in workspace.scopes:
            return web.Response(text="<html>Sign in</html>", content_type="text/html")
        return web.Response(body=file.content, content_type=file.media_type)


def _run(workspace, call):
    method = getattr(Methods(workspace), call.method.replace(".", "_").lower(), None)
    require(method and "." in call.method, "unknown_method")
    needs = (scope for prefix, scope in rules.SCOPE_BY_PREFIX.items() if call.method.startswith(prefix))
    if scope := next(needs, None):
        require(scope in workspace.scopes, "missing_scope", needed=scope)
    return method(call.arguments)


def _token(request):
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def _rate_limited(seconds):
    # Slack sends whole seconds; fractions let a test shorten the minute.
    wait = str(int(seconds) + 1) if seconds >= 1 else f"{seconds + 0.001:.3f}"
    return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": wait})


async def _arguments(request):
    body = (
        await request.json() if request.content_type == "application/json" and request.can_read_body else {}
    )
    arguments = {**request.query, **(body or await request.post())}
    for name in _JSON_ARGUMENTS:
        if isinstance(arguments.get(name), str):
            arguments[name] = json.loads(arguments[name])
    return arguments
