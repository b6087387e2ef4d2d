"""The platform's own approval forms and tasks, such as leave and expenses."""

from typing import Literal

from pydantic import Field

from yizhan.channels.signed_in.clis import Dws, LarkCli
from yizhan.plugins.office.action import Action, Id, Period, Search, Text, Write, as_json

_FEISHU_PENDING, _FEISHU_DONE = "1", "2"


class ApprovalListForms(Action):
    """List the approval forms that the signed-in person can submit."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("oa approval list-forms")


class ApprovalSearchForms(Search):
    """Find an approval form by name."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("oa approval search-forms", {"query": self.query})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("approval approvals search", {"data": as_json(keyword=self.query)})


class ApprovalGetDetail(Action):
    """Get the content and state of one approval request."""

    instance: Id

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("oa approval detail", {"instance-id": self.instance})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("approval instances get", {"params": as_json(instance_code=self.instance)})


class ApprovalListPending(Period):
    """List the pending approval requests that wait for the signed-in person. Feishu ignores the period."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("oa approval list-pending", self.span)

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("approval tasks query", {"params": as_json(topic=_FEISHU_PENDING)})


class ApprovalListTasks(Action):
    """Get the task ids of an approval request, which deciding or transferring it needs."""

    instance: Id

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("oa approval tasks", {"instance-id": self.instance})


class ApprovalListInitiated(Action):
    """List the approval requests that the signed-in person submitted."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("oa approval list-submitted")

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("approval instances initiated")


class ApprovalListExecuted(Action):
    """List the approval requests that the signed-in person has already handled."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("oa approval list-executed")

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("approval tasks query", {"params": as_json(topic=_FEISHU_DONE)})


class _OnTask(Write):
    instance: Id
    task: Id
    remark: Text | None = None


class DecideApproval(_OnTask):
    """Approve or reject an approval request. It cannot be undone."""

    decision: Literal["approve", "reject"]

    async def dingtalk(self, dws: Dws) -> object:
        flags = {"instance-id": self.instance, "task-id": self.task, "remark": self.remark}
        return await dws.call(f"oa approval {self.decision}", flags)

    async def feishu(self, lark: LarkCli) -> object:
        data = as_json(instance_code=self.instance, task_id=self.task, comment=self.remark)
        return await lark.call(f"approval tasks {self.decision}", {"data": data, "yes": True})


class TransferApproval(_OnTask):
    """Transfer an approval task to a colleague."""

    to: Id = Field(description="Their userId on DingTalk, or open_id on Feishu")

    async def dingtalk(self, dws: Dws) -> object:
        flags = {"task-id": self.task, "to-actioner-id": self.to, "remark": self.remark}
        return await dws.call("oa approval redirect-task", flags)

    async def feishu(self, lark: LarkCli) -> object:
        data = as_json(instance_code=self.instance, task_id=self.task, transfer_user_id=self.to, comment=self.remark)
        return await lark.call(
            "approval tasks transfer", {"data": data, "params": as_json(user_id_type="open_id"), "yes": True}
        )


ACTIONS: tuple[type[Action], ...] = (
    *(ApprovalListForms, ApprovalSearchForms, ApprovalGetDetail, ApprovalListPending, ApprovalListTasks),
    *(ApprovalListInitiated, ApprovalListExecuted, DecideApproval, TransferApproval),
)
