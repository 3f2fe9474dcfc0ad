// Package endpoint serves a platform's API on the lab's gateway.
package endpoint

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// URL is where [ServeTLS] listens.
var URL = "https://" + provider.Gateway.String()

// ServeTLS serves handler at [URL] until ctx ends.
func ServeTLS(ctx context.Context, cert tls.Certificate, handler http.Handler) error {
	return serve(ctx, 443, &tls.Config{Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12}, handler)
}

// Serve serves handler in the clear on a port of the gateway until ctx ends.
func Serve(ctx context.Context, port uint16, handler http.Handler) error {
	return serve(ctx, port, nil, handler)
}

func serve(ctx context.Context, port uint16, config *tls.Config, handler http.Handler) error {
	if err := kube.ServeWith(ctx, "tcp", netip.AddrPortFrom(provider.Gateway, port).String(), handler, config); err != nil {
		return fmt.Errorf("serving the platform's endpoint: %w", err)
	}
	return nil
}

// Object is a JSON object, for answers that are only ever written.
type Object = map[string]any

// WriteJSON sends body with the given status.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		slog.Warn("writing an answer", "error", err)
	}
}
