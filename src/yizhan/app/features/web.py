"""What the web server holds on a person. The server itself belongs to the process, and is in `app.web`."""

from yizhan.app.space import Space
from yizhan.turns.feature import Feature, PersonalData
from yizhan.web import personal


def build(space: Space) -> Feature:
    return Feature(personal_data=[PersonalData("console", personal.export, personal.erase)])
