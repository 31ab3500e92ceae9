"""What is kept and handed over: the worklist database, tables and reports."""
