"""Pages that draw on several packages: the home page, the lists and the task page."""
