package ignition

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Resolve does what Ignition does with user data on a first boot: it fetches what the stub
// points at, trusting only the stub's authorities, and merges the two. Like Ignition it
// reports on the console, and keeps trying a server that is unreachable, untrusted or failing.
func Resolve(ctx context.Context, userData []byte, console io.Writer) (Config, error) {
	if len(userData) == 0 {
		return Config{}, errors.New("no config provided by user")
	}
	stub, err := Parse(userData)
	if err != nil {
		return Config{}, err
	}
	roots := x509.NewCertPool()
	for _, ca := range stub.Ignition.Security.TLS.CertificateAuthorities {
		if pem, err := ca.Bytes(); err != nil || !roots.AppendCertsFromPEM(pem) {
			return Config{}, errors.New("unable to decode PEM block of a certificate authority")
		}
	}
	client := &http.Client{
		Timeout:   10 * time.Second,
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true},
	}
	var merged Config
	merged.Merge(stub)
	for _, source := range stub.Ignition.Config.Merge {
		body, err := fetch(ctx, client, source.Source, console)
		if err != nil {
			return Config{}, fmt.Errorf("failed to fetch config: %w", err)
		}
		config, err := Parse(body)
		if err != nil {
			return Config{}, err
		}
		merged.Merge(config)
	}
	return merged, nil
}

func fetch(ctx context.Context, client *http.Client, url string, console io.Writer) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", MediaType+";version="+Version+", */*;q=0.1")
	pause := 200 * time.Millisecond
	for attempt := 1; ; attempt++ {
		fmt.Fprintf(console, "ignition: GET %s: attempt #%d\n", url, attempt)
		status, body, err := get(client, request)
		if err != nil {
			fmt.Fprintf(console, "ignition: GET error: %v\n", err)
		} else {
			fmt.Fprintf(console, "ignition: GET result: %s\n", http.StatusText(status))
			if status == http.StatusOK {
				return body, nil
			}
			if status < http.StatusInternalServerError {
				return nil, errors.New(http.StatusText(status))
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
			pause = min(2*pause, 5*time.Second)
		}
	}
}

func get(client *http.Client, request *http.Request) (status int, body []byte, err error) {
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}
