"""Add sources from chat."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "added_sources",
        sa.Column("workspace", sa.String(), nullable=False),
        sa.Column("persona", sa.String(), nullable=False),
        sa.Column("address", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("workspace", "persona", "address"),
    )
    with op.batch_alter_table("remote_documents", schema=None) as batch_op:
        batch_op.add_column(sa.Column("has_text", sa.Boolean(), server_default=sa.true(), nullable=False))
