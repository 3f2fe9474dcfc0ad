// Package thread confines a change of namespace, which the kernel makes per thread.
package thread

import "runtime"

// The main thread stays with the main goroutine. Go could never discard it, and
// its namespaces are the ones that /proc shows as the whole process's.
func init() { runtime.LockOSThread() }

// Disposable runs f on a thread that nothing else will ever use.
func Disposable(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		result <- f()
	}()
	return <-result
}
