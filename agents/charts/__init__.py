"""Strategy charts as people keep them: read from text or spreadsheets, and written back."""
