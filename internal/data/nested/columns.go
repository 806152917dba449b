package nested

import "strings"

// PositionColumn numbers the elements of a list, in its child table.
const PositionColumn = "_position"

// ValueColumn holds the element of a list of plain values.
const ValueColumn = "value"

// These start the name of a parent's digest of a list, and of a child's count of a list inside its element.
const digestPrefix, countPrefix = "_hash_", "_count_"

// ListOfDigest returns the list that a stored column is the digest of, or false.
func ListOfDigest(column string) (list string, ok bool) { return cutPrefix(column, digestPrefix) }

// ListOfCount returns the list that a stored column of a child table counts, or false.
func ListOfCount(column string) (list string, ok bool) { return cutPrefix(column, countPrefix) }

// IsPositionColumn reports whether a stored column of a child table numbers its own list, or one above it.
func IsPositionColumn(column string) bool {
	_, above := cutPrefix(column, PositionColumn+"_")
	return above || strings.EqualFold(column, PositionColumn)
}

// cutPrefix ignores case, as Snowflake describes a column in upper case.
func cutPrefix(column, prefix string) (rest string, ok bool) {
	if len(column) <= len(prefix) || !strings.EqualFold(column[:len(prefix)], prefix) {
		return "", false
	}
	return column[len(prefix):], true
}

// FieldPath names a child table's column as a source's record does, such as "contacts.mail".
// A list of plain values has only its own name. A field that is named like the parent's key has the suffix in front.
func FieldPath(suffix, column string) string {
	field := strings.TrimPrefix(strings.ToLower(column), strings.ToLower(suffix)+"_")
	return strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(suffix), "__", ".")+"."+field, "."+ValueColumn)
}
