"""What is particular to Canvas and Moodle: the names in their downloads, and their sheets of grades."""
