"""Sheets: their entries, the names that those give, and their rolls."""
