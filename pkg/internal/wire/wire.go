// Package wire reads and writes single fields of encoded protocol buffers. That is faster than decoding a large message, and the
// agent need not link Envoy's types.
package wire

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// EncodeBytes returns a field that holds a string, bytes or a message.
func EncodeBytes(number protowire.Number, value []byte) []byte {
	return AppendBytes(nil, number, value)
}

// AppendBytes adds such a field to a message.
func AppendBytes(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}

// EncodeVarint returns a field that holds an integer.
func EncodeVarint(number protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), value)
}

// Bytes returns the string, bytes or message in the first field with the number, or nil.
func Bytes(message []byte, number protowire.Number) []byte {
	value, _ := protowire.ConsumeBytes(Field(message, number))
	return value
}

// Field returns what follows the tag of the first field with the number, or nil.
func Field(message []byte, number protowire.Number) []byte {
	for {
		found, _, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil
		}
		if found == number {
			_, _, tagLength := protowire.ConsumeTag(message)
			return message[tagLength:length]
		}
		message = message[length:]
	}
}

// Repeated returns the strings or messages in a repeated field.
func Repeated(message []byte, number protowire.Number) (elements [][]byte) {
	for {
		found, _, length := protowire.ConsumeField(message)
		if length < 0 {
			return elements
		}
		if found == number {
			elements = append(elements, Bytes(message[:length], number))
		}
		message = message[length:]
	}
}

// Without returns a copy of the message that lacks every field with the number.
func Without(message []byte, number protowire.Number) (rest []byte) {
	for {
		found, _, length := protowire.ConsumeField(message)
		if length < 0 {
			return rest
		}
		if found != number {
			rest = append(rest, message[:length]...)
		}
		message = message[length:]
	}
}

// Insert returns a copy of the message with encoded fields of one number. They go where proto.Marshal would put them, so that
// equal messages have equal bytes.
func Insert(message []byte, number protowire.Number, fields ...[]byte) []byte {
	before, after := splitAfter(message, number)
	return slices.Concat(slices.Concat([][]byte{before}, fields, [][]byte{after})...)
}

// InsertRepeated is like Insert, but takes the strings or messages of a repeated field.
func InsertRepeated[T ~[]byte](message []byte, number protowire.Number, elements []T) []byte {
	size := len(message)
	for _, element := range elements {
		size += protowire.SizeTag(number) + protowire.SizeBytes(len(element))
	}
	before, after := splitAfter(message, number)
	result := append(make([]byte, 0, size), before...)
	for _, element := range elements {
		result = AppendBytes(result, number, element)
	}
	return append(result, after...)
}

// splitAfter splits the message before its first field with a higher number.
func splitAfter(message []byte, number protowire.Number) (before, after []byte) {
	after = message
	for {
		found, _, length := protowire.ConsumeField(after)
		if length < 0 || found > number {
			return message[:len(message)-len(after)], after
		}
		after = after[length:]
	}
}

// VisitStrings visits every string in a message, at any depth. The encoding does not tell strings from bytes and messages, so it
// visits those too, and whatever looks like a field inside a string.
func VisitStrings(message []byte, visit func([]byte)) {
	for {
		number, kind, tagLength := protowire.ConsumeTag(message)
		// No message of Envoy's has groups, and text that looks like nested ones is slow to skip.
		if tagLength < 0 || kind == protowire.StartGroupType {
			return
		}
		message = message[tagLength:]
		length := protowire.ConsumeFieldValue(number, kind, message)
		if length < 0 {
			return
		}
		if kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message)
			visit(value)
			VisitStrings(value, visit)
		}
		message = message[length:]
	}
}
