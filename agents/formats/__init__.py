"""Reading and writing policies on disk. docs/file-formats.md describes the formats.

The library's own formats have a module each: `policy_file`, `run_folder` and `value_files`.

A strategy chart or Q-table that a user saved is read by `user_files.read_file`, in two steps:

1. `file_types/` turns the file into grids of text or nested keys, with a module for CSV, xlsx and JSON.
2. `charts/` and `q_tables/` find a policy in those, with a module for each layout.

Both steps use `parsing/`, which says what a single cell, label or header means.

To add a file format, write a module in `file_types/` that returns a `Sheet` (for rows and columns), or that passes
dicts and lists to `json_documents.subtrees_of`. Call it from `_open_file` in `file_types/opening.py`, and take it out
of `_FORMATS_NOT_READ` there. For it to be found in folders, add its suffix to `SHEET_SUFFIXES` or `DOCUMENT_SUFFIXES`
in `parsing/sheets.py`.

To add a layout, write a module in `charts/` or `q_tables/`, and call it from `user_files`.
"""
