// Package analyze computes the figures of a trace. Each analysis takes a trace.Filter and returns typed rows, so that
// a verb, a finding and a test can all call it. Nothing here knows a query's keys, an answer's columns or its wording.
package analyze
