"""`budget`."""

from yizhan.config.section import Section


class BudgetSettings(Section):
    pass
