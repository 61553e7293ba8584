"""What checks are written with: cases, probes and judges."""
