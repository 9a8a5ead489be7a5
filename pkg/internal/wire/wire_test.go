package wire

import (
	"bytes"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

var message = slices.Concat(
	EncodeVarint(1, 300),
	EncodeBytes(2, []byte("first")),
	EncodeBytes(3, AppendBytes(EncodeVarint(1, 1), 2, []byte("inner"))),
	EncodeBytes(2, []byte("second")),
)

func TestReadingFields(t *testing.T) {
	if number, _ := protowire.ConsumeVarint(Field(message, 1)); number != 300 {
		t.Errorf("field 1 is %d", number)
	}
	if got := Bytes(message, 2); string(got) != "first" {
		t.Errorf("field 2 is %q", got)
	}
	if got := Bytes(message, 4); got != nil {
		t.Errorf("a missing field is %q", got)
	}
	if got := bytes.Join(Repeated(message, 2), []byte(" ")); string(got) != "first second" {
		t.Errorf("the repeated field is %q", got)
	}
	if got := Repeated(message[:len(message)-1], 2); len(got) != 1 {
		t.Errorf("a truncated message has %q", got)
	}
	if got := Without(Without(message, 2), 3); !bytes.Equal(got, EncodeVarint(1, 300)) {
		t.Errorf("the rest is %q", got)
	}
}

func TestInsertKeepsTheOrderOfFields(t *testing.T) {
	fields := [][]byte{EncodeVarint(1, 1), EncodeBytes(2, []byte("two")), EncodeVarint(3, 3)}
	whole := slices.Concat(fields...)
	for i, field := range fields {
		number := protowire.Number(i + 1)
		if got := Insert(Without(whole, number), number, field); !bytes.Equal(got, whole) {
			t.Errorf("with field %d, got %q, want %q", number, got, whole)
		}
	}
}

func TestVisitStrings(t *testing.T) {
	var visited []string
	VisitStrings(message, func(text []byte) { visited = append(visited, string(text)) })
	for _, want := range []string{"first", "inner", "second"} {
		if !slices.Contains(visited, want) {
			t.Errorf("%q is not among %q", want, visited)
		}
	}
}
