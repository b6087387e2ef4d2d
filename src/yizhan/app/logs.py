"""Logging, with secrets taken out of every line."""

import logging

from yizhan.core.secrets import Secrets


class ScrubbingFormatter(logging.Formatter):
    def __init__(self, secrets: Secrets) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return self._secrets.scrub(super().format(record))


def log_to_stderr(secrets: Secrets, level: int) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(ScrubbingFormatter(secrets))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("yizhan").setLevel(level)
