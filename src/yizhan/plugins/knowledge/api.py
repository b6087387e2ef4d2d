"""What other plugins may use of the knowledge base."""

from yizhan.plugins.knowledge.answers import ANSWERS, DOCUMENTS, KnowledgeAnswers
from yizhan.plugins.knowledge.config import KnowledgeSettings
from yizhan.plugins.knowledge.gaps import is_real_question, unanswered_question
from yizhan.plugins.knowledge.message_kinds import dispute_in
from yizhan.plugins.knowledge.quarantine import CopyCheck
from yizhan.plugins.knowledge.service import Library, open_library
from yizhan.plugins.knowledge.tables import documents, gaps
from yizhan.plugins.knowledge.tables.documents import DocumentRow
from yizhan.plugins.knowledge.tables.gaps import UnansweredQuestion

__all__ = [
    "ANSWERS",
    "DOCUMENTS",
    "CopyCheck",
    "DocumentRow",
    "KnowledgeAnswers",
    "KnowledgeSettings",
    "Library",
    "UnansweredQuestion",
    "dispute_in",
    "documents",
    "gaps",
    "is_real_question",
    "open_library",
    "unanswered_question",
]
