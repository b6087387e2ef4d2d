"""The stand-ins, with the commands for office work. Most only check their flags and say which command they were."""

import json
from datetime import date

from tests.support.workspace_clis.base import Failure, beijing, command, iso
from tests.support.workspace_clis.dws import Dws
from tests.support.workspace_clis.lark import LarkCli
from tests.support.workspace_clis.wecom import WecomCli

FORMS = {"start": iso, "end": iso, "due": iso, "date": date.fromisoformat, "begin_time": beijing, "end_time": beijing}


def answering(table):
    """Adds a command for each line of `words | required flags | optional flags`. `data:a,b` is JSON with those keys."""

    def add(kind):
        for line in table.strip().splitlines():
            words, required, optional = [*(part.strip() for part in line.split("|")), "", ""][:3]
            keys = {
                name: set(inner.split(",")) for name, _, inner in (f.partition(":") for f in required.split()) if inner
            }
            names = " ".join(flag.partition(":")[0] for flag in required.split())
            setattr(kind, f"_answer {words}", command(words, names, optional)(_checker(keys)))
        return kind

    return add


def _checker(keys):
    def answer(self, **flags):
        for name in flags.keys() & FORMS.keys():
            FORMS[name](flags[name])
        for name, needed in keys.items():
            if missing := needed - json.loads(flags[name]).keys():
                raise Failure("usage", f"--{name} lacks {missing}")
        if "file" in flags:
            self.uploaded = (self.call.folder / flags["file"]).read_bytes()
        return {"from": self.call.words}

    return answer


class Pages:
    """One wiki, `W1`, listed two nodes at a time."""

    def __init__(self):
        self.nodes = {}
        """By id: the parent's id, the title, and the text, which is None for a folder."""
        self.closed = set()
        self.restricted = set()
        """Those that have readers of their own."""

    def under(self, wiki, parent, cursor):
        if wiki != "W1":
            raise Failure("refused", "no such wiki")
        rows = [(node, title, text) for node, (above, title, text) in self.nodes.items() if above == parent]
        first = int(cursor or 0)
        return rows[first : first + 2], str(first + 2) if first + 2 < len(rows) else ""

    def has_children(self, node):
        return any(above == node for above, _, _ in self.nodes.values())

    def read(self, node):
        if node not in self.nodes or node in self.closed or self.nodes[node][2] is None:
            raise Failure("refused", "no permission")
        return self.nodes[node][1:]


@answering("""
    ding message send-personal | users content | type uuid
    chat conversation-info | group
    chat message search | query start end | group limit cursor
    contact dept search | query
    profile list
    auth status
    calendar event list | start end
    calendar event create | title start end
    todo task list | | page size status
    todo task create | title executors | due
    todo task done | task-id status
    attendance record get | user date
    minutes list all | | max
    minutes get summary | id
    minutes get transcription | id
    minutes get todos | id
    drive search | query
    drive upload | file
    wiki space list | | type limit cursor
    wiki space search | query | limit
    wiki node search | workspace query | limit cursor
    oa approval list-forms | | cursor size
    oa approval search-forms | query
    oa approval detail | instance-id
    oa approval list-pending | start end | page size query
    oa approval tasks | instance-id
    oa approval list-submitted | | page limit query
    oa approval list-executed | | page limit query
    oa approval approve | instance-id task-id | remark
    oa approval reject | instance-id task-id | remark
    oa approval redirect-task | task-id to-actioner-id | remark
""")
class OfficeDws(Dws):
    def __init__(self, clock):
        super().__init__(clock)
        self.wiki = Pages()

    def succeed(self, result):
        if self.call.words.startswith(("wiki", "doc", "drive permission", "profile", "auth")):
            return 0, {"success": True, **result}, ""
        return super().succeed(result)

    @command("wiki node list", "workspace", "folder limit cursor")
    def list_nodes(self, workspace, folder=None, limit=None, cursor=None):
        rows, following = self.wiki.under(workspace, folder, cursor)
        nodes = [
            {"nodeId": node, "name": title, "hasChildren": self.wiki.has_children(node)}
            | ({"nodeType": "folder"} if text is None else {"nodeType": "file", "extension": "adoc"})
            for node, title, text in rows
        ]
        return {"nodes": nodes, "hasMore": bool(following), "nextPageToken": following}

    @command("drive permission get-setting", "node")
    def get_permissions(self, node):
        return {"permissionMode": "INDEPENDENT" if node in self.wiki.restricted else "INHERITED"}

    @command("doc read", "node")
    def read(self, node):
        title, text = self.wiki.read(node)
        return {"nodeId": node, "title": title, "markdown": text}


@answering("""
    im chats get | params:chat_id
    contact +search-user | query
    calendar +agenda | | start end
    calendar +create | summary start end | attendee-ids
    task +get-my-tasks | | complete
    task +create | summary | due assignee
    task +complete | task-id
    attendance user_tasks query | params:employee_type data:user_ids,check_date_from,check_date_to
    minutes +search | | query start end
    vc +notes | minute-tokens
    docs +search | query
    drive +upload | file
    wiki +space-list | | page-token
    approval approvals search | data:keyword
    approval instances get | params:instance_code
    approval instances initiated | | params
    approval tasks query | params:topic
    approval tasks approve | data:instance_code,task_id yes
    approval tasks reject | data:instance_code,task_id yes
    approval tasks transfer | data:instance_code,task_id,transfer_user_id yes | params
""")
class OfficeLarkCli(LarkCli):
    def __init__(self, clock):
        super().__init__(clock)
        self.wiki = Pages()

    @command("im +messages-search", "start end", "query page-size page-token")
    def search(self, start, end, query="", **paging):
        page = super().search(start, end, **paging)
        return page | {"messages": [each for each in page["messages"] if query in each["content"]]}

    @command("wiki +node-list", "space-id", "parent-node-token page-token")
    def list_nodes(self, space_id, parent_node_token=None, page_token=None):
        rows, following = self.wiki.under(space_id, parent_node_token and parent_node_token[3:], page_token)
        nodes = [
            {"node_token": f"wik{node}", "obj_token": node, "obj_type": "sheet" if text is None else "docx"}
            | {"node_type": "origin", "title": title, "has_child": self.wiki.has_children(node)}
            for node, title, text in rows
        ]
        return {"nodes": nodes, "has_more": bool(following), "page_token": following}

    @command("drive +permission-get-setting", "token type")
    def get_permissions(self, token, type):
        return {"permission_public": {"lock_switch": type == "wiki" and token[3:] in self.wiki.restricted}}

    @command("docs +fetch", "doc doc-format")
    def read(self, doc, doc_format):
        title, text = self.wiki.read(doc)
        return {"document": {"document_id": doc, "content": f"<title>{title}</title>\n\n{text}"}}


@answering("""
    contact users search | keywords
    calendar schedules list | begin_time end_time
    todo list | | status_filter
    todo create | items
    doc search | keywords | limit
    doc contents get | docid
""")
class OfficeWecomCli(WecomCli):
    pass
