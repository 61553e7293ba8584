"""`gptcourse train` and `gptcourse sample`. They run the reference, so releases leave them out."""
