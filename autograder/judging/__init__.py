"""From observations to a verdict: plain data in, plain data out."""
