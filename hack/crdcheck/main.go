// Command crdcheck fails if the current CRDs could break a client or a stored object of a release.
//
//	crdcheck RELEASED_DIRECTORY... CURRENT_DIRECTORY
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: crdcheck RELEASED_DIRECTORY... CURRENT_DIRECTORY")
	}
	current := os.Args[len(os.Args)-1]
	broken := false
	for _, released := range os.Args[1 : len(os.Args)-1] {
		files, err := os.ReadDir(released)
		if err != nil || len(files) == 0 {
			log.Fatalf("found no CRD in %s: %v", released, err)
		}
		for _, file := range files {
			before := filepath.Join(released, file.Name())
			breaks, err := compareFiles(before, filepath.Join(current, file.Name()))
			if err != nil {
				log.Fatal(err)
			}
			for _, b := range breaks {
				fmt.Printf("breaks %s: %s\n", before, b)
				broken = true
			}
		}
	}
	if broken {
		os.Exit(1)
	}
}

func compareFiles(beforePath, afterPath string) ([]string, error) {
	before, err := os.ReadFile(beforePath)
	if err != nil {
		return nil, err
	}
	after, err := os.ReadFile(afterPath)
	if err != nil {
		return nil, err
	}
	return compare(before, after)
}
