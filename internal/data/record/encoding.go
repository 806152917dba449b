package record

import (
	"encoding/binary"

	"github.com/landfall/landfall/typemap"
)

// AppendTo spells all of a record but its origin, for a spool that this process reads back.
func (r *Record) AppendTo(dst []byte) []byte {
	dst = binary.AppendVarint(dst, r.Line)
	dst = binary.AppendVarint(dst, r.Number)
	dst = appendText(dst, r.Text)
	for i := range r.Values {
		v := fieldsOf(&r.Values[i])
		dst = append(dst, byte(v.kind))
		dst = binary.AppendVarint(dst, int64(v.extra))
		dst = binary.AppendVarint(dst, v.n)
		dst = appendText(dst, v.s)
	}
	return dst
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

// Restore takes what [Record.AppendTo] wrote. The record then shares that text's memory.
func (r *Record) Restore(text string) {
	in := reader{text}
	r.Line = in.number()
	r.Number = in.number()
	r.Text = in.take(in.number())
	r.Values = r.Values[:0]
	for in.rest != "" {
		var v typemap.Value
		*fieldsOf(&v) = value{kind: typemap.Kind(in.take(1)[0]), extra: int32(in.number()), n: in.number(), s: in.take(in.number())}
		r.Values = append(r.Values, v)
	}
}

type reader struct{ rest string }

func (r *reader) number() int64 {
	n, size := binary.Varint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]))
	r.rest = r.rest[size:]
	return n
}

func (r *reader) take(size int64) string {
	text := r.rest[:size]
	r.rest = r.rest[size:]
	return text
}
