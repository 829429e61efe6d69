"""HTML and text reports, and the templates of the pages."""
