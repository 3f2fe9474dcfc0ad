package baremetal

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

// isoMagic starts the lab's idea of an installer ISO; the embedded Ignition stub follows it.
const isoMagic = "RHCOS live image with this Ignition config embedded:\n"

// isoHandler serves an installer that makes a host boot with the stub.
func isoHandler(path string, stub []byte) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, path, time.Time{}, bytes.NewReader(append([]byte(isoMagic), stub...)))
	})
	return mux
}

// mount fetches an image, as a BMC does. Any file mounts, but only an installer boots.
func mount(ctx context.Context, url string) (media, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return media{}, err
	}
	// A BMC knows nothing of the proxy settings of whoever started the lab.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return media{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return media{}, fmt.Errorf("the server answered %s", response.Status)
	}
	image, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err != nil {
		return media{}, err
	}
	if stub, ok := bytes.CutPrefix(image, []byte(isoMagic)); ok {
		return media{url: url, stub: stub}, nil
	}
	return media{url: url}, nil
}
