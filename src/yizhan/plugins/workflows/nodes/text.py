"""Nodes that make text."""

import asyncio
import html
from datetime import datetime

from yizhan.core.json import Json
from yizhan.plugins.workflows.node import NodeContext, Text, node
from yizhan.plugins.workflows.templates import variables_of

PAGE = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>body {{ font: 16px/1.6 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem }}</style>
{body}"""


@node(
    inputs=("template",),
    outputs=("rendered_text",),
    more_inputs=lambda config: variables_of(config["template"]).used if "template" in config else None,
    needs=lambda config: variables_of(config.get("template", "")).needed,
    acts=False,
)
async def template_renderer(step: NodeContext, template: Text) -> Json:
    now = datetime.fromtimestamp(step.context.clock.now(), step.context.settings().zone)
    run = {"id": step.run.id, "flow": step.run.flow, "starter": step.run.starter, "date": f"{now:%F}"}
    return {"rendered_text": await step.templates.render(template, {"run": run} | step.inputs)}


@node(inputs=("content",), outputs=("html_source",), acts=False)
async def html_viewer(step: NodeContext, content: Text, title: Text = "") -> Json:
    body = await asyncio.to_thread(_to_html, content)
    return {"html_source": PAGE.format(title=html.escape(title or step.run.flow), body=body)}


def _to_html(markdown: str) -> str:
    from markdown_it import MarkdownIt

    return str(MarkdownIt("js-default", {"breaks": True}).render(markdown))
