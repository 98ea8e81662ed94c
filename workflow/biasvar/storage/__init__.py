"""Results on disk: record types, the archive format and its migrations."""
