// Package typemap defines Landfall's logical types, the schemas built from
// them, and the values that rows hold.
//
// A [Schema] comes from struct tags ([NewEncoder]), from text ([ParseSchema])
// or from a literal. A [Value] enters a column through [Type.Fit], which
// returns it unchanged in meaning or says why it does not fit: nothing is
// rounded or truncated, except that times are stored to the microsecond.
package typemap
