import json
import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from det_pipeline.report.readings import headline
from det_pipeline.report.text_diff import diff_segments, fork_point
from tests.browser import chromium
from tests.commands import det, write_jsonl, write_project

HOSTILE = '[bold]**a**\x1b[31m\u202e</script><img src="http://127.0.0.1:9/x" onerror="window.ran=1">=1+1'
SHOWN = HOSTILE.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")


def history():
    for day in (1, 2, 4):
        for model in ("old", "new" + HOSTILE):
            for repeat in range(6):
                outputs = {
                    "steady": "The same every time.",
                    "invoice": json.dumps({"total": 7200.5 if repeat == 0 else 1200.5}),
                    HOSTILE: HOSTILE + "!" * (repeat % 3),
                    "code": "print(1)" if model == "old" else "```python\nprint(1)\n```",
                }
                for case_id, output in outputs.items():
                    yield {
                        **{"case_id": case_id, "model": model, "output": output, "prompt": f"Ask {case_id}"},
                        **{"category": "money" if case_id == "invoice" else HOSTILE, "latency_ms": 100 + 7 * repeat},
                        **{"timestamp": f"2024-05-0{day}T01:00:00", "fingerprint": f"fp{day // 4}"},
                    }


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = write_project(tmp_path_factory.mktemp("report"), baseline="old")
    return folder, det(folder, "import", write_jsonl(folder / "calls.jsonl", history()), "--split-days")


def test_the_terminal_shows_hostile_text_as_text(imported):
    printed = imported[1].stdout

    assert "[bold]**a**\\x1b[31m" in printed
    assert not {"\x1b", "\u202e"} & set(printed)


def test_the_report_works_offline_in_a_browser(imported):
    folder = imported[0]
    assert det(folder, "report", "--output", "out/report.html").exit_code == 0
    with chromium() as browser:
        page, problems, requests = browser.new_page(), [], []
        page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "out" / "report.html").as_uri())
        cases = page.locator("#cases")

        def listed():
            return cases.locator(".case > summary b").all_inner_texts()

        assert page.locator(".verdict .badge").text_content() == "block"
        assert listed() == [SHOWN, "invoice", "code", "steady"]
        cases.get_by_label("Show").select_option("varies")
        assert listed() == [SHOWN, "invoice"]
        cases.get_by_label("Category").select_option("money")
        assert listed() == ["invoice"]
        cases.locator(".case > summary").click()
        assert (cases.locator("del").inner_text(), cases.locator("pre:not(.fork) ins").inner_text()) == (
            "1200.5",
            "7200.5",
        )
        assert "$.total" in cases.locator(".detail table").inner_text()
        cases.get_by_label("Version").select_option(label="old")
        cases.get_by_label("Search").fill("EVERY TIME")
        assert listed() == ["steady"]
        assert "```python" in page.locator("#changes .sides ins").first.inner_text()

        page.locator("#trends").get_by_label("Version").select_option(label="old")
        page.locator(".trend:visible [data-chart] svg").last.wait_for()
        assert "fingerprint changed" in page.locator(".trend:visible .legend").inner_text()
        assert page.locator("#latency svg").count() == 2
        page.set_viewport_size({"width": 360, "height": 700})
        page.wait_for_function("() => document.documentElement.scrollWidth <= 360")
        assert (page.locator("img").count(), page.evaluate("window.ran")) == (0, None)
    assert (problems, requests) == ([], [(folder / "out" / "report.html").as_uri()])


def test_a_large_report_is_under_10_mb_and_says_what_it_left_out(tmp_path):
    chance = random.Random(0)
    calls = (
        {"case_id": case, "model": model, "output": "".join(chance.choices("<>&'甲乙丙 ", k=400)), "prompt": "p" * 500}
        for model in ("old", "new")
        for case in range(1000)
        for _ in range(10)
    )
    det(write_project(tmp_path, baseline="old"), "import", write_jsonl(tmp_path / "calls.jsonl", calls))
    det(tmp_path, "report")
    report = tmp_path / "data" / "report.html"

    assert report.stat().st_size < 10_000_000
    assert "old: the texts of the" in report.read_text()


def test_diffs_are_by_word_and_for_chinese_by_character():
    assert diff_segments("Pay 1200.50 now", "Pay 7200.50 now") == [
        ("=", "Pay "),
        ("-", "1200.50"),
        ("+", "7200.50"),
        ("=", " now"),
    ]
    assert diff_segments("贷款已批准。", "贷款已拒绝。") == [("=", "贷款已"), ("-", "批准"), ("+", "拒绝"), ("=", "。")]


@settings(derandomize=True)
@given(st.text("ab 中\n.1", max_size=40), st.text("ab 中\n.1", max_size=40))
def test_both_texts_can_be_read_back_from_a_diff(old, new):
    segments = diff_segments(old, new)

    assert ["".join(text for kind, text in segments if kind != hidden) for hidden in "+-"] == [old, new]


def test_the_fork_is_at_the_first_word_that_differs():
    fork = fork_point(Counter({"It is green": 1, "It is great": 2, "It is great, truly": 2}))

    assert fork == {"at": 6, "before": "It is ", "branches": [(4, "great"), (1, "green")]}


def test_one_varying_case_in_a_thousand_is_not_rounded_to_none():
    version = {"model_version": "m", "is_valid": True, "exact_match_rate": 0.9999, "identical_case_rate": 0.999}

    assert headline([version], []) == "m varies: 0.1% of its cases gave more than one output."
