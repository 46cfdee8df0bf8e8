import yaml

from tests.commands import det
from tests.monitoring.history import incidents, make_project, notify, outputs, store_run


def test_pasted_thresholds_end_the_breach_and_still_catch_a_worse_night(project):
    store_run(project, 0, outputs(9), definition_hash="before an edit")
    for number in range(1, 8):
        store_run(project, number, outputs(2) | outputs(2 + number % 2, cases=1), definition_hash="now")
    notify(project)
    proposed = yaml.safe_load(det(project.root, "thresholds", "prod").stdout)
    assert proposed == {"thresholds": {"versions": {"prod": {"exact_match_rate": 0.75}}}}

    project = make_project(project.root, **proposed)
    store_run(project, 8, outputs(2))
    store_run(project, 9, outputs(3))
    notify(project)
    assert incidents(project, "threshold") == [(0, 8), (9, None)]


def test_nothing_is_proposed_without_need_or_history(project):
    store_run(project, 0)
    store_run(project, 0, {"c0": [None] * 10}, version="down")
    assert yaml.safe_load(det(project.root, "thresholds", "prod").stdout) is None
    assert det(project.root, "thresholds", "down").exit_code == 4
    assert det(project.root, "thresholds", "prdo").exit_code == 2
