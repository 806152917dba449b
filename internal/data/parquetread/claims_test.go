package parquetread

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func TestACodecTakesMemoryForNeitherAFalseClaimNorABomb(t *testing.T) {
	const claimed, actual = 400 << 20, 4 << 20
	text := bytes.Repeat([]byte("paid"), actual/4)
	for _, codec := range []format.CompressionCodec{format.Snappy, format.Gzip, format.Brotli, format.Zstd, format.Lz4Raw} {
		compress := func(plain []byte) []byte {
			page, err := parquet.LookupCompressionCodec(codec).Encode(nil, plain)
			if err != nil {
				t.Fatal(err)
			}
			return page
		}
		page := compress(text)
		if got, err := newCodecs().decode(codec, nil, page, actual); err != nil || !bytes.Equal(got, text) {
			t.Errorf("%s gave %d bytes: %v", codec, len(got), err)
		}
		if got, _ := newCodecs().decode(codec, nil, compress(text[:100]), claimed); cap(got) > actual {
			t.Errorf("%s took %d bytes for a claim", codec, cap(got))
		}
		// LZ4 is held only to its ratio.
		if got, _ := newCodecs().decode(codec, nil, page, 100); len(got) > actual/8 && codec != format.Lz4Raw {
			t.Errorf("%s gave %d bytes of a page of 100", codec, len(got))
		}
	}
}

func TestDeltasThatClaimTooMuchAreRefusedBeforeTheyAreDecoded(t *testing.T) {
	run := func(values ...int32) []byte {
		body, err := parquet.DeltaBinaryPacked.EncodeInt32(nil, values)
		if err != nil {
			t.Fatal(err)
		}
		return body
	}
	manySuffixes := append(binary.AppendUvarint([]byte{0x80, 0x01, 4}, 1<<31-1), 0)
	for want, body := range map[string][]byte{
		"2147483647 values in place of 3": slices.Concat(run(0, 1, 1), manySuffixes),
		"over the limit":                  slices.Concat(run(0, 1<<29, 1<<29), run(1, 1, 1)),
		"cut short":                       slices.Concat(run(0, 1, 1), run(1, 1, 1)[:5]),
	} {
		if err := new(decoder).checkDeltas(format.DeltaByteArray, body, 3); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	for count := 1; count < 400; count += 19 {
		values := make([]int32, count)
		for i := range values {
			values[i] = int32(i * i % 97)
		}
		if rest, err := skipDeltas(append(run(values...), "rest"...), count); err != nil || string(rest) != "rest" {
			t.Errorf("after %d values: %q, %v", count, rest, err)
		}
	}
}
