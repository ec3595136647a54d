import pytest

from adapters.discord.platform import DiscordPlatform
from adapters.slack.platform import SlackPlatform


@pytest.mark.parametrize(
    ("platform", "typed", "people"),
    [
        (
            SlackPlatform,
            "<@WABCDEFGH|ann>, <!subteam^S1|@it team> U024BE7LH",
            ["WABCDEFGH", "S1", "U024BE7LH"],
        ),
        (SlackPlatform, "HR SUPPORT <#C024BE91L|hr> C024BE91L", []),
        (DiscordPlatform, "<@&12> <@!34>, 123456789012345678", ["12", "34", "123456789012345678"]),
        (DiscordPlatform, "HR <#123456789012345678> @everyone", []),
    ],
)
def test_only_members_roles_and_groups_are_taken_for_people(platform, typed, people):
    named = platform.__new__(platform).ids_in(typed)

    assert [each.id for each in named if each.kind == "people"] == people
