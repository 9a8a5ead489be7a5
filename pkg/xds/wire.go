package xds

import "google.golang.org/protobuf/encoding/protowire"

// This file reads and writes single fields of encoded messages, so that the agent does not link Envoy's types.

func encodeBytes(number protowire.Number, value []byte) []byte {
	return appendBytes(nil, number, value)
}

func appendBytes(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}

func encodeVarint(number protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), value)
}

func bytesField(message []byte, number protowire.Number) []byte {
	value, _ := protowire.ConsumeBytes(encodedField(message, number))
	return value
}

// encodedField returns what follows the tag of the message's first field with the number, or nil.
func encodedField(message []byte, number protowire.Number) []byte {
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

// repeatedField returns the messages in a repeated field.
func repeatedField(message []byte, number protowire.Number) (elements [][]byte) {
	for {
		found, _, length := protowire.ConsumeField(message)
		if length < 0 {
			return elements
		}
		if found == number {
			elements = append(elements, bytesField(message[:length], number))
		}
		message = message[length:]
	}
}

// withoutField returns a copy of the message that lacks every field with the number.
func withoutField(message []byte, number protowire.Number) (rest []byte) {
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
