"""The benchmarks behind scripts/bench. docs/internals/performance.md explains the method."""
