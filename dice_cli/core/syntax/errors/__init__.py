"""Why text is refused, and what to write instead."""
