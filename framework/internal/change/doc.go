// Package change makes every write to a cluster and to its provider, through a [Client].
// Each write is entered in the ledger before it is made, and each kind of write shares a file with its undoing.
//
// The changes that happen to a node, whoever made them, are another matter: package journal lists those.
package change
