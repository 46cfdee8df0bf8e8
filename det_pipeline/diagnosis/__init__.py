"""Finding why a version's outputs or latency vary."""
