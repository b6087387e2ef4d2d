"""What every feature that talks shares: a turn, its outcome, and the outbox."""
