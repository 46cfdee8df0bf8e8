"""Every released data format opens whole."""

import json
import shutil

import pytest

from det_pipeline.store.folder import FORMAT_VERSION
from tests.commands import det, query, write_project
from tests.fake_provider import FakeProvider
from tests.store.format_sample import CASES, SAMPLES


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def folder(request, tmp_path):
    return shutil.copytree(SAMPLES / str(request.param), tmp_path / "project")


def stored_tables(folder):
    return json.loads((folder / "tables.json").read_text())


def test_every_row_is_still_there(folder):
    for name, rows in stored_tables(folder).items():
        columns = ", ".join(f'"{column}"' for column in rows[0])
        assert query(folder, f"select {columns} from {name} order by all") == rows, name


def test_the_records_alone_give_the_figures_the_verdict_and_a_report(folder):
    shutil.rmtree(folder / "data" / "derived")

    assert det(folder, "rescore").exit_code == 0
    assert {(row["run_id"], row["case_id"]): row["exact_match_rate"] for row in query(folder, "from case_metrics")} == {
        (row["run_id"], row["case_id"]): row["exact_match_rate"] for row in stored_tables(folder)["case_metrics"]
    }
    assert query(folder, "select verdict from version_diffs") == [{"verdict": "review"}]
    assert "Totals may vary" in det(folder, "gate", "new").stdout
    assert det(folder, "report").exit_code == 0


def test_the_journal_of_an_unfinished_run_keeps_its_calls(folder):
    with FakeProvider(lambda request: "{}") as server:
        versions = {"unfinished": {"model": "edited", "base_url": server.base_url}}
        det(write_project(folder, CASES, versions=versions, sampling={"repeats": 2, "interval_s": 0}), "run")

    assert len(query(folder, "from calls where served_model = 'unfinished'")) == 2


@pytest.mark.parametrize("command", [["sql", "from runs"], ["run"], ["rescore"], ["report"], ["gate", "new"]])
def test_a_newer_format_is_refused_untouched(folder, command):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    (folder / "data" / "format.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    before, result = files(), det(folder, *command)

    assert (result.exit_code, "Upgrade det-pipeline" in result.stderr, files()) == (2, True, before)
