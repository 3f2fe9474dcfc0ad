package kube

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"time"

	"k8s.io/klog/v2"
)

// Serve answers HTTP on an address in the background until ctx ends, over TLS if given a certificate.
func Serve(ctx context.Context, network, address string, handler http.Handler, certs ...tls.Certificate) error {
	var config *tls.Config
	if len(certs) > 0 {
		config = &tls.Config{Certificates: certs}
	}
	return ServeWith(ctx, network, address, handler, config)
}

// ServeWith is Serve with a whole TLS configuration, or nil for none.
func ServeWith(ctx context.Context, network, address string, handler http.Handler, config *tls.Config) error {
	listener, err := new(net.ListenConfig).Listen(ctx, network, address)
	if err != nil {
		return err
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	ServeOn(ctx, listener, handler)
	return nil
}

// ServeOn is Serve for a caller that has a listener.
func ServeOn(ctx context.Context, listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() {
		err := server.Serve(listener)
		if ctx.Err() == nil {
			klog.ErrorS(err, "A server stopped", "address", listener.Addr())
		}
	}()
}

// AwaitListener returns once a program listens on a TCP address. If ctx ends first, the error names the program's log.
func AwaitListener(ctx context.Context, address, log string) error {
	return Await(ctx, func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return fmt.Errorf("the program has not started (see %s): %w", log, err)
		}
		return connection.Close()
	})
}
