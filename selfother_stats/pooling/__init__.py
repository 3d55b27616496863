"""Pool the results of several studies of one experiment."""
