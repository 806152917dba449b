// Package source reads files and SQL tables as rows for a load:
//
//	result, err := table.Load(ctx, source.File(os.DirFS("drop"), "orders.csv", nil, nil), nil)
//
// With a nil schema, a file has the table's columns, whether declared or inferred. A SQL table's come from its catalog.
//
// Files are CSV, JSON Lines and JSON arrays, gzipped or not, and Parquet. See
// [OpenTable] and [ListTables] for PostgreSQL, MySQL and MariaDB.
//
// [File] and [Read] return iterators that a load takes as they are. Fields match
// columns by name, ignoring case. A missing field is NULL, and an undeclared one
// is an error. Each row is the caller's to keep.
//
// Given straight to a load, an iterator of this package hands over whole columns. A loop
// between the two sees each row, and is slower. With a nil schema those rows carry their
// fields' names: see [Field]. For structs, or rows of the table's columns, see land.Table.Read.
//
// An iterator yields two kinds of error. A [*typemap.RowError] describes one bad
// row, and reading goes on if the caller does. Any other error means that the
// rest of the file cannot be trusted, and is the last thing yielded.
//
// Memory does not grow with the file. A record may hold up to 64 MiB.
package source
