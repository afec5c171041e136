// Package examples runs the code in the README and in docs/ as Go examples, and checks that the pages quote it truly.
package examples
