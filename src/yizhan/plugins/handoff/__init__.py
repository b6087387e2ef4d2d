"""Where a person steps in: handoffs, pauses, drafts and personal accounts."""
