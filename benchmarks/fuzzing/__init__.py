"""The parts of the two fuzzers, `benchmarks.fuzz_api` and `benchmarks.fuzz_parsers`."""
