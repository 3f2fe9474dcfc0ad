package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodelife/nodelife/framework/result"
)

func written(t *testing.T, run *result.Run, name string) string {
	t.Helper()
	dir := t.TempDir()
	if err := Write(dir, run, Options{}); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func assertFiles(t *testing.T, dir string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
		if info, err := e.Info(); err != nil || info.Mode().Perm()&0o004 == 0 {
			t.Errorf("another user cannot read %s: %v", e.Name(), err)
		}
	}
	want := []string{
		"e2e-timelines_spyglass_nodelife.json",
		"junit_nodelife.xml",
		"nodelife-stages-autodl.json",
		"nodelife-summary.html",
		"result.json",
	}
	if !slices.Equal(names, want) {
		t.Errorf("the directory holds %v, want %v", names, want)
	}
}

func TestWriteReplacesItsReportsWhole(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet")
	if err := Write(dir, runOf(result.Interrupted), Options{}); err != nil {
		t.Fatal(err)
	}
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 20 && err == nil; i++ {
			err = Write(dir, stuckRun(), Options{})
		}
		done <- err
	}()
	for len(done) == 0 {
		if _, err := result.Load(dir); err != nil {
			t.Errorf("a reader saw a partial file: %v", err)
			break
		}
	}
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	assertFiles(t, dir)
	if got, err := result.Load(dir); err != nil || !reflect.DeepEqual(got, stuckRun()) {
		t.Errorf("loaded %+v, %v", got, err)
	}
}

func TestOneFailingReportDoesNotStopTheOthers(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, result.FileName), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := Write(dir, stuckRun(), Options{}); err == nil || !strings.Contains(err.Error(), "writing result.json") {
		t.Errorf("got %v", err)
	}
	assertFiles(t, dir)
}

func TestEmptyListsAreNotNull(t *testing.T) {
	for _, name := range []string{result.FileName, intervalsFile} {
		if text := written(t, &result.Run{}, name); strings.Contains(text, "null") || !strings.Contains(text, `"schema": 1`) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestIntervals(t *testing.T) {
	run := stuckRun()
	run.Scenarios[1].Spans = append(run.Scenarios[1].Spans, result.Span{Node: "no-end", From: epoch})
	run.Scenarios = append(run.Scenarios, scenario("skip", result.Skipped, "not AWS"))
	var doc struct {
		Items []struct {
			Level, Source string
			Display       bool
			Locator       struct{ Keys map[string]string }
			Message       struct{ Annotations map[string]string }
			From, To      time.Time
		}
	}
	if err := json.Unmarshal([]byte(written(t, run, intervalsFile)), &doc); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, i := range doc.Items {
		subject := i.Locator.Keys["node"] + i.Message.Annotations["status"]
		got = append(got, fmt.Sprintln(i.Display, i.Level, i.Source, subject, i.To.Sub(i.From)))
	}
	want := []string{
		"true Info E2ETest Passed 1m0s\n", "true Error E2ETest Failed 6m40s\n", "true Info NodeLifecycle worker-c 1m40s\n",
		"true Info NodeLifecycle worker-a 4s\n", "true Error NodeLifecycle worker-c 5m0s\n",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIntervalsHoldNoMarkupFromTheCluster(t *testing.T) {
	run := stuckRun()
	s := &run.Scenarios[1]
	s.Message, s.Spans[0].Detail, s.Spans[0].Node = hostile, hostile, hostile
	text := written(t, run, intervalsFile)
	if !json.Valid([]byte(text)) || strings.Contains(text, `\u003c`) || !strings.Contains(text, "‹script›") {
		t.Error(text)
	}
}

func TestShort(t *testing.T) {
	for seconds, want := range map[float64]string{
		-1: "0s", 0.44: "0.4s", 2: "2s", 9.96: "10s", 59.7: "1m", 221: "3m41s", 3900: "1h05m",
	} {
		if got := short(duration(seconds)); got != want {
			t.Errorf("short(%vs) = %s, want %s", seconds, got, want)
		}
	}
}
