# Needs a group `finance` under people.groups, and no model.
#   /flow expense amount=860 reason=train to Beijing
description: Claim an expense. Finance decides those over 200
allow: ["*"]
global_schema:
  amount: {type: number, required: true}
  reason: {type: string, required: true}
nodes:
  - {id: start, type: task_input}
  - id: claim
    type: template_renderer
    config: {template: "{{ amount }} for {{ reason }}"}
  - {id: large, type: if_else_router, config: {operator: ">", var_b: 200}}
  - id: finance
    type: human_intervention
    config: {prompt_message: "Do you approve this expense?", approvers: [finance], expiry: 604800}
  - id: verdict
    type: template_renderer
    config:
      template: >-
        {% if refusal is defined %}Not approved: {{ claim }} ({{ refusal }})
        {%- else %}Approved by {{ approver | default("the rule for small claims") }}: {{ claim }}{% endif %}
  - {id: end, type: task_output, config: {target_vars: [verdict]}}
edges:
  - start.amount -> claim.amount
  - start.reason -> claim.reason
  - start.amount -> large.var_a
  - large.True -> finance.when
  - claim -> finance.context_data
  - claim -> verdict.claim
  - finance.decided_by -> verdict.approver
  - finance.rejected -> verdict.refusal
  - verdict -> end.verdict
