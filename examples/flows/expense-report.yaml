# Needs expense.yaml beside it, and no model.
#   /flow expense-report [{"amount": 40, "reason": "taxi"}, {"amount": 860, "reason": "train"}]
description: Claim several expenses at once
allow: ["*"]
global_schema:
  claims: {type: array, required: true, description: each with an amount and a reason}
nodes:
  - {id: start, type: task_input}
  # Finance is asked about up to ten claims at a time.
  - {id: each, type: for_each, config: {flow: expense, at_once: 10}}
  - id: report
    type: template_renderer
    config:
      template: |-
        {% for verdict in verdicts -%}
        {{ loop.index }}. {{ verdict }}
        {% endfor %}
  - {id: end, type: task_output, config: {target_vars: [report]}}
edges:
  - start.claims -> each.items
  - each.results -> report.verdicts
  - report -> end.report
