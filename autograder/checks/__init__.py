"""The checks, a folder a lesson. Releases carry them, so they give no answer away."""
