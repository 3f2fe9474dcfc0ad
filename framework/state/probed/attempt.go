package probed

import (
	"fmt"
	"strings"
	"time"
)

// Reach is how one attempt to reach a Service ended.
type Reach string

// The ends of an attempt. All but Answered are failures.
const (
	Answered Reach = "answered"
	Refused  Reach = "refused"
	NoRoute  Reach = "no route"
	TimedOut Reach = "timed out"
	// Stalled means that the connection opened and no answer came.
	Stalled Reach = "stalled"
	// Broken means that the connection was closed or garbled before an answer.
	Broken Reach = "broken"
	// Unresolved means that the Service's name gave no address.
	Unresolved Reach = "not resolved"
)

// Way is how an attempt is made. The zero value is a small request to an address.
type Way string

// The other ways.
const (
	// FullSize is a request that fills several packets on any network, and asks for an answer that does too.
	FullSize Way = "full-size"
	// OverUDP and OverTCP look the Service's name up first.
	OverUDP Way = "UDP"
	OverTCP Way = "TCP"
	// Query is one DNS query over UDP, to a server's own address. Any answer will do, and has no HTTP status.
	Query Way = "query"
)

// Attempt is one request to a Service.
type Attempt struct {
	URL   string `json:"URL"`
	Way   Way    `json:"Way"`
	Reach Reach  `json:"Reach"`
	// Status is the HTTP status of an answer.
	Status int           `json:"Status"`
	Took   time.Duration `json:"Took"`
}

// Tally counts attempts by how they ended, as in "4 answered 403, 1 timed out".
func Tally(attempts []Attempt) string {
	var ends []string
	counts := map[string]int{}
	for _, attempt := range attempts {
		end := string(attempt.Reach)
		if attempt.Reach == Answered && attempt.Way != Query {
			end = fmt.Sprintf("%s %d", end, attempt.Status)
		}
		counts[end]++
		if counts[end] == 1 {
			ends = append(ends, end)
		}
	}
	for i, end := range ends {
		ends[i] = fmt.Sprintf("%d %s", counts[end], end)
	}
	return strings.Join(ends, ", ")
}
