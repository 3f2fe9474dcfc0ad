package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"k8s.io/apimachinery/pkg/util/rand"
)

// identity tells a person whom to ask. The suffix keeps two containers with one name and pid apart.
func identity() string {
	host, _ := os.Hostname() // A blank name is only less helpful.
	who := cmp.Or(os.Getenv("JOB_NAME"), os.Getenv("USER"), "nodelife")
	return fmt.Sprintf("%s@%s, pid %d (%s)", who, host, os.Getpid(), rand.String(5))
}

// pidSpace names the set of process IDs that this process can see, or is "" off Linux.
func pidSpace() string {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, namespaceErr := os.Readlink("/proc/self/ns/pid")
	if bootErr != nil || namespaceErr != nil {
		return ""
	}
	return strings.TrimSpace(string(boot)) + "/" + namespace + "/"
}

func thisProcess() string { return pidSpace() + strconv.Itoa(os.Getpid()) }

// hasExited is true only when that process ran here and is certainly gone, which spares
// someone who has just killed a run the wait for its lease to expire.
func hasExited(process string) bool {
	space := pidSpace()
	number, here := strings.CutPrefix(process, space)
	pid, err := strconv.Atoi(number)
	if space == "" || !here || err != nil || pid <= 0 {
		return false
	}
	found, err := os.FindProcess(pid)
	return err == nil && errors.Is(found.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
