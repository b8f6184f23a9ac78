"""One decision for a request: who passes, the refusal and its words, and the record."""
