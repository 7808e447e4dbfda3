import numpy as np
import pandas as pd
import pytest

from reportgen.analysis.inputs import frame_input

FRAME = pd.DataFrame({"y": [1.5, 2, 4], "x": [3, 1, 2], "sold": pd.date_range("1970-01-14", periods=3)})


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%d %b %Y", "%B %d, %Y", "%Y%m%d"])
def test_an_unused_column_of_dates_is_read_without_a_note(read, spelling):
    table = read(FRAME.to_csv(index=False, date_format=spelling)).table
    assert table.times["sold"].values.tolist() == [13, 14, 15] and len(table.source.notes) == 1
    assert table.take(np.array([2])).times["sold"].values.tolist() == [15]


@pytest.mark.parametrize("suffix", ["parquet", "feather", "xlsx"])
def test_typed_files_give_their_dates(read, tmp_path, suffix):
    getattr(FRAME, f"to_{suffix.replace('xlsx', 'excel')}")(tmp_path / f"d.{suffix}")
    assert read(None, name=f"d.{suffix}").table.times["sold"].values.tolist() == [13, 14, 15]


@pytest.mark.parametrize("frame", [FRAME, FRAME.set_index("sold"), FRAME.astype({"sold": str})])
def test_a_frame_gives_its_dates(frame):
    assert frame_input("y ~ x", frame).table.times["sold"].values.tolist() == [13, 14, 15]


def test_numbers_date_rows_by_their_name_and_three_are_kept(read):
    table = read("y,x,years_served,Year,month,week,day\n1,2,3,1999,5,6,7\n", "y ~ x + year").table
    assert list(table.times) == ["year", "month", "week"]


@pytest.mark.parametrize("cells", [("03/04/2026", "05/06/2026"), ("2024-01-01", "2024-02-31"), ("Mon", "Tue")])
def test_a_doubtful_column_is_absent(read, cells):
    assert read("y,x,date\n1,2,{}\n3,4,{}\n".format(*cells)).table.times == {}
