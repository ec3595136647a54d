"""Add the console."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("workspace", sa.String(), nullable=False),
        sa.Column("member", sa.String(), nullable=False),
        sa.Column("spent", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    with op.batch_alter_table("traces", schema=None) as batch_op:
        batch_op.add_column(sa.Column("review", sa.String(), nullable=True))
        batch_op.create_index(
            "ix_traces_conversations",
            ["conversation", "at", "id"],
            unique=False,
            postgresql_where=sa.text("conversation IS NOT NULL"),
            sqlite_where=sa.text("conversation IS NOT NULL"),
        )
        batch_op.create_index(
            "ix_traces_gaps",
            ["workspace", "at"],
            unique=False,
            postgresql_where=sa.text("gap"),
            sqlite_where=sa.text("gap = 1"),
        )
        batch_op.create_index(
            "ix_traces_reviews",
            ["workspace", "review", "at"],
            unique=False,
            postgresql_where=sa.text("review IS NOT NULL"),
            sqlite_where=sa.text("review IS NOT NULL"),
        )
        batch_op.create_index(
            "ix_traces_turns",
            ["workspace", "at", "id"],
            unique=False,
            postgresql_where=sa.text("conversation IS NOT NULL"),
            sqlite_where=sa.text("conversation IS NOT NULL"),
        )
