"""Us beside the peers, on the same files in the same run. Start it with benchmarks/run."""
