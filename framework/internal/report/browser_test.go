package report

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/nodelife/nodelife/framework/internal/text"
)

// probe measures each frame once the page has loaded, and posts what it saw.
const probe = `<script>
onload = () => {
  const seen = {};
  for (const frame of document.querySelectorAll("iframe")) {
    const win = frame.contentWindow, doc = win.document;
    const luminance = color => {
      const [r, g, b] = color.match(/[\d.]+/g).map(c => ((c / 255 + .055) / 1.055) ** 2.4);
      return .2126 * r + .7152 * g + .0722 * b;
    };
    const ground = luminance(win.getComputedStyle(doc.body).backgroundColor);
    const contrasts = [...doc.querySelectorAll("h1, h2, p, dt, pre, a, .pill, .took")].map(e => {
      const ink = luminance(win.getComputedStyle(e).color);
      return (Math.max(ink, ground) + .05) / (Math.min(ink, ground) + .05);
    });
    const bar = doc.querySelector(".bar.stuck"), track = bar.parentNode;
    seen[frame.name] = {
      title: doc.title, text: doc.body.textContent, dark: ground < .5, contrast: Math.min(...contrasts),
      active: doc.querySelectorAll("script, img, link, [onerror], [src], a:not([href^='./'])").length,
      fetched: win.performance.getEntriesByType("resource").length,
      overflow: doc.documentElement.scrollWidth - doc.documentElement.clientWidth,
      barLeft: bar.offsetLeft / track.offsetWidth, barWidth: bar.offsetWidth / track.offsetWidth,
    };
  }
  const post = new XMLHttpRequest();
  post.open("POST", "/seen", false);
  post.send(JSON.stringify(seen));
};
</script>`

type frame struct {
	Title, Text                 string
	Dark                        bool
	Active, Fetched, Overflow   int
	Contrast, BarLeft, BarWidth float64
}

func TestHTMLInChromium(t *testing.T) {
	browser, err := exec.LookPath("chromium")
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("CI must install chromium: %v", err)
		}
		t.Skip("chromium is not on PATH")
	}
	pages := map[string]string{"/stuck": written(t, stuckRun(), htmlFile), "/hostile": written(t, hostileRun(), htmlFile)}
	// Spyglass escapes only quotes when it puts a page in srcdoc, so entities are decoded twice.
	pages["/"] = `<iframe name=wide width=1100 src=/stuck></iframe><iframe name=phone width=390 src=/stuck></iframe>` +
		`<iframe name=hostile width=1100 src=/hostile></iframe>` +
		`<iframe name=spyglass width=1100 srcdoc="` + strings.ReplaceAll(pages["/hostile"], `"`, "&quot;") + `"></iframe>` + probe

	// The index is Blink's number for the scheme.
	for scheme, theme := range []string{"dark", "light"} {
		t.Run(theme, func(t *testing.T) {
			frames := browse(t, browser, scheme, pages)
			for _, name := range []string{"wide", "phone", "hostile", "spyglass"} {
				f := frames[name]
				f.Text = ""
				if f.Title != "nodelife: Failed" || f.Active > 0 || f.Fetched > 0 {
					t.Errorf("%s is not inert and self-contained: %+v", name, f)
				}
				if f.Dark != (theme == "dark") || f.Contrast < 4.5 || f.Overflow > 0 {
					t.Errorf("%s is not legible: %+v", name, f)
				}
			}
			if f := frames["wide"]; math.Abs(f.BarLeft-0.25) > 0.01 || math.Abs(f.BarWidth-0.75) > 0.01 {
				t.Errorf("the bar for seconds 100 to 400 of 400 is at %.2f and %.2f wide", f.BarLeft, f.BarWidth)
			}
			if shown := frames["hostile"].Text; !strings.Contains(shown, text.Printable(hostile)) {
				t.Errorf("the cluster's text was changed:\n%s", shown)
			}
			if text := frames["spyglass"].Text; !strings.Contains(text, "<script>document.title") {
				t.Errorf("the cluster's text was lost in Spyglass:\n%s", text)
			}
		})
	}
}

func browse(t *testing.T, browser string, scheme int, pages map[string]string) map[string]frame {
	t.Helper()
	seen := make(chan map[string]frame, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/seen" {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			fmt.Fprint(w, pages[r.URL.Path])
			return
		}
		var frames map[string]frame
		if err := json.NewDecoder(r.Body).Decode(&frames); err != nil {
			t.Error(err)
		}
		seen <- frames
	}))
	defer server.Close()

	// Chromium's children may still write to the profile as it exits, which t.TempDir would count as a failure.
	profile, err := os.MkdirTemp("", "chromium")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(profile)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + profile, fmt.Sprint("--blink-settings=preferredColorScheme=", scheme), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, browser, append(args, server.URL)...)
	cmd.WaitDelay = 5 * time.Second
	var log strings.Builder
	cmd.Stderr = &log
	if err := cmd.Run(); len(seen) == 0 {
		t.Fatalf("the page reported nothing (%v):\n%s", err, &log)
	}
	return <-seen
}
