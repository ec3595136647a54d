"""Store the channel beside each message's id, which most platforms count within a channel."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_TABLES = ("lines", "specialist_lines", "tool_journal", "buttons", "votes")
_SOURCES = ("traces", "inbox")


def upgrade() -> None:
    # Without these, each row below would scan its whole workspace.
    for source in _SOURCES:
        op.create_index(f"{source}_while_upgrading", source, ["workspace", "message", "channel"])
    for name in _TABLES:
        op.add_column(name, sa.Column("channel", sa.String(), nullable=False, server_default=""))
        # A row whose message is in neither any more keeps no channel, and then goes by its id alone.
        for source in _SOURCES:
            known = (
                f"FROM {source} WHERE {source}.message = {name}.message "
                f"AND {source}.workspace = {name}.workspace"
            )
            op.execute(
                f"UPDATE {name} SET channel = (SELECT min({source}.channel) {known}) "
                f"WHERE channel = '' AND (SELECT count(DISTINCT {source}.channel) {known}) = 1"
            )
    for source in _SOURCES:
        op.drop_index(f"{source}_while_upgrading", source)
    # SQLite cannot change a primary key.
    key = ("workspace", "channel", "message", "member")
    op.create_table(
        "keyed_votes",
        *(
            sa.Column(name, sa.String(), nullable=False, server_default="" if name == "channel" else None)
            for name in key
        ),
        sa.Column("helpful", sa.Boolean(), nullable=False),
        sa.Column("day", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint(*key),
    )
    columns = ", ".join((*key, "helpful", "day"))
    op.execute(f"INSERT INTO keyed_votes ({columns}) SELECT {columns} FROM votes")
    op.drop_table("votes")
    op.rename_table("keyed_votes", "votes")
