import pytest

from det_pipeline.monitoring.landing import landed_versions, watch_models
from det_pipeline.project import Project
from tests.fake_provider import FakeProvider, Reply
from tests.monitoring.history import make_project, notify, store_run


def with_versions(folder, *names, **others):
    return make_project(folder, baseline="prod", versions={name: {"model": name} for name in names} | others)


def test_the_versions_of_a_new_project_wait_for_the_night_and_later_ones_land(tmp_path):
    assert landed_versions(with_versions(tmp_path, "prod", "next")) == []
    project = with_versions(tmp_path, "prod", "next", "new", idle={"model": "m", "monitor": False})
    assert landed_versions(project) == ["new"]
    store_run(project, 100, version="new", hour=0)
    assert landed_versions(project) == []


def test_a_version_added_before_the_first_start_lands_if_there_is_a_baseline_to_compare_with(tmp_path):
    project = with_versions(tmp_path, "prod", "next")
    store_run(project, 99)
    assert landed_versions(project) == ["next"]


@pytest.mark.parametrize("sample", [False, True])
def test_a_watched_model_is_announced_once_and_sampled_only_on_request(tmp_path, webhook, sample):
    with FakeProvider(models=["m-1", "m-2"]) as provider:
        prod = {"model": "m-1", "base_url": provider.base_url, "system": "Be brief."}
        watch = [{"like": "prod", "pattern": "m-*", "sample": sample}]
        project = make_project(tmp_path, versions={"prod": prod}, watch=watch)
        assert watch_models(project) == notify(project) == landed_versions(project) == []

        provider.list_answer = lambda query: Reply(status=500)
        assert "could not be listed" in watch_models(project)[0]
        provider.list_answer = lambda query: None
        for models in (["m-1", "m-2", "m-3", "other"], ["m-1"], ["m-1", "m-2", "m-3"]):
            provider.models = models
            watch_models(project)
            notify(project)

    assert webhook.titles == ["m-3: new model"]
    project = Project.load(tmp_path)
    assert landed_versions(project) == (["m-3"] if sample else [])
    if sample:
        assert (project.version("m-3").system, project.version("m-3").monitor) == ("Be brief.", False)
