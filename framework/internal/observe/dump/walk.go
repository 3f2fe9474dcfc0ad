package dump

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
)

// entry is one file of a dump. Its path is only ever matched and shown: nothing is written by it.
type entry struct {
	path string
	// size is what an archive declares. It is 0 for a file on disk that is not opened.
	size int64
	// open works only during the visit.
	open func() (io.ReadCloser, error)
}

type visitor func(entry) error

// cutShort is an archive that ends or goes wrong part of the way through.
type cutShort struct {
	at  string
	err error
}

func (c *cutShort) Error() string {
	return fmt.Sprintf("the archive is cut short or corrupt at %s: %v", c.at, c.err)
}

func (c *cutShort) Unwrap() error { return c.err }

// errNoContent stands for a file that holds nothing to read, such as a link in an archive.
var errNoContent = errors.New("the file is empty")

func noContent() (io.ReadCloser, error) { return nil, errNoContent }

func walk(path string, visit visitor) error {
	info, err := os.Stat(path)
	if err != nil {
		return withoutPath(err)
	}
	if info.IsDir() {
		return walkDirectory(path, visit)
	}
	file, err := os.Open(path)
	if err != nil {
		return withoutPath(err)
	}
	defer file.Close()
	return walkArchive(file, info.Size(), visit)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func walkDirectory(root string, visit visitor) error {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, found fs.DirEntry, err error) error {
		if err != nil || found.IsDir() {
			return err
		}
		relative, err := filepath.Rel(root, path)
		if err != nil {
			return err
		}
		file := entry{path: filepath.ToSlash(relative), open: func() (io.ReadCloser, error) { return os.Open(path) }}
		if role := locate(file.path).role; role == objects || role == timestamp {
			// Opening a pipe or a device could block for ever.
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				file.size = info.Size()
			} else if err == nil {
				file.open = noContent
			}
		}
		return visit(file)
	})
}

type archiveFile interface {
	io.Reader
	io.ReaderAt
}

var unsupported = map[string]string{"\xfd7zXZ": "xz", "BZh": "bzip2", "\x28\xb5\x2f\xfd": "zstd", "7z\xbc\xaf": "7-Zip", "Rar!": "RAR"}

// walkArchive goes by the content: CI's must-gather.tar is gzipped, and browsers unzip without renaming.
func walkArchive(file archiveFile, size int64, visit visitor) error {
	stream := bufio.NewReaderSize(file, 1<<18)
	start, _ := stream.Peek(8) // A shorter file is found out below.
	switch {
	case bytes.HasPrefix(start, []byte("PK\x03\x04")), bytes.HasPrefix(start, []byte("PK\x05\x06")):
		return walkZip(file, size, visit)
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		unzipped, err := gunzip(stream)
		if err != nil {
			return fmt.Errorf("corrupt gzip file: %w", err)
		}
		return walkTar(unzipped, visit)
	}
	err := walkTar(stream, visit)
	for magic, format := range unsupported {
		if errors.Is(err, errNoDump) && hasMagic(file, magic) {
			return fmt.Errorf("%s archives are not read: unpack it, or use tar, tar.gz or zip", format)
		}
	}
	return err
}

func hasMagic(file io.ReaderAt, magic string) bool {
	start := make([]byte, len(magic))
	_, err := file.ReadAt(start, 0)
	return err == nil && string(start) == magic
}

func gunzip(source io.Reader) (io.Reader, error) { return gzip.NewReader(source) }

// mostPadding is well over what tar puts after an archive's end.
const mostPadding = 16 << 20

func walkTar(stream io.Reader, visit visitor) error {
	files := tar.NewReader(stream)
	for last := ""; ; {
		header, err := files.Next()
		switch {
		case errors.Is(err, io.EOF):
			// A gzip stream's checksum is verified only at its very end. Zeros may follow it.
			if _, err := io.CopyN(io.Discard, stream, mostPadding); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, gzip.ErrHeader) {
				return &cutShort{last, err}
			}
			return nil
		case err != nil && last == "":
			return fmt.Errorf("%w: it is no directory and no readable tar, tar.gz or zip file", errNoDump)
		case err != nil:
			return &cutShort{last, err}
		}
		last = header.Name
		file := entry{path: header.Name, size: header.Size, open: noContent}
		switch header.Typeflag {
		case tar.TypeReg:
			file.open = func() (io.ReadCloser, error) { return io.NopCloser(files), nil }
		case tar.TypeDir:
			file.path += "/"
		}
		if err := visit(file); err != nil {
			return err
		}
	}
}

func walkZip(file io.ReaderAt, size int64, visit visitor) error {
	files, err := zip.NewReader(file, size)
	if err != nil {
		return fmt.Errorf("corrupt zip file: %w", err)
	}
	for _, member := range files.File {
		file := entry{path: member.Name, size: int64(min(member.UncompressedSize64, math.MaxInt64)), open: member.Open}
		if member.Mode()&fs.ModeSymlink != 0 {
			file.open = noContent
		}
		if err := visit(file); err != nil {
			return err
		}
	}
	return nil
}
