// Package scenario is what a scenario is written with.
//
// A [Scenario] is a value that says what it claims and needs, and one function that tests the claim.
// That function asserts with Gomega. It is given an [Env], which hands out each [Worker] and makes each change,
// so that the suite can undo them.
//
// [Env.By], [Env.Fail], [Env.Skip] and [Env.Defer] work in every scenario. Ginkgo's By, Fail, Skip and DeferCleanup
// work too, unless the scenario may run beside others: see [Nothing].
//
// A method that returns an error is a claim about the product: assert on it with Expect(...).To(Succeed()).
// A method that returns none is setup: if it fails, the scenario ends as "could not test".
// So does an assertion that fails on an error of the API. Any other failed assertion is a regression.
//
// Waits may run side by side. Call the other methods from one goroutine.
package scenario
