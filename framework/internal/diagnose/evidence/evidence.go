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

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/atomicfile"
	"github.com/nodelife/nodelife/framework/internal/cause"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/state"
)

// Folder is where evidence goes within an artifact directory.
const Folder = "evidence"

// mostHosts keeps a failure of every node of a large cluster from becoming a must-gather.
const mostHosts = 5

// Collector saves one scenario's evidence.
type Collector struct {
	Client      *change.Client
	Redactor    text.Redactor
	ArtifactDir string
	// Subfolder is the scenario's folder within Folder.
	Subfolder string
	// Started is when the scenario did. A complaint from before then may be of an earlier scenario's making.
	Started time.Time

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

// Timeline saves what has changed since the scenario started.
func (c *Collector) Timeline() {
	c.saveJSON("timeline.json", c.Client.Timeline.Since(c.Started))
}

// Findings are what the evidence says of the first host that failed.
type Findings struct {
	// Excerpt holds the few lines that say most.
	Excerpt []string
	// Clues are all that a likely cause may rest on.
	Clues []cause.Clue
}

// Failure saves what is known of the hosts that failed.
func (c *Collector) Failure(ctx context.Context, failure *wait.Failure) (found Findings) {
	// Evidence must not hold up cleanup for long.
	ctx, cancel := context.WithTimeout(cluster.WithRetryFor(ctx, 10*time.Second), 2*time.Minute)
	defer cancel()
	hosts := wait.Hosts(failure)
	for i, host := range hosts[:min(len(hosts), mostHosts)] {
		c.saveJSON(host.Name+"-state.json", c.describe(host))
		for _, source := range sources {
			content, err := source.read(ctx, c.Client, host)
			if err != nil {
				content = fmt.Sprintf("not collected: %v\n", err)
			}
			if content = c.Redactor.Clean(content); strings.TrimSpace(content) == "" {
				continue
			}
			c.save(host.Name+"-"+string(source.name)+".log", content)
			if i > 0 || err != nil {
				continue
			}
			if slices.Contains(c.Client.Definition(failure.Stage).Logs, source.name) {
				found.Excerpt = append(found.Excerpt, source.quoteFrom(content)...)
			}
			if source.name == check.ConsoleLog {
				found.Clues = cause.OfConsole(content)
			}
		}
	}
	around := snapshot.Investigate(cluster.WithRetryFor(ctx, 0), c.Client.Cluster, hosts[:1])
	for _, clue := range around.CluesOf(hosts[0], c.Client.Cluster.Now().Add(-time.Since(c.Started))) {
		clue.Text = c.Redactor.Clean(clue.Text)
		found.Clues = append(found.Clues, clue)
	}
	return found
}

// source is a log that may explain a failure at some stages.
type source struct {
	name check.Log
	read func(context.Context, *change.Client, state.Host) (string, error)
	// worthQuoting picks the lines worth quoting, and quote says how many of the last.
	worthQuoting *regexp.Regexp
	quote        int
}

func (s source) quoteFrom(content string) []string {
	var picked strings.Builder
	for line := range strings.Lines(content) {
		if s.worthQuoting.MatchString(line) {
			picked.WriteString(line)
		}
	}
	lines := text.LastLines(picked.String(), s.quote)
	for i, line := range lines {
		lines[i] = string(s.name) + ": " + text.Line(line)
	}
	return lines
}
