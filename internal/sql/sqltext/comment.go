package sqltext

// LoadedComment is the comment by which a DuckDB table is told from a later one of its name.
const LoadedComment = "Loaded by Landfall"
