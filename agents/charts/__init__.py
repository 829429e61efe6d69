"""Strategy charts and Q-tables, as people save them.

Reading takes three steps.

1. `sources` opens the file. `sheets` makes grids of text and workbooks, and `documents` takes JSON apart.
2. Each layout is parsed into a plain form from `entries`. A chart's cells become `Entry`s in `wide`, `long` and
   `nested`. A Q-table's rows become `Record`s in `rows` and `nested`.
3. The plain form is interpreted once. `hands` and `policies` make a policy of a chart, and `tables` makes the dict
   that a Python user would have of a Q-table.

`contents` leads a file through these steps.
"""
