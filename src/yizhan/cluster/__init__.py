"""What several machines need to work as one. Only a process on PostgreSQL imports this."""
