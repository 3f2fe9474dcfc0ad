// Package evidence saves what explains a failure, before cleanup destroys it. It collects by
// allow-list: chosen fields of chosen objects, and the ends of chosen logs, redacted.
package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/atomicfile"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/text"
	"github.com/nodelife/nodelife/internal/wait"
)

// Folder is where evidence goes within an artifact directory.
const Folder = "evidence"

// mostHosts keeps a failure of every node of a large cluster from becoming a must-gather.
const mostHosts = 5

// Collector saves one scenario's evidence.
type Collector struct {
	Site        *site.Site
	Redactor    text.Redactor
	ArtifactDir string
	// Subfolder is the scenario's folder within Folder.
	Subfolder string

	// Files lists what was saved, relative to ArtifactDir.
	Files []string
	errs  []error
}

// Err returns what could not be saved.
func (c *Collector) Err() error { return errors.Join(c.errs...) }

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]`)

func (c *Collector) save(name, content string) {
	relative := path.Join(Folder, c.Subfolder, unsafeInName.ReplaceAllString(name, "_"))
	if err := atomicfile.Write(filepath.Join(c.ArtifactDir, relative), []byte(content)); err != nil {
		c.errs = append(c.errs, err)
	} else if !slices.Contains(c.Files, relative) {
		c.Files = append(c.Files, relative)
	}
}

func (c *Collector) saveJSON(name string, value any) {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		c.errs = append(c.errs, fmt.Errorf("encoding %s: %w", name, err))
		return
	}
	c.save(name, string(data)+"\n")
}

// Timeline saves what changed from a moment on.
func (c *Collector) Timeline(from time.Time) {
	c.saveJSON("timeline.json", c.Site.Timeline.Since(from))
}

// Failure saves what is known of the hosts that failed, and returns the few lines that say most about the first.
func (c *Collector) Failure(ctx context.Context, failure *wait.Failure) (telling []string) {
	// Evidence must not hold up cleanup for long.
	ctx, cancel := context.WithTimeout(cluster.WithPatience(ctx, 10*time.Second), 2*time.Minute)
	defer cancel()
	hosts := wait.Hosts(failure)
	for i, host := range hosts[:min(len(hosts), mostHosts)] {
		c.saveJSON(host.Name+"-state.json", c.describe(host))
		for _, source := range sources {
			content, err := source.read(ctx, c.Site, host)
			if err != nil {
				content = fmt.Sprintf("not collected: %v\n", err)
			}
			if content = c.Redactor.Clean(content); strings.TrimSpace(content) == "" {
				continue
			}
			c.save(host.Name+"-"+source.name+".log", content)
			if i == 0 && err == nil && slices.Contains(source.stages, failure.Stage) {
				telling = append(telling, source.excerpt(content)...)
			}
		}
	}
	return telling
}

// source is a log that may explain a failure at some stages.
type source struct {
	name   string
	stages []stage.Stage
	read   func(context.Context, *site.Site, state.Host) (string, error)
	// telling picks the lines worth quoting, and quote says how many of the last.
	telling *regexp.Regexp
	quote   int
}

func (s source) excerpt(content string) []string {
	var picked strings.Builder
	for line := range strings.Lines(content) {
		if s.telling.MatchString(line) {
			picked.WriteString(line)
		}
	}
	lines := text.LastLines(picked.String(), s.quote)
	for i, line := range lines {
		lines[i] = s.name + ": " + text.Line(line)
	}
	return lines
}
