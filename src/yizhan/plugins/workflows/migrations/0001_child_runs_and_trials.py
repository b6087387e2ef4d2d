"""A run may be part of another, or a trial. Those that are already there are neither."""

import sqlalchemy as sa
from alembic.operations import Operations

from yizhan.db.columns import Id


def upgrade(op: Operations) -> None:
    op.add_column("flow_runs", sa.Column("trial", sa.Text, nullable=False, server_default=""))
    op.add_column("flow_runs", sa.Column("root", Id))
    op.add_column("flow_runs", sa.Column("parent", Id))
    op.add_column("flow_runs", sa.Column("parent_node", sa.Text))
    op.add_column("flow_runs", sa.Column("item", sa.Integer))
    op.add_column("flow_nodes", sa.Column("choice", sa.Text, nullable=False, server_default=""))
    op.create_index("ix_flow_runs_root", "flow_runs", ["root"])
    op.create_index("ix_flow_runs_parent_parent_node_state", "flow_runs", ["parent", "parent_node", "state"])
