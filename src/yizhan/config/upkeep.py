"""`backup` and `retention`."""

from yizhan.config.section import Section


class BackupSettings(Section):
    pass


class RetentionSettings(Section):
    pass
