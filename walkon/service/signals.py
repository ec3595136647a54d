"""The first signal asks for a stop, and the second makes one."""

import asyncio
import logging
import os
import signal
import threading

log = logging.getLogger(__name__)

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# Running turns get 60 s. This is for what hangs after that, such as a server that has stopped answering.
_LONGEST_STOP_SECONDS = 72


def stop_on_signal() -> asyncio.Event:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def ask() -> None:
        log.info("Stopping once the running turns are over. A second signal stops at once.")
        stop.set()

    def on_first(received: int, _frame: object) -> None:
        for number in _SIGNALS:
            signal.signal(number, _exit_at_once)
        deadline = threading.Timer(_LONGEST_STOP_SECONDS, _give_up, [received])
        deadline.daemon = True
        deadline.start()
        loop.call_soon_threadsafe(ask)

    # Not the loop's own handlers: Windows has none, and they do not run while the loop is stuck.
    for number in _SIGNALS:
        signal.signal(number, on_first)
    return stop


def _give_up(number: int) -> None:
    log.error("Not stopped after %d s, so ending at once.", _LONGEST_STOP_SECONDS)
    _exit_at_once(number, None)


def _exit_at_once(number: int, _frame: object) -> None:
    """As safe as any crash: the next start takes up what was cut short."""
    os._exit(128 + number)
