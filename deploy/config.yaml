# The config that a new Docker volume starts with. Edits take effect without a restart.
database: "${DATABASE_URL:-}"    # empty: SQLite in this folder
web: {host: 0.0.0.0, port: 8080} # the compose files publish it on the machine's loopback only
