from datetime import datetime, time

import openpyxl
import pytest

from det_pipeline import InputError
from det_pipeline.importing.read import ReadOptions, read_recorded_file
from det_pipeline.importing.runs import recorded_runs
from tests.recorded import FOLDER, needs_recorded_data


@pytest.fixture
def read(tmp_path):
    def read(content, name="calls.csv", **options):
        (tmp_path / name).write_bytes(content.encode())
        return read_recorded_file(tmp_path / name, ReadOptions(**options))

    return read


def column(read, name, *values, **options):
    return read(f"Case ID;Model;Output;{name}\n" + "".join(f"a;m;x;{value}\n" for value in values), **options)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1234,5", "1,234", "1.234"], [1234.5, 1.234, 1234]),
        (["12.5", "1,234", "1.234"], [12.5, 1234, 1.234]),
        (["1 234,5", "80 ms", "NA"], [1234.5, 80, None]),
        (["0,987", "1,234"], [0.987, 1.234]),
    ],
)
def test_the_column_settles_its_decimal_sign(read, values, expected):
    assert [call.get("latency_ms") for call in column(read, "Latency (ms)", *values)] == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("latency_ms", "1,234"),
        ("latency_ms", "-3"),
        ("repeat", "1.5"),
        ("timestamp", "01/02/2024"),
        ("timestamp", "noon"),
        ("timestamp", "9999-12-31T23:59:59-05:00"),
    ],
)
def test_ambiguous_or_impossible_values_are_refused(read, name, value):
    with pytest.raises(InputError, match=f"line 2: .*'{value}'"):
        column(read, name, value)


@pytest.mark.parametrize(
    "value",
    [
        "2024-02-01T14:00:00+02:00",
        "2024-02-01 12:00",
        "1706788800",
        "1706788800000",
        "1.2.2024 12:00",
        "Feb 1, 2024 12:00 PM",
        "Thu Feb 01 2024 20:00:00 GMT+0800",
        "2024-02-01 07:00 UTC-5",
    ],
)
def test_timestamps_become_utc(read, value):
    assert column(read, "timestamp", value)[0]["started_at"] == datetime.fromisoformat("2024-02-01T12:00")


def test_another_row_or_an_option_settles_the_date_order(read):
    assert column(read, "timestamp", "01/02/2024", "13/02/2024")[0]["started_at"].month == 2
    assert column(read, "timestamp", "01/02/2024", date_order="mdy")[0]["started_at"].month == 1


def test_outputs_stay_exactly_as_recorded(read):
    calls = read('case_id,model,output\r\n007,m, NA \r\n007,m,"a\r\nb"\r\n007,m,"a\nb"\r\n007,m,\r\n')

    assert [(call["case_id"], call["output"]) for call in calls] == [
        ("007", text) for text in (" NA ", "a\r\nb", "a\nb", "")
    ]


def test_an_empty_last_cell_of_a_workbook_is_an_empty_output(tmp_path):
    book = openpyxl.Workbook()
    for row in (["case_id", "model", "output"], ["a", "m", time(12, 30)], ["a", "m", None]):
        book.active.append(row)
    book.save(tmp_path / "calls.xlsx")
    calls = read_recorded_file(tmp_path / "calls.xlsx", ReadOptions())

    assert [(call.get("output"), call.get("error")) for call in calls] == [("12:30:00", None), ("", None)]


def test_only_a_log_with_outputs_shows_that_a_call_was_cut_off_before_its_answer(read):
    (timed,) = read("case_id,model,latency_ms,finish_reason\na,m,90,length\n")
    (empty,) = read("case_id,model,latency_ms,finish_reason,output\na,m,90,length,\n")

    assert (timed.get("error_kind"), empty.get("error_kind")) == (None, "no_answer")


def test_files_joined_end_to_end_give_only_their_calls(read):
    assert [call["case_id"] for call in read("\ufeffcase_id,model,output\na,m,x\n" * 2)] == ["a", "a"]


def test_an_empty_list_or_object_is_no_error(read):
    assert [call.get("error") for call in column(read, "error", "[]", "{}", "429")] == [None, None, "429"]


def test_the_same_calls_have_one_digest_in_any_format_and_order(read):
    from_csv = read('case_id,model,repeat,output\r\na,m,0,"x\r\ny"\r\na,m,1,1.10\r\n')
    from_json = read(
        '[{"case_id":"a","model":"m","repeat":1,"output":1.10},{"case_id":"a","model":"m","repeat":0,"output":"x\\ny"}]',
        "a.json",
    )

    assert recorded_runs(from_csv, {})[0].digest == recorded_runs(from_json, {})[0].digest


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("case_id,model,repeat,output\na,m,0,x\na,m,0,x\n", "would count as agreement"),
        ("case_id,model,prompt,output\na,m,Hi,x\na,m,Bye,x\n", "has different prompts"),
        ("case_id,model,response\na,m,x\n", "--column output=NAME"),
        ("case_id,output\na,x\n", "--version"),
        ("case_id,model,output\na,m,x\n,m,x\n", "line 3: `case_id` is empty"),
        ("case_id,model,output\n\u200b,m,x\n", "line 2: `case_id` is empty"),
    ],
)
def test_calls_that_would_give_a_wrong_figure_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        recorded_runs(read(content), {})


def test_a_retry_is_another_attempt_at_the_same_repeat(read):
    (run,) = recorded_runs(read("case_id,model,repeat,output,error\na,m,0,,429\na,m,0,x,\n"), {})

    assert (run.plan, [call["attempt"] for call in run.calls]) == ({"a": 1}, [1, 2])


@needs_recorded_data
@pytest.mark.parametrize(
    ("name", "columns", "calls"),
    [
        (
            "renze_gpt-4_responses_head",
            {"case_id": "Problem ID", "model": "Model Name", "repeat": "Response ID", "output": "Text"},
            50,
        ),
        (
            "atil_gpt-4o_college_mathematics_run0_head",
            {"case_id": "rubric_id", "repeat": "run", "output": "response"},
            8,
        ),
        (
            "llmdrift_LEETCODE_EASY_EVAL",
            {"case_id": "id", "repeat": "trail", "output": "answer", "latency_s": "latency"},
            200,
        ),
    ],
)
def test_researchers_own_files(name, columns, calls):
    runs = recorded_runs(read_recorded_file(FOLDER / "raw" / f"{name}.csv", ReadOptions(columns)), {})

    assert sum(sum(run.plan.values()) for run in runs) == calls
    if "latency_s" in columns:
        first = next(run for run in runs if run.version.endswith("3.5-turbo-0613")).calls[0]
        assert (first["latency_ms"], first["started_at"].month) == (pytest.approx(2736.888), 7)
