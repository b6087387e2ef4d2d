"""What the editor calls the built-in node types and their config keys."""

from yizhan.plugin import Phrase

NO_HINT = Phrase("")
FROM_PLUGINS = Phrase("From plugins")

TYPES = {
    Phrase("Start and end"): {
        "task_input": (Phrase("Inputs"), Phrase("What whoever starts the workflow gives it.")),
        "task_output": (Phrase("Result"), Phrase("What the workflow hands back when it ends.")),
    },
    Phrase("Do something"): {
        "send_message": (Phrase("Send a message"), Phrase("Writes to a chat, with files if you like.")),
        "agent_loop": (Phrase("Ask the model"), Phrase("Gives a model a task, and tools to do it with.")),
        "tool_call": (Phrase("Use a tool"), Phrase("Searches, fetches or changes something with one tool.")),
        "human_intervention": (Phrase("Ask for approval"), Phrase("Waits until a person approves or rejects.")),
        "image_generator": (Phrase("Make a picture"), Phrase("Draws a picture, or edits one.")),
    },
    Phrase("Decide and repeat"): {
        "if_else_router": (Phrase("If"), Phrase("Compares two values, and goes one of two ways.")),
        "switch_router": (
            Phrase("Switch", context="a node that picks a branch"),
            Phrase("Goes the way whose value matches."),
        ),
        "for_each": (Phrase("For each"), Phrase("Runs another workflow for each item of a list.")),
        "run_workflow": (Phrase("Run a workflow"), Phrase("Runs another workflow, and takes its result.")),
        "wait": (Phrase("Wait", context="a node"), Phrase("Waits for a while, or until a time.")),
    },
    Phrase("Text and data"): {
        "template_renderer": (Phrase("Write text"), Phrase("Fills values into a text.")),
        "json_builder": (Phrase("Build JSON"), Phrase("Packs values into a JSON object.")),
        "json_extractor": (Phrase("Read JSON"), Phrase("Takes values out of a JSON object or list.")),
        "appender": (Phrase("Join lists"), Phrase("Puts one list after another.")),
        "message_card_builder": (Phrase("Message for a model"), Phrase("Makes one message of a model's conversation.")),
        "html_viewer": (Phrase("Make a web page"), Phrase("Turns Markdown into a page of HTML.")),
        "env_loader": (Phrase("Load secrets"), Phrase("Loads values from flows.env in the config.")),
        "text_file_reader": (Phrase("Read a file"), Phrase("Reads a text file in the starter's workspace.")),
        "file_writer": (Phrase("Write a file"), Phrase("Writes a text file in the starter's workspace.")),
    },
}

_PATH = (Phrase("File's path"), Phrase("In the starter's workspace, such as notes/today.md."))
_FLOW = (Phrase("Workflow"), Phrase("Whoever starts this one must be allowed to start that one too."))
_ARGUMENTS = (Phrase("Arguments"), NO_HINT)

