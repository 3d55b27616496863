"""Where a collection's tasks are done."""
