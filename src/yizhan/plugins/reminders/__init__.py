"""Reminders: everyday words to schedules, and schedules to messages, with no model."""
