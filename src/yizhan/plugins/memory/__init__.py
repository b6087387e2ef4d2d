"""What is remembered of chats and people: history, summaries, facts and the profile."""
