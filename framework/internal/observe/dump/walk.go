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
	// alone is true for a file that the user named. Its name says nothing of what it is.
	alone bool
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
	return walkStream(file, filepath.Base(path), info.Size(), visit)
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
		if role := locate(file.path).role; role == objects || role == log || role == timestamp {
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

var unsupported = map[string]string{"\xfd7zXZ": "xz", "BZh": "bzip2", "\x28\xb5\x2f\xfd": "zstd", "7z\xbc\xaf": "7-Zip", "Rar!": "RAR"}

// walkStream goes by the content: CI's must-gather.tar is gzipped, and browsers unzip without renaming.
// What is no archive is one file of objects. The size of a pipe is 0.
func walkStream(source io.Reader, name string, size int64, visit visitor) error {
	stream, err := unzipped(bufio.NewReaderSize(source, 1<<18))
	if err != nil {
		return fmt.Errorf("corrupt gzip file: %w", err)
	}
	start, _ := stream.Peek(tarBlock) // A shorter file is found out below.
	if bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("PK\x05\x06")) {
		if file, ok := source.(io.ReaderAt); ok && size > 0 {
			return walkZip(file, size, visit)
		}
		return errors.New("a zip file cannot be read from a pipe: name the file")
	}
	if _, err := tar.NewReader(bytes.NewReader(start)).Next(); len(start) == tarBlock && !errors.Is(err, tar.ErrHeader) {
		return walkTar(stream, visit)
	}
	for magic, format := range unsupported {
		if bytes.HasPrefix(start, []byte(magic)) {
			return fmt.Errorf("%s archives are not read: unpack it, or use tar, tar.gz or zip", format)
		}
	}
	return visit(entry{path: name, size: size, alone: true, open: func() (io.ReadCloser, error) { return io.NopCloser(stream), nil }})
}

const tarBlock = 512

// unzipped returns a stream as it is, unless it is gzipped.
func unzipped(stream *bufio.Reader) (*bufio.Reader, error) {
	if start, _ := stream.Peek(2); string(start) != "\x1f\x8b" {
		return stream, nil
	}
	plain, err := gzip.NewReader(stream)
	if err != nil {
		return nil, err
	}
	return bufio.NewReader(plain), nil
}

// mostPadding is well over what tar puts after an archive's end.
const mostPadding = 16 << 20

func walkTar(stream io.Reader, visit visitor) error {
	files := tar.NewReader(stream)
	for last := ""; ; {
		header, err := files.Next()
		switch {
		case errors.Is(err, io.EOF):
			// A gzip stream's checksum is verified only at its very end. Zeros may follow it.
			_, err := io.CopyN(io.Discard, stream, mostPadding)
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, gzip.ErrHeader) {
				return &cutShort{last, err}
			}
			return nil
		case err != nil && last == "":
			return fmt.Errorf("corrupt tar file: %w", err)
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
