"""One module a command. They import Django inside `run`, so that `--help` answers at once."""
