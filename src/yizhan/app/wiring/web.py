"""What the web server adds to a prompt, and holds on a person. The server itself is in `app.web`."""

from yizhan.app.space import Space
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.web import personal
from yizhan.web.client_history import client_instructions


def build(space: Space) -> Feature:
    return Feature(
        instructions=[client_instructions], personal_data=[PersonalData("console", personal.export, personal.erase)]
    )
