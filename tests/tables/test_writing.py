import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from morpho.tables.writing import write_rows, write_table

ROWS = st.tuples(st.floats(), st.integers(-9, 10**12), st.none() | st.text('a=,"\n-1 '), st.booleans())


@given(st.lists(ROWS, max_size=5), st.integers(1, 4))
def test_a_table_is_written_as_its_rows_are(tmp_path_factory, rows, width):
    folder, columns = tmp_path_factory.mktemp("writing"), list("abcd")[:width]
    rows = [row[:width] for row in rows]
    write_rows(folder / "rows.csv", columns, rows)
    write_table(folder / "table.csv", pd.DataFrame(rows, columns=columns))
    assert (folder / "table.csv").read_bytes() == (folder / "rows.csv").read_bytes()
