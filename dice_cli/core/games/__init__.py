"""Games as data. Ours are the files in `rules/`, and a user's are tables in the macro file."""
