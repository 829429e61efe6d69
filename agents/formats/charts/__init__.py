"""Reading strategy charts: `wide`, `long` and `nested` find the entries, `hands` decodes them, `policy` plays them."""
