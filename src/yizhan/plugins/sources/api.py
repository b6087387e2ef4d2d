"""What other plugins may use. `Restriction`, `Withheld` and the names that begin with `Source` are promised."""

from yizhan.plugins.sources.config import SourceSettings
from yizhan.plugins.sources.interface import Restriction, SourceDocument, SourceType, Withheld, title_of
from yizhan.plugins.sources.sync import Sync, forget, synced_under
from yizhan.plugins.sources.wiki_tree import Node, Wiki, feishu_node, wiki_documents

__all__ = [
    "Node",
    "Restriction",
    "SourceDocument",
    "SourceSettings",
    "SourceType",
    "Sync",
    "Wiki",
    "Withheld",
    "feishu_node",
    "forget",
    "synced_under",
    "title_of",
    "wiki_documents",
]
