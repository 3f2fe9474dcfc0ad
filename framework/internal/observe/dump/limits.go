package dump

import (
	"fmt"
	"io"
	"sync/atomic"
)

// limits bound the work that a dump can cause. Real ones reach several GB and some 100,000 files.
type limits struct {
	files int
	// file and total count what an archive holds unpacked, wanted or not.
	file, total int64
	// A file of objects may be one document, which takes far more memory in YAML than in JSON.
	yamlFile, jsonFile int64
	// objects counts all such files together.
	objects int64
}

var defaultLimits = limits{files: 5_000_000, file: 64 << 30, total: 256 << 30, yamlFile: 128 << 20, jsonFile: 512 << 20, objects: 2 << 30}

const maxTimestampBytes = 1 << 20

func (l limits) objectFile(place place) int64 {
	if place.json {
		return l.jsonFile
	}
	return l.yamlFile
}

// limitError is the refusal of a dump that is far larger than any real one.
type limitError struct{ what string }

func (e *limitError) Error() string { return "over the limit for a dump: " + e.what }

// meter refuses on the sizes that files declare, before their content is read.
type meter struct {
	limits  limits
	files   int
	total   int64
	objects atomic.Int64
}

func (m *meter) pass(file entry) error {
	m.files++
	switch {
	case m.files > m.limits.files:
		return &limitError{fmt.Sprintf("it has more than %d files", m.limits.files)}
	case file.size > m.limits.file:
		return &limitError{fmt.Sprintf("%s is larger than %s", file.path, size(m.limits.file))}
	}
	m.total += file.size
	if m.total > m.limits.total {
		return &limitError{"it unpacks to more than " + size(m.limits.total)}
	}
	return nil
}

func (m *meter) keep(bytes int64) error {
	if m.objects.Add(bytes) > m.limits.objects {
		return &limitError{"its Nodes, Machines, CSRs and pools take more than " + size(m.limits.objects)}
	}
	return nil
}

// counter lets check end a stream by how much of it has been read.
type counter struct {
	from  io.Reader
	read  int64
	check func(read int64) error
}

func (c *counter) Read(into []byte) (int, error) {
	if err := c.check(c.read); err != nil {
		return 0, err
	}
	n, err := c.from.Read(into)
	c.read += int64(n)
	return n, err
}

func size(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%d GiB", bytes>>30)
	case bytes >= 1<<20:
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
