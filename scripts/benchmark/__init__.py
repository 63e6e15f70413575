"""Framelight's benchmark, which `scripts/bench` starts. docs/performance.md has the method."""
