# Needs no model. It quotes private chats, so it must run as an owner, and only that owner is sent it:
#   flows:
#     schedules:
#       weekly: {flow: unanswered, cron: "0 9 * * 1", run_as: "tg:42"}
description: The week's questions that the documents could not answer
nodes:
  - {id: gaps, type: tool_call, config: {tool: unanswered_questions, arguments: {days: 7, limit: 15}}}
  - {id: any, type: if_else_router, config: {operator: "!=", var_b: "[]"}}
  - id: report
    type: template_renderer
    config:
      template: |
        **Unanswered in the week to {{ run.date }}**

        {% for gap in gaps | fromjson -%}
        {{ loop.index }}. {{ gap.question.split() | join(" ") | truncate(200) | escape_markdown }} (asked by {{ gap.people }})
        {% endfor %}
        A document that covers a question takes it off this list.
  - {id: send, type: send_message, config: {markdown: true}}
  - {id: all_clear, type: send_message, config: {text: No question went unanswered this week.}}
edges:
  - gaps.result -> any.var_a
  - any.True -> report.gaps
  - report -> send.text
  - any.False -> all_clear.when
