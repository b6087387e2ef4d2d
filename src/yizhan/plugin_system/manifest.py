"""A plugin's manifest. Its parts are named as "module:name", so that each is imported only when it is needed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.identity.tables.accounts import Role
from yizhan.plugin_system.context import Context
from yizhan.plugin_system.hooks import Hooks

PageGroup = Literal["home", "chat", "inbox", "knowledge", "automation", "quality", "people", "settings", "you"]


@dataclass(frozen=True)
class Page:
    """A page of the console. Its code is `static/<name>.js`, or `console/<name>.page.tsx` in a built-in plugin."""

    name: str
    title: Phrase
    role: Role = "owner"
    """Who sees it in the menu and hears its topics. Each route still declares its own role."""
    group: PageGroup = "automation"
    """The place in the menu that it is a tab of."""
    order: int = 100
    """Within the group. The console opens on the first page that its user may see."""
    topics: Sequence[str] = ()
    """The store's signals that it follows."""
    by_person: bool = False
    """It shows one person's data at `#/<name>/<identity>`, so their page under People links to it."""

    def __post_init__(self) -> None:
        for value, choices in ((self.role, get_args(Role)), (self.group, get_args(PageGroup))):
            if value not in choices:
                raise ValueError(f"The page {self.name} has {value!r} in place of one of: {', '.join(choices)}.")


@frozen
class Plugin:
    """A module name that begins with a dot is relative to the plugin's package."""

    name: str
    setup: Callable[[Context], Hooks] | str | None = None
    """Called once for each space. It must be quick, and start nothing."""
    about: Phrase = field(default_factory=lambda: Phrase(""))
    requires: Sequence[str] = ()
    """The plugins that it cannot run without."""
    guards_access: bool = False
    """It keeps people out or holds replies back, so Yizhan refuses to start if it is enabled and cannot load."""
    config: Mapping[str, str] = field(default_factory=dict)
    """Each top-level key of config.yaml that it owns, and the class that reads it."""
    tables: str | None = None
    """The module or package that calls `table`. Migrations are `migrations/NNNN_name.py` in the plugin's folder."""
    data_hooks: str | None = None
    """A module with any of `export`, `erase` and `rewind`, for what its tables' declarations do not cover."""
    routes: str | None = None
    """A FastAPI router."""
    pages: Sequence[Page] = ()
    cli: Mapping[str, str] = field(default_factory=dict)
    """Each `yizhan` subcommand that it adds, and the Typer app that runs it."""
    model_apis: Mapping[str, str] = field(default_factory=dict)
    """Each value that it adds for a model's `api`, and the class that speaks it."""
