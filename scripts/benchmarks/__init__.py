"""The benchmarks behind scripts/bench. docs/performance.md explains the method."""
