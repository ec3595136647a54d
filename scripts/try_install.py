"""Installs Walkon outside the checkout and tries it: from a wheel with no extra, from a git URL with all."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import yaml
from PIL import Image, ImageDraw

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


def try_extras(walkon: Path, folder: Path, *, installed: bool) -> None:
    """Each feature works if its extra is installed, and otherwise names the command that installs it."""
    (folder / "personas").mkdir(parents=True)
    (folder / "personas/desk.yaml").write_text("knowledge: [hours.rtf, sign.png]\n")
    (folder / "hours.rtf").write_text(r"{\rtf1\ansi The canteen opens at noon.\par}")
    sign = Image.new("RGB", (900, 120), "white")
    ImageDraw.Draw(sign).text((20, 30), "The canteen closes at three.", fill="black", font_size=48)
    sign.save(folder / "sign.png")
    python = walkon.read_text().splitlines()[0].removeprefix("#!")

    def output_of(*arguments: str, **settings: object) -> str:
        quiet = {"search": {"embedder": "off", "reranker": "off"}, "monitor": "off", "web": "off"}
        (folder / "walkon.yaml").write_text(yaml.safe_dump(quiet | settings))
        ran = subprocess.run([walkon, *arguments], cwd=folder, input="", text=True, capture_output=True)
        return " ".join((ran.stdout + ran.stderr).split())

    def expect(extra: str, said: str, if_installed: str) -> None:
        wanted = if_installed if installed else f'`{extra}` extra: {python} -m pip install "'
        if wanted not in said or "Traceback" in said:
            sys.exit(f"For the `{extra}` extra, `{wanted}` was expected, and no traceback:\n{said}")

    found = output_of("search", "canteen")
    expect("formats", found, "opens at noon")
    expect("ocr", found, "closes at three")
    # Walkon as its own server, so that one command tries both ends.
    expect("mcp", output_of("doctor", mcp_servers={"own": {"command": [str(walkon), "mcp"]}}), "own.search")
    if not installed:
        expect("mcp", output_of("mcp"), "")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        database = f"postgresql://127.0.0.1:{deaf.getsockname()[1]}/walkon"
        expect("postgres", output_of("keys", "list", database=database), "PostgreSQL cannot be reached")


def docker_context(into: Path) -> Path:
    """Only what .dockerignore lets through, so that a wheel which builds here builds in the image too."""
    lines = (CHECKOUT / ".dockerignore").read_text().splitlines()
    for name in (line[1:] for line in lines if line.startswith("!")):
        (into / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(CHECKOUT / name, into / name)
    return into


def main() -> None:
    # It would put the checkout in place of what is installed.
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        source = docker_context(scratch / "source")
        call(sys.executable, "-m", "build", "--wheel", "--outdir", scratch, cwd=source)
        call(sys.executable, "-m", "venv", scratch / "env", cwd=scratch)
        pip, walkon = scratch / "env/bin/pip", scratch / "env/bin/walkon"
        install = (pip, "install", "--constraint", CHECKOUT / "constraints.txt")
        call(*install, next(scratch.glob("*.whl")), cwd=scratch)
        try_commands(walkon, scratch / "from-wheel")
        try_extras(walkon, scratch / "no-extra", installed=False)
        print("From a wheel: init, chat, run and console work, and each missing extra is named.")
        call(pip, "uninstall", "--yes", "walkon", cwd=scratch)
        # The pip that comes with Python 3.11 takes no address without a host here.
        address = CHECKOUT.as_uri().replace("file://", "git+file://localhost")
        call(*install, f"walkon[all] @ {address}", cwd=scratch)
        try_commands(walkon, scratch / "from-git")
        try_extras(walkon, scratch / "all-extras", installed=True)
        print("From a git URL: init, chat, run, console and every extra work.")


if __name__ == "__main__":
    main()