FIELDS = {
    "task_input.global_vars": (Phrase("Inputs"), NO_HINT),
    "task_output.target_vars": (Phrase("Results"), Phrase("Name each one, and connect it.")),
    "send_message.text": (Phrase("Message"), NO_HINT),
    "send_message.chat": (Phrase("To which chat"), Phrase("Such as tg:42. If empty, where the run was started.")),
    "send_message.files": (Phrase("Files"), Phrase("Paths in the workspace, one to a line.")),
    "send_message.markdown": (Phrase("The message is Markdown"), NO_HINT),
    "agent_loop.messages": (
        Phrase("Task", context="for a model"),
        Phrase("What the model is to do, or the text to work on."),
    ),
    "agent_loop.prompt": (Phrase("Instructions"), Phrase("Its role, and how it should answer.")),
    "agent_loop.tools": (
        Phrase("Tools"),
        Phrase("Names or patterns, one to a line. If empty, all that the starter has."),
    ),
    "agent_loop.model": (Phrase("Model"), Phrase("If empty, the usual one.")),
    "agent_loop.target_files": (Phrase("Files that it must make"), Phrase("Paths in the workspace, one to a line.")),
    "agent_loop.task_done_info": (Phrase("What its answer must give"), NO_HINT),
    "tool_call.tool": (Phrase("Tool"), NO_HINT),
    "tool_call.arguments": _ARGUMENTS,
    "human_intervention.prompt_message": (Phrase("Question", context="to an approver"), NO_HINT),
    "human_intervention.context_data": (Phrase("What to show them"), NO_HINT),
    "human_intervention.approvers": (
        Phrase("Who decides"),
        Phrase("People or groups, one to a line. If empty, the starter. Owners always may."),
    ),
    "human_intervention.expiry": (Phrase("Seconds to wait"), Phrase("Then it counts as rejected. A day is 86400.")),
    "image_generator.prompt": (Phrase("What to draw"), NO_HINT),
    "image_generator.source_image": (Phrase("Picture to edit"), Phrase("A path in the workspace.")),
    "image_generator.size": (Phrase("Size", context="of a picture"), Phrase("Such as 1024x1024.")),
    "image_generator.quality": (Phrase("Quality", context="of a picture"), NO_HINT),
    "image_generator.output_format": (Phrase("File format"), NO_HINT),
    "image_generator.background": (Phrase("Background", context="of a picture"), NO_HINT),
    "image_generator.n": (Phrase("How many"), NO_HINT),
    "if_else_router.var_a": (Phrase("This value"), NO_HINT),
    "if_else_router.operator": (Phrase("Comparison"), NO_HINT),
    "if_else_router.var_b": (Phrase("Compared with"), NO_HINT),
    "switch_router.match_value": (Phrase("This value"), NO_HINT),
    "switch_router.cases": (Phrase("Ways to go"), Phrase("If none matches, it goes the way named default.")),
    "for_each.items": (Phrase("List", context="of items"), Phrase("A JSON list, or one item to a line. Up to 1,000.")),
    "for_each.flow": _FLOW,
    "for_each.item_input": (
        Phrase("Input that takes the item"),
        Phrase("If empty, its only input or the one named item. Otherwise each item is an object of its inputs."),
    ),
    "for_each.arguments": _ARGUMENTS,
    "for_each.at_once": (Phrase("How many at once"), Phrase("Up to 10. The results keep the list's order.")),
    "run_workflow.flow": _FLOW,
    "run_workflow.arguments": _ARGUMENTS,
    "wait.seconds": (Phrase("Seconds to wait"), NO_HINT),
    "wait.until": (Phrase("Until", context="a time"), Phrase("Such as 2030-01-31 09:00, in the starter's time zone.")),
    "wait.value": (Phrase("Value to pass on"), NO_HINT),
    "template_renderer.template": (
        Phrase("Text", context="a template"),
        Phrase("Each {{ name }} in it becomes an input."),
    ),
    "json_builder.kv_pairs": (
        Phrase("Keys", context="of JSON"),
        Phrase("Each becomes an input. Its value counts if none comes."),
    ),
    "json_extractor.data": (Phrase("JSON to read"), NO_HINT),
    "json_extractor.extract_keys": (Phrase("Keys", context="of JSON"), Phrase("Such as total, or items.0.name.")),
    "appender.base_list": (Phrase("First list"), NO_HINT),
    "appender.append_list": (Phrase("Second list"), NO_HINT),
    "message_card_builder.content": (Phrase("Message"), NO_HINT),
    "message_card_builder.role": (Phrase("Who says it"), NO_HINT),
    "html_viewer.content": (Phrase("Markdown to show"), NO_HINT),
    "html_viewer.title": (Phrase("Title"), NO_HINT),
    "env_loader.exposed_keys": (Phrase("Names under flows.env"), NO_HINT),
    "text_file_reader.file_path": _PATH,
    "file_writer.content": (Phrase("Text to write"), NO_HINT),
    "file_writer.file_path": _PATH,
}
"""By type and key: a label and a hint."""

EXAMPLES = {
    "expense": Phrase("Passes small expense claims, and asks finance about the others."),
    "expense-report": Phrase("Goes through a list of claims, and runs the expense workflow for each."),
    "morning-digest": Phrase("Sends the news and the weather. It needs a model and web search."),
    "unanswered": Phrase("Sends you the week's questions that the documents could not answer."),
}
