"""Installs Walkon outside the checkout, from a wheel and from a git URL, and tries its main commands."""

import asyncio
import os
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from tests.fakes.discord.server import FakeDiscord
from tests.fakes.slack.server import FakeSlack

CHECKOUT = Path(__file__).resolve().parent.parent
QUESTION, ANSWER = "How do I set up the VPN?", "Self Service"


def call(*command: str | Path, cwd: Path, typed: str = "") -> str:
    return subprocess.run(command, cwd=cwd, input=typed, text=True, stdout=subprocess.PIPE, check=True).stdout


def try_commands(walkon: Path, folder: Path) -> None:
    call(walkon, "init", folder, cwd=folder.parent)
    for where in (folder.parent, folder):
        if ANSWER not in (said := call(walkon, "chat", cwd=where, typed=f"{QUESTION}\n")):
            sys.exit(f"`walkon chat` did not answer:\n{said}")
    asyncio.run(try_run(walkon, folder))
    try_console(walkon, folder)


def try_console(walkon: Path, folder: Path) -> None:
    """Its templates and htmx must have come with the package."""
    command = (walkon, "console", "--no-browser", "--listen", "127.0.0.1:0")
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as console:
        try:
            page = browser.open(console.stdout.readline().strip(), data=b"").read().decode()
        finally:
            console.terminate()
    if "htmx.js" not in page or "Overview" not in page:
        sys.exit(f"`walkon console` showed:\n{page}")


async def try_run(walkon: Path, folder: Path) -> None:
    async with FakeDiscord() as discord, FakeSlack() as slack:
        guild = discord.add_guild()
        on_discord, ana = discord.add_channel(guild, "help"), discord.add_member(guild, "Ana")
        on_slack, ben = slack.workspace.add_channel("help"), slack.workspace.add_member("Ben")
        servers = f"discord:\n  api_url: {discord.api_url}\nslack:\n  api_url: {slack.api_url}\n"
        (folder / "walkon.yaml").write_text(f"default_persona: desk\nmonitor: off\nweb: off\n{servers}")
        tokens = {
            "DISCORD_TOKEN": discord.token,
            "SLACK_BOT_TOKEN": slack.bot_token,
            "SLACK_APP_TOKEN": slack.app_token,
        }
        bot = await asyncio.create_subprocess_exec(walkon, "run", cwd=folder, env=os.environ | tokens)
        try:
            await discord.until_ready()
            await slack.connected()
            ana.ask(on_discord, QUESTION)
            await discord.until_shown(ANSWER)
            reply = await slack.reply_to(ben.mention(on_slack, QUESTION))
        finally:
            bot.terminate()
            code = await bot.wait()
        if ANSWER not in reply.text or code:
            sys.exit(f"`walkon run` ended with {code}, and said on Slack: {reply.text}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        call(sys.executable, "-m", "build", "--wheel", "--outdir", scratch, cwd=CHECKOUT)
        call(sys.executable, "-m", "venv", scratch / "env", cwd=scratch)
        pip, walkon = scratch / "env/bin/pip", scratch / "env/bin/walkon"
        call(
            pip,
            "install",
            "--constraint",
            CHECKOUT / "constraints.txt",
            next(scratch.glob("*.whl")),
            cwd=scratch,
        )
        try_commands(walkon, scratch / "from-wheel")
        print("From a wheel: init, chat, run and console work.")
        call(pip, "install", "--force-reinstall", "--no-deps", f"git+{CHECKOUT.as_uri()}", cwd=scratch)
        try_commands(walkon, scratch / "from-git")
        print("From a git URL: init, chat, run and console work.")


if __name__ == "__main__":
    main()
