package clustertest

import (
	"errors"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Refused is in the text of the error with which [Server.Refuse] answers.
const Refused = "refused by the test"

type hook struct {
	pattern *regexp.Regexp
	around  func(Request, func() error) error
}

func compile(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)(?: |$)`) }

// On puts a hook around the matching requests until stop is called. A pattern is a regular expression
// for the first whole words of [Request.String], such as "delete nodes" or "(update|patch) machines a".
// The hook may call serve any number of times, and the client gets its error. Newer hooks are further out.
func (s *Server) On(pattern string, around func(r Request, serve func() error) error) (stop func()) {
	added := &hook{compile(pattern), around}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks = append(s.hooks, added)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hooks = slices.DeleteFunc(s.hooks, func(h *hook) bool { return h == added })
	}
}

// Before plays someone who gets in just ahead of each matching request.
func (s *Server) Before(pattern string, act func(Request)) (stop func()) {
	return s.On(pattern, func(r Request, serve func() error) error {
		act(r)
		return serve()
	})
}

// After plays a controller that reacts to each matching request that succeeds, before the client has its answer.
func (s *Server) After(pattern string, act func(Request)) (stop func()) {
	return s.On(pattern, func(r Request, serve func() error) error {
		err := serve()
		if err == nil {
			act(r)
		}
		return err
	})
}

// Refuse answers the matching requests with Forbidden, which no client repeats.
func (s *Server) Refuse(pattern string) (stop func()) {
	return s.On(pattern, func(r Request, _ func() error) error {
		return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, r.Name, errors.New(Refused))
	})
}

// Repeat serves each matching request twice and gives the second answer, as happens when the first answer is lost.
func (s *Server) Repeat(pattern string) (stop func()) {
	return s.On(pattern, func(_ Request, serve func() error) error {
		_ = serve()
		return serve()
	})
}

// Do passes a request through the hooks to serve, and logs it if it is a write that succeeds.
// Fakes of other services use it to share the server's hooks and log.
func (s *Server) Do(r Request, serve func() error) error {
	next := func() error {
		err := serve()
		if err == nil && r.writes() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.writes = append(s.writes, r.String())
		}
		return err
	}
	s.mu.Lock()
	hooks := slices.Clone(s.hooks)
	s.mu.Unlock()
	for _, h := range hooks {
		if h.pattern.MatchString(r.String()) {
			inner := next
			next = func() error { return h.around(r, inner) }
		}
	}
	return next()
}

// Writes lists the clients' writes that succeeded, oldest first.
func (s *Server) Writes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}

// Changes is Writes without the writes to the ledger.
func (s *Server) Changes() []string {
	return slices.DeleteFunc(s.Writes(), compile(LedgerWrite).MatchString)
}

// ClearWrites empties the log, so that a test's own preparation is not in it.
func (s *Server) ClearWrites() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writes = nil
}
