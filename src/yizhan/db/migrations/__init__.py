"""Alembic's revisions. CONTRIBUTING.md says how to add one."""
