package xds

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/types/known/anypb"
)

// The saved form of a snapshot is this magic, one byte of format version, and a gzipped sequence of
// length-delimited envoy.service.discovery.v3.Resource messages. Every later release must read every format.
const (
	savedMagic  = "gatehouse"
	wholeFormat = 1

	// A tenant can write its own Secret, so the decompressed size is limited.
	maxInflatedBytes  = 32 << 20
	maxSavedResources = 100_000
)

// ErrTooLarge means that a snapshot's saved form would exceed a size limit.
var ErrTooLarge = errors.New("the configuration is too large to save")

// gzipWriters reuses writers, each of which allocates almost a megabyte.
var gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Save returns the snapshot's saved form, in at most limit bytes.
func (s *Snapshot) Save(limit int) ([]byte, error) {
	var plain bytes.Buffer
	if err := s.writeResources(maxInflatedBytes, func(*discoveryv3.Resource) io.Writer { return &plain }); err != nil {
		return nil, err
	}
	return compress(append([]byte(savedMagic), wholeFormat), plain.Bytes(), limit)
}

// writeResources writes each resource, without its version, to the writer that is chosen for it.
func (s *Snapshot) writeResources(maxBytes int, choose func(*discoveryv3.Resource) io.Writer) error {
	var count, size int
	for _, byName := range s.all() {
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			resource := &discoveryv3.Resource{Name: name, Resource: byName[name].GetResource()}
			written, err := protodelim.MarshalTo(choose(resource), resource)
			if err != nil {
				return err
			}
			count++
			size += written
		}
	}
	if size > maxBytes || count > maxSavedResources {
		return fmt.Errorf("%w: %d resources in %d bytes, and the limits are %d and %d", ErrTooLarge, count, size, maxSavedResources, maxBytes)
	}
	return nil
}

// compress returns the header and the gzipped data, in at most limit bytes.
func compress(header, plain []byte, limit int) ([]byte, error) {
	saved := bytes.NewBuffer(header)
	writer := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(writer)
	writer.Reset(saved)
	for chunk := range slices.Chunk(plain, 1<<20) {
		if saved.Len() > limit {
			return nil, fmt.Errorf("%w: more than %d bytes compressed, and the limit is %d", ErrTooLarge, saved.Len(), limit)
		}
		if _, err := writer.Write(chunk); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	if saved.Len() > limit {
		return nil, fmt.Errorf("%w: %d bytes compressed, and the limit is %d", ErrTooLarge, saved.Len(), limit)
	}
	return saved.Bytes(), nil
}

// Load decodes a snapshot that Save has encoded.
func Load(saved []byte) (*Snapshot, error) { return LoadWithParts(saved, nil) }

// LoadWithParts also decodes what SaveInParts has encoded. It ignores the parts that saved does not name.
func LoadWithParts(saved []byte, parts []Part) (*Snapshot, error) {
	rest, ok := bytes.CutPrefix(saved, []byte(savedMagic))
	if !ok || len(rest) == 0 {
		return nil, errors.New("not a saved configuration")
	}
	loaded := inflater{resources: map[string]map[string]*anypb.Any{}}
	var err error
	switch rest[0] {
	case wholeFormat:
		loaded.maxBytes = maxInflatedBytes
		err = loaded.inflate(rest[1:], io.Discard)
	case partsFormat:
		loaded.maxBytes = maxInflatedBytesInParts
		err = loaded.inflateWithParts(saved, parts)
	default:
		return nil, fmt.Errorf("the saved configuration has format %d, and this release reads %d and %d", rest[0], wholeFormat, partsFormat)
	}
	if err != nil {
		return nil, fmt.Errorf("the saved configuration is damaged: %w", err)
	}
	return NewSnapshot(loaded.resources)
}

// An inflater collects the resources of one or more gzip streams, within limits that hold for all of them together.
type inflater struct {
	resources       map[string]map[string]*anypb.Any
	bytes, maxBytes int64
	count           int
}

// inflate also writes the decompressed data to observer.
func (f *inflater) inflate(compressed []byte, observer io.Writer) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: unzipped, N: f.maxBytes - f.bytes + 1}
	reader := bufio.NewReader(io.TeeReader(limited, observer))
	for ; f.count <= maxSavedResources; f.count++ {
		resource := &discoveryv3.Resource{}
		err := protodelim.UnmarshalOptions{MaxSize: f.maxBytes - f.bytes + 1}.UnmarshalFrom(reader, resource)
		switch {
		case limited.N == 0:
			return fmt.Errorf("it decompresses to more than %d bytes", f.maxBytes)
		case errors.Is(err, io.EOF):
			f.bytes = f.maxBytes + 1 - limited.N
			return nil
		case err != nil:
			return err
		}
		typeURL := resource.GetResource().GetTypeUrl()
		if f.resources[typeURL] == nil {
			f.resources[typeURL] = map[string]*anypb.Any{}
		}
		f.resources[typeURL][resource.GetName()] = resource.GetResource()
	}
	return fmt.Errorf("it has more than %d resources", maxSavedResources)
}
