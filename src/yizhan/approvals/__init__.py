"""Whatever waits for a person: risky tools, workflow steps, drafts and handoffs. `service` is the one mechanism."""
