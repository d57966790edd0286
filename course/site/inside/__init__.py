"""What runs in the reader's browser, under Pyodide: the grader, and stand-ins for what a page lacks."""
