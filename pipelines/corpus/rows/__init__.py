"""The third step of reading: a table's rows become authors."""
