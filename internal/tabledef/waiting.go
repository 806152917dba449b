package tabledef

// AsEmptyList returns what a ledger lists beside a field that waits for its column, if some row held it as an empty list.
func AsEmptyList(path string) string { return path + "[]" }
