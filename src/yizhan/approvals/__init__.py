"""Whatever waits for a person: risky tools, workflow steps, drafts and handoffs. `desk` is the one mechanism."""
