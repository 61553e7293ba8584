"""The checks, a module a lesson."""
