"""Finding answers in saved notebooks and files, without running them."""
