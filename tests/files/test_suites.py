import csv
import gzip
import io
import json

import openpyxl
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from det_pipeline import InputError
from det_pipeline.config.monitor import read_config
from det_pipeline.suite.normalise import normalise_input
from det_pipeline.suite.read import read_suite

TRICKY = ["007", "NA", "null", "no", "1.10"]


def write(path, content, encoding="utf-8"):
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def delimited(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_every_format_gives_one_snapshot_and_texts_stay_texts(tmp_path):
    cases = [{"id": text, "prompt": text, "expected": text} for text in TRICKY]
    rows = [list(cases[0]), *(list(case.values()) for case in cases)]
    typed = "".join(f"- id: {t}\n  prompt: {t}\n  expected: {json.dumps(t) if t == 'null' else t}\n" for t in TRICKY)
    paths = [
        write(tmp_path / "a.yaml", typed),
        write(tmp_path / "a.json", json.dumps({"cases": cases}).replace('"1.10"', "1.10")),
        write(tmp_path / "a.jsonl", "\n\n".join(map(json.dumps, reversed(cases)))),
        write(tmp_path / "a.csv", delimited(rows)),
        write(tmp_path / "a.tsv", delimited(rows, "\t")),
        workbook(tmp_path / "a.xlsx", [["My suite"], [], *rows]),
    ]
    snapshots = [read_suite(path) for path in paths]

    assert len({snapshot.id for snapshot in snapshots}) == 1
    assert [(case.prompt, case.expected) for case in snapshots[0].cases.values()] == [(t, t) for t in sorted(TRICKY)]


CLEAN = 'id,prompt,critical\na,"Línea 1, sí\n  línea 2",true\nb,Hi,\n'


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        'sep=;\nid;prompt;critical\na;"Línea 1, sí\n  línea 2";TRUE\nb;Hi;\n',
        'Suite, for "prod"\n\n ID , Prompt , Critical, \n,,\na , "Línea 1, sí  \n  línea 2", yes,\n\nb, Hi\u200b',
    ],
)
def test_csv_as_people_save_it(tmp_path, content):
    assert read_suite(write(tmp_path / "b.csv", content)).id == read_suite(write(tmp_path / "a.csv", CLEAN)).id


def test_gzip(tmp_path):
    assert read_suite(write(tmp_path / "a.CSV.gz", gzip.compress(CLEAN.encode()))).cases["b"].prompt == "Hi"


@pytest.mark.parametrize(("encoding", "text"), [("utf-16", "你好"), ("gbk", "你好"), ("windows-1252", "café – €")])
def test_other_encodings_are_named_in_the_error_and_then_work(tmp_path, encoding, text):
    path = write(tmp_path / "a.csv", f"id,prompt\na,{text}\n", encoding)

    with pytest.raises(InputError, match="`encoding:`"):
        read_suite(path)
    assert read_suite(path, encoding=encoding).cases["a"].prompt == text


def test_a_spreadsheets_numbers_are_read_as_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", "prompt", "expected"])
    book.active.append([7, "Which?", 1.1])
    book.active["A2"].number_format, book.active["C2"].number_format = "000", "0.00"
    book.save(tmp_path / "a.xlsx")

    assert read_suite(tmp_path / "a.xlsx").cases["007"].expected == "1.10"


