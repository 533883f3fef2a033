"""Results, odds and errors as text. It returns strings, and is the only importer of rich."""
