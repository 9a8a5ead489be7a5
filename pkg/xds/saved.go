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
	savedFormat = 1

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
	count := 0
	for _, byName := range s.all() {
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			if _, err := protodelim.MarshalTo(&plain, &discoveryv3.Resource{Name: name, Resource: byName[name].GetResource()}); err != nil {
				return nil, err
			}
			count++
		}
	}
	if plain.Len() > maxInflatedBytes || count > maxSavedResources {
		return nil, fmt.Errorf("%w: %d resources in %d bytes, and the limits are %d and %d",
			ErrTooLarge, count, plain.Len(), maxSavedResources, maxInflatedBytes)
	}

	saved := bytes.NewBuffer(append([]byte(savedMagic), savedFormat))
	writer := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(writer)
	writer.Reset(saved)
	_, err := plain.WriteTo(writer)
	if err := errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	if saved.Len() > limit {
		return nil, fmt.Errorf("%w: %d bytes compressed, and the limit is %d", ErrTooLarge, saved.Len(), limit)
	}
	return saved.Bytes(), nil
}

// Load decodes a snapshot that Save has encoded.
func Load(saved []byte) (*Snapshot, error) {
	rest, ok := bytes.CutPrefix(saved, []byte(savedMagic))
	if !ok || len(rest) == 0 {
		return nil, errors.New("not a saved configuration")
	}
	if rest[0] != savedFormat {
		return nil, fmt.Errorf("the saved configuration has format %d, and this release reads %d", rest[0], savedFormat)
	}
	resources, err := inflate(rest[1:])
	if err != nil {
		return nil, fmt.Errorf("the saved configuration is damaged: %w", err)
	}
	return NewSnapshot(resources)
}

func inflate(compressed []byte) (map[string]map[string]*anypb.Any, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	limited := &io.LimitedReader{R: unzipped, N: maxInflatedBytes + 1}
	reader := bufio.NewReader(limited)
	resources := map[string]map[string]*anypb.Any{}
	for range maxSavedResources + 1 {
		resource := &discoveryv3.Resource{}
		err := protodelim.UnmarshalOptions{MaxSize: maxInflatedBytes}.UnmarshalFrom(reader, resource)
		switch {
		case limited.N == 0:
			return nil, fmt.Errorf("it decompresses to more than %d bytes", maxInflatedBytes)
		case errors.Is(err, io.EOF):
			return resources, nil
		case err != nil:
			return nil, err
		}
		typeURL := resource.GetResource().GetTypeUrl()
		if resources[typeURL] == nil {
			resources[typeURL] = map[string]*anypb.Any{}
		}
		resources[typeURL][resource.GetName()] = resource.GetResource()
	}
	return nil, fmt.Errorf("it has more than %d resources", maxSavedResources)
}
