package parquetwrite

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
)

func checkWordSnappy(t *testing.T, page []byte) (size int) {
	compressed := wordSnappy(nil, page)
	if got, err := snappy.DecodeStrict(nil, compressed); err != nil || !bytes.Equal(got, page) {
		t.Fatalf("%x came back as %x, %v", page, got, err)
	}
	return len(compressed)
}

func FuzzWordSnappy(f *testing.F) {
	f.Add([]byte("abc12345678x2345678"))
	f.Fuzz(func(t *testing.T, page []byte) { checkWordSnappy(t, page) })
}

func TestWordSnappy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 2000 {
		page, value := make([]byte, random.IntN(12)), random.Uint64()
		for range random.IntN(1 + random.IntN(600)) {
			value += random.Uint64() >> random.IntN(70) * uint64(trial%2)
			page = binary.LittleEndian.AppendUint64(page, value^random.Uint64N(1<<(trial%26)))
		}
		checkWordSnappy(t, page)
	}
	var ids []byte
	for id := range uint64(1000) {
		ids = binary.LittleEndian.AppendUint64(ids, id)
	}
	if size := checkWordSnappy(t, ids); size > 4020 {
		t.Errorf("1,000 IDs took %d bytes", size)
	}
}
