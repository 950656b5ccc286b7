"""One `bench_NAME` module for each `scripts/bench NAME`, and what they share."""
