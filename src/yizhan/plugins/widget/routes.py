"""Setting widgets up in the console."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path
from pydantic import BaseModel, Field, ValidationError

from yizhan.config.loading import read_text
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.validation import mistakes_in, refusal_of
from yizhan.plugin import Owner, Phrase
from yizhan.plugins.widget import visitor_routes
from yizhan.plugins.widget.config import WidgetSettings, widgets_in
from yizhan.plugins.widget.review import public_documents, warnings
from yizhan.web import config_edits
from yizhan.web.trimmed import Trimmed

LISTED_DOCUMENTS = 20

Text = Annotated[Trimmed, Field(max_length=1000)]

router = APIRouter(tags=["widget"])
router.routes += visitor_routes.router.routes


class WidgetForm(BaseModel):
    origins: list[Text] = Field(default=[], max_length=100)
    title: Text = ""
    greeting: Text = ""
    color: Text = WidgetSettings.model_fields["color"].default
    anonymous: bool = True
    tools: list[Text] = Field(default=[], max_length=100)
    per_minute: int = WidgetSettings.model_fields["per_minute"].default
    daily_tokens: int = WidgetSettings.model_fields["daily_tokens"].default
    enabled: bool = True


class WidgetChange(WidgetForm):
    secret: Text = Field(default="", description="Left empty, it stays as it is.")
    seen: WidgetForm | None = Field(default=None, description=f"Left out for a new widget. {config_edits.SEEN}")


@frozen
class ShownWidget:
    name: str
    form: WidgetForm
    signed: bool
    link: str
    warnings: list[Phrase]


@frozen
class Widgets:
    widgets: list[ShownWidget]
    defaults: WidgetForm
    documents: int
    """How many a visitor can read."""
    some_documents: list[str]


def _form(widget: WidgetSettings) -> WidgetForm:
    return WidgetForm(**widget.model_dump(include=set(WidgetForm.model_fields)))


@router.get("/api/widgets")
async def list_widgets(ctx: Owner) -> Widgets:
    """This space's widgets, and the documents that their visitors can read."""
    settings, documents = ctx.space.settings(), await ctx.space.store.read(public_documents)
    shown = [
        ShownWidget(it.id, _form(it), bool(it.secret), f"{ctx.host.url}/widget/{it.id}", list(warnings(it, settings)))
        for it in widgets_in(settings)
        if it.space == ctx.space.name
    ]
    return Widgets(shown, WidgetForm(), len(documents), documents[:LISTED_DOCUMENTS])


@router.put("/api/widgets/{name}", status_code=204)
async def save_widget(ctx: Owner, name: Annotated[str, Path(max_length=200)], change: WidgetChange) -> None:
    """Add one, or change it. Remove it as any other channel."""
    config, new = ctx.space.settings, change.model_dump(include=set(WidgetForm.model_fields))
    config_edits.check_literal([change.title, change.greeting, *change.tools])

    def save(document: Any) -> None:
        # From the file as it is now, which may be ahead of what is in force.
        channels = config.parse(read_text(config.path)).channels
        stored = next((each for each in channels if each.id == name), None)
        secret = {"secret": change.secret} if change.secret else {}
        if stored is None:
            space = {} if ctx.space is ctx.host.main else {"space": ctx.space.name}
            keys = config_edits.changed_fields(new, None, WidgetForm().model_dump())
            item = {"id": name, "type": "widget", **space, **keys, **secret}
            _check(item)
            document["channels"] = document.get("channels") or []
            document["channels"].append(item)
        elif isinstance(stored, WidgetSettings) and change.seen:
            keys = config_edits.changed_fields(new, change.seen.model_dump(), _form(stored).model_dump()) | secret
            _check(stored.model_dump() | keys)
            document["channels"][channels.index(stored)].update(keys)
        else:
            raise HTTPException(409, Phrase("There is already a channel named {name}. Choose another name.", name=name))

    await config_edits.edit(ctx, save)


def _check(item: Json) -> None:
    """So that a mistake names the form's field, and no file or line."""
    if str(item.get("secret")).startswith("${"):
        item = item | {"secret": "x" * 32}  # The environment's value is checked when the config is loaded.
    try:
        WidgetSettings.model_validate(item)
    except ValidationError as error:
        raise refusal_of([(place[:1], what) for place, what in mistakes_in(error.errors())]) from None
