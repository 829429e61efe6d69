"""What the text of one cell, label or header means, and the `Sheet` that holds such text."""