BOMB = "a: &a [x,x,x,x,x,x,x,x,x]\n" + "".join(
    f"{b}: &{b} [{f'*{a},' * 9}]\n" for a, b in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,prompt\na,x\n\na,y\n", r"line 4: the id 'a' is already used at .*line 2"),
        ("a.csv", "id,prompt,keyword\na,x,\n", "unknown key 'keyword'. Did you mean 'keywords'"),
        ("a.csv", "id,prompt\na,Hello, world\n", "line 2: this row has more cells"),
        ("a.csv", 'id,prompt\na,"open\nb,x\n', "line 2: cannot read this row"),
        ("a.csv", "id,prompt\na,\n", "has no `prompt`"),
        ("a.csv", "name,question\na,b\n", "It has: name, question"),
        ("a.csv", "id,prompt\n", "has no cases"),
        ("a.csv", "id,prompt,pattern\na,x,(\n", "pattern: not a valid regular expression"),
        ("a.yaml", "- {id: a, prompt: x, schema: {type: text}}", "not a valid JSON Schema"),
        ("a.yaml", "- {id: a, prompt: x, schema: {$ref: 'http://127.0.0.1:9/s.json'}}", "never fetched"),
        ("a.yaml", "- {id: a, prompt: x, schema: {$ref: '#/required', required: [a]}}", "not a schema"),
        ("a.yaml", "- {id: a, prompt: x, schema: {$schema: 7}}", "address of a JSON Schema draft"),
        ("a.yaml", "- {id: a, prompt: x, schema: {total: number}}", "any JSON would pass"),
        ("a.yaml", "- {id: a, prompt: x, schema: {name: n, schema: {type: object}}}", "any JSON would pass"),
        ("a.yaml", "- {id: a, prompt: x, expected: null}", "could be the text or no value"),
        ("a.yaml", "- id: a\n  prompt: x\n  prompt: y", "line 3: the key 'prompt' is given twice"),
        ("a.yaml", "- id: a\n  prompt: Note: this", "line 2: not valid YAML"),
        ("a.yaml", "- id: a\n  prompt: !help me", "line 2: YAML takes '!help' for a tag"),
        ("a.yaml", "- {id: a, prompt: x, schema: {const: !!timestamp 2026-01-01}}", "'!!timestamp' for a tag"),
        ("a.yaml", "[" * 5000, "nested more than 100"),
        ("a.yaml", BOMB, "expands to more than"),
        ("a.json", "[" * 100_000, "nested more than 100"),
        ("a.jsonl", '{"id": "a", "prompt": "x"}\n{"id"', "line 2: not valid JSON"),
        ("a.xlsx", "id,prompt", "not an Excel workbook"),
        ("a.doc", "", "Cannot tell the format"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_suites_name_the_place_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_suite(write(tmp_path / name, content))


def test_a_formula_without_a_value_is_refused(tmp_path):
    with pytest.raises(InputError, match="cell C2"):
        read_suite(workbook(tmp_path / "a.xlsx", [["id", "prompt", "expected"], ["a", "x", "=1+1"]]))


@pytest.mark.parametrize(
    "text", ["def f():\n\treturn 1", "👩\u200d💻 ❤\ufe0f", "می\u200cخواهم", "क्\u200dष", "ภาษา\u200bไทย"]
)
def test_normalising_spares_indentation_emoji_and_joiners(text):
    assert normalise_input(f"\ufeff{text}  \r\n") == text


def test_case_defaults_yield_to_the_case(tmp_path):
    config = read_config(write(tmp_path / "monitor.yaml", "case_defaults: {expected: no, params: {seed: 1, top_k: 2}}"))
    suite = write(tmp_path / "a.yaml", "- {id: a, prompt: x}\n- {id: b, prompt: x, expected: 007, params: {seed: 2}}")
    a, b = read_suite(suite, config.case_defaults).cases.values()

    assert (a.expected, b.expected, b.params) == ("no", "007", {"seed": 2, "top_k": 2})


def test_an_unknown_setting_suggests_the_nearest(tmp_path):
    with pytest.raises(InputError, match=r"monitor.yaml, sampling: unknown key 'repeat'. Did you mean 'repeats'"):
        read_config(write(tmp_path / "monitor.yaml", "sampling: {repeat: 3}"))


@pytest.mark.parametrize(
    "text", ["thresholds: {latency_cv: false}", "gate: {error_rise: false}", "sampling: {repeats: true}"]
)
def test_yes_and_no_are_not_numbers(tmp_path, text):
    with pytest.raises(InputError, match="takes a number"):
        read_config(write(tmp_path / "monitor.yaml", text))


def test_the_smoke_subset_has_critical_cases_first(tmp_path):
    cases = [{"id": f"c{n}", "prompt": "x", "critical": n == 77} for n in range(100)]
    smoke = read_suite(write(tmp_path / "a.json", json.dumps(cases))).smoke_cases()

    assert (len(smoke), smoke[0].id) == (20, "c77")


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.text(st.characters(codec="utf-8"), min_size=1).filter(str.strip))
def test_any_prompt_survives_every_text_format(tmp_path_factory, prompt):
    folder, case = tmp_path_factory.mktemp("suite"), {"id": "a", "prompt": prompt}
    contents = {
        "csv": delimited([case, case.values()], ";"),
        "yaml": yaml.safe_dump([case], default_style='"'),
        "jsonl": json.dumps(case, ensure_ascii=False),
    }

    for extension, content in contents.items():
        assert read_suite(write(folder / f"a.{extension}", content)).cases["a"].prompt == normalise_input(prompt)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from(["csv", "yaml", "json", "jsonl"]),
    st.lists(st.sampled_from([*'{}[]",:;-&*!\n\r\t \x00a1', "id", "prompt", "id,prompt\n"])),
)
def test_any_file_gives_cases_or_a_message(tmp_path_factory, extension, parts):
    path = write(tmp_path_factory.mktemp("suite") / f"a.{extension}", "".join(parts))
    try:
        assert read_suite(path).cases
    except InputError as error:
        assert path.name in str(error)
