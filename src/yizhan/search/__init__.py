"""One search engine for every collection. The database is the truth, and the indexes follow its change log."""
