"""The calendar, to-dos, attendance and meeting minutes."""

from datetime import date, datetime
from typing import ClassVar, Literal

from pydantic import Field

from yizhan.channels.signed_in.clis import Dws, LarkCli, WecomCli
from yizhan.plugins.office.action import Action, Id, Period, Text, Write, as_json, iso, own_user_id


class GetCalendarEvents(Period):
    """List the events and meetings in the signed-in person's calendar."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("calendar event list", self.span)

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("calendar +agenda", self.span)

    async def wecom(self, wecom: WecomCli) -> object:
        return await wecom.call("calendar schedules list", self.wecom_span)


class CreateCalendarEvent(Period):
    """Add an event or meeting to the calendar."""

    writes: ClassVar[bool] = True
    title: Text

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("calendar event create", {"title": self.title, **self.span})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("calendar +create", {"summary": self.title, **self.span})


class ListTodos(Action):
    """List the signed-in person's open to-dos (tasks)."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("todo task list", {"page": 1, "size": 20, "status": "false"})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("task +get-my-tasks", {"complete": "false"})

    async def wecom(self, wecom: WecomCli) -> object:
        return await wecom.call("todo list", {"status_filter": ["proceed"]})


class CreateTodo(Write):
    """Create a to-do (task) for the signed-in person."""

    title: Text
    due: datetime | None = None

    async def dingtalk(self, dws: Dws) -> object:
        flags = {"title": self.title, "executors": await own_user_id(dws), "due": iso(self.due) if self.due else None}
        return await dws.call("todo task create", flags)

    async def feishu(self, lark: LarkCli) -> object:
        me = (await lark.call("contact +get-user"))["user"]["open_id"]
        return await lark.call(
            "task +create", {"summary": self.title, "assignee": me, "due": iso(self.due) if self.due else None}
        )

    async def wecom(self, wecom: WecomCli) -> object:
        # No field for a due time is known, so it goes in the title.
        title = f"{self.title} ({self.due:%Y-%m-%d %H:%M})" if self.due else self.title
        return await wecom.call("todo create", {"items": [{"title": title}]})


class CompleteTodo(Write):
    """Mark a to-do (task) as done."""

    todo: Id

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("todo task done", {"task-id": self.todo, "status": "true"})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("task +complete", {"task-id": self.todo})


class GetAttendance(Action):
    """Get the signed-in person's attendance for a day: when they clocked in and out."""

    day: date

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("attendance record get", {"user": await own_user_id(dws), "date": self.day.isoformat()})

    async def feishu(self, lark: LarkCli) -> object:
        day = int(f"{self.day:%Y%m%d}")
        data = as_json(user_ids=[], check_date_from=day, check_date_to=day)
        return await lark.call(
            "attendance user_tasks query", {"params": as_json(employee_type="employee_no"), "data": data}
        )


class ListMinutes(Period):
    """List meeting minutes (notes, recordings). On DingTalk it gives the latest 20, whatever the period."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("minutes list all", {"max": 20})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("minutes +search", self.span)


class GetMinutes(Action):
    """Read one meeting's minutes: its summary, transcript or action items."""

    minutes: Id
    part: Literal["summary", "transcription", "todos"] = Field("summary", description="Feishu ignores this")

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call(f"minutes get {self.part}", {"id": self.minutes})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("vc +notes", {"minute-tokens": self.minutes}, folder=self.folder)


ACTIONS: tuple[type[Action], ...] = (
    *(GetCalendarEvents, CreateCalendarEvent, ListTodos, CreateTodo, CompleteTodo),
    *(GetAttendance, ListMinutes, GetMinutes),
)
