"""Strategy charts: `wide`, `long` and `nested` each read a layout, `hands` decodes it, and `policy` plays it."""
