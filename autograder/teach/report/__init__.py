"""`teach feedback`, `teach report` and `teach export`: the grades as pages and sheets."""
