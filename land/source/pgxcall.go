package source

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"reflect"
)

// Only pgx's own rows give PostgreSQL's binary results with no value boxed or copied, and [OpenTable] is given a *sql.DB. The
// methods between the two return pgx's types, which no interface can name without importing pgx, and so linking it into
// every program that reads a file. So this file calls three of them by reflection, each only after a look at its signature.
// If one has changed, the rows come through database/sql.

var errNotBinary = errors.New("the result cannot be had in the binary format")

// pgxRows is part of pgx.Rows.
type pgxRows interface {
	Next() bool
	RawValues() [][]byte
	Err() error
	Close()
}

func isPgx(conn *sql.Conn) (is bool) {
	_ = conn.Raw(func(driverConn any) error { // a broken connection fails its query
		t := reflect.TypeOf(driverConn)
		is = t.Kind() == reflect.Pointer && t.Elem().PkgPath() == "github.com/jackc/pgx/v5/stdlib" && t.Elem().Name() == "Conn"
		return nil
	})
	return is
}

// queryPgx runs a query by stdlib.Conn.Conn().Query. Before it has given read any row, it returns errNotBinary
// if pgx has changed, or if the connection asks for text, as one behind PgBouncer may.
func queryPgx(ctx context.Context, driverConn any, text string, args []any, read func(*binaryResult) error) error {
	native, ok := callGetter(reflect.ValueOf(driverConn).MethodByName("Conn"))
	if !ok || native.Kind() != reflect.Pointer || native.IsNil() {
		return errNotBinary
	}
	query := native.MethodByName("Query")
	if !query.IsValid() || !isQuery(query.Type()) {
		return errNotBinary
	}
	answer := query.CallSlice([]reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(text), reflect.ValueOf(args)})
	if err, failed := reflect.TypeAssert[error](answer[1]); failed {
		return err
	}
	rows, ok := reflect.TypeAssert[pgxRows](answer[0])
	if !ok {
		return errNotBinary
	}
	defer rows.Close()
	types, ok := binaryTypes(reflect.ValueOf(rows))
	if !ok {
		return errNotBinary
	}
	err := read(&binaryResult{rows: rows, types: types})
	rows.Close()
	return cmp.Or(rows.Err(), err)
}

// callGetter calls a method, if there is one, and if it takes nothing and returns one value.
func callGetter(method reflect.Value) (reflect.Value, bool) {
	if !method.IsValid() || method.Type().NumIn() != 0 || method.Type().NumOut() != 1 {
		return reflect.Value{}, false
	}
	return method.Call(nil)[0], true
}

// isQuery looks for func(context.Context, string, ...any) (pgxRows, error).
func isQuery(t reflect.Type) bool {
	return t.IsVariadic() && t.NumIn() == 3 && t.NumOut() == 2 &&
		t.In(0) == reflect.TypeFor[context.Context]() && t.In(1) == reflect.TypeFor[string]() && t.In(2) == reflect.TypeFor[[]any]() &&
		t.Out(0).Implements(reflect.TypeFor[pgxRows]()) && t.Out(1) == reflect.TypeFor[error]()
}

// binaryTypes returns the types of a result's columns, and reports whether each comes in a form that is known.
func binaryTypes(rows reflect.Value) (types []pgType, _ bool) {
	const binaryFormat = 1
	descriptions, ok := callGetter(rows.MethodByName("FieldDescriptions"))
	if !ok || descriptions.Kind() != reflect.Slice || descriptions.Type().Elem().Kind() != reflect.Struct {
		return nil, false
	}
	for _, description := range descriptions.Seq2() {
		oid, format := description.FieldByName("DataTypeOID"), description.FieldByName("Format")
		if !oid.CanUint() || !format.CanInt() {
			return nil, false
		}
		t := pgType(oid.Uint())
		if !t.isText() && (format.Int() != binaryFormat || t.kind() == 0) {
			return nil, false
		}
		types = append(types, t)
	}
	return types, true
}
