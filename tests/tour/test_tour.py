import subprocess
import sys
from pathlib import Path


def test_the_tour_shows_the_cameo_a_command_and_refusals_on_both_platforms():
    tour = subprocess.run(
        [sys.executable, "-m", "tests.tour"], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )

    assert (tour.returncode, tour.stderr) == (0, "")
    opening, _, rest = tour.stdout.partition("Discord, scripted")
    discord, _, slack = rest.partition("Slack, scripted")
    assert "A scripted tour" in opening
    assert ("callAvatar" in discord, "callAvatar" in slack) == (False, True)
    for act in (discord, slack):
        for shown in (
            "Biographer · a thread in #general",
            "Resume Builder · a thread in #general",
            "[ Make Resume Builder primary ] [ Back to Biographer ]",
            "Biographer is back.",
            "Taken off Resume Builder's earlier message",
            "only Olga sees this",
            "Resume Builder answers in #careers",
            "Only admins can do that.",
            "Resume Builder · a thread in #careers",
        ):
            assert shown in act
            act = act.partition(shown)[2]
