"""One module a question, with its sentences, tables and plots."""
