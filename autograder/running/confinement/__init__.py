"""Keeping a child process from files, the network and other processes, on Linux."""
