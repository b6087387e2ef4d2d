"""The HTTP routes of workflows: their files, the editor's drafts, and runs."""

from fastapi import APIRouter

from yizhan.plugins.workflows.routes import drafts, files, runs

router = APIRouter()
router.routes += [route for part in (files, drafts, runs) for route in part.router.routes]
