package xds

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

// Format 2 is for a snapshot that does not fit in one Secret. The format version is followed by the SHA-256 digest of each
// decompressed part, and then by the large resources as in format 1. A part is a gzipped sequence of the other resources. Their
// names decide which part has them, so that a small change rewrites few parts.
const (
	partsFormat       = 2
	partsHeaderLength = len(savedMagic) + 1 + proxypod.SavedParts*sha256.Size

	maxInflatedBytesInParts = 48 << 20
	// maxResourceInPart keeps the parts about equal in size.
	maxResourceInPart = 64 << 10
)

// A Part holds some of the resources of a saved configuration.
type Part struct {
	// Name changes with the content. It is the key in the part's Secret, and so the name of its file in a pod.
	Name string
	Data []byte
}

func partName(index int, digest []byte) string { return fmt.Sprintf("config-%d-%x", index, digest) }

// PartNames returns the names of the parts that a saved configuration needs, in order. Format 1 has none.
func PartNames(saved []byte) (names []string) {
	if len(saved) < partsHeaderLength || saved[len(savedMagic)] != partsFormat {
		return nil
	}
	for digest := range slices.Chunk(saved[len(savedMagic)+1:partsHeaderLength], sha256.Size) {
		names = append(names, partName(len(names), digest))
	}
	return names
}

func findPart(parts []Part, name string) (Part, bool) {
	if i := slices.IndexFunc(parts, func(part Part) bool { return part.Name == name }); i >= 0 {
		return parts[i], true
	}
	return Part{}, false
}

// SaveInParts returns the snapshot's saved form in at most limit bytes, and its parts. Each part has at most limit/2 bytes, because
// its Secret holds both the old and the new one during a change. The previous parts that are unchanged are not compressed again.
func (s *Snapshot) SaveInParts(limit int, previous []Part) ([]byte, []Part, error) {
	var large bytes.Buffer
	var plain [proxypod.SavedParts]bytes.Buffer
	err := s.writeResources(maxInflatedBytesInParts, func(resource *discoveryv3.Resource) io.Writer {
		if len(resource.GetResource().GetValue()) > maxResourceInPart {
			return &large
		}
		return &plain[crc32.ChecksumIEEE([]byte(resource.GetName()))%proxypod.SavedParts]
	})
	if err != nil {
		return nil, nil, err
	}

	header := append([]byte(savedMagic), partsFormat)
	parts := make([]Part, len(plain))
	for i := range plain {
		digest := sha256.Sum256(plain[i].Bytes())
		header = append(header, digest[:]...)
		part, found := findPart(previous, partName(i, digest[:]))
		if !found {
			part.Name = partName(i, digest[:])
			if part.Data, err = compress(nil, plain[i].Bytes(), limit/2); err != nil {
				return nil, nil, fmt.Errorf("%w for each of %d parts", err, len(plain))
			}
		}
		parts[i] = part
	}
	saved, err := compress(header, large.Bytes(), limit)
	if err != nil {
		return nil, nil, fmt.Errorf("%w for the listeners and the large route tables", err)
	}
	return saved, parts, nil
}

func (f *inflater) inflateWithParts(saved []byte, available []Part) error {
	names := PartNames(saved)
	if names == nil {
		return errors.New("its list of parts is cut short")
	}
	for i, name := range names {
		part, found := findPart(available, name)
		if !found {
			return fmt.Errorf("part %d is missing", i)
		}
		digest := sha256.New()
		if err := f.inflate(part.Data, digest); err != nil {
			return fmt.Errorf("part %d: %w", i, err)
		}
		if partName(i, digest.Sum(nil)) != name {
			return fmt.Errorf("part %d has been changed", i)
		}
	}
	return f.inflate(saved[partsHeaderLength:], io.Discard)
}
