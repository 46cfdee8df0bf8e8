"""The models that an endpoint offers."""

from typing import Any

import httpx

from det_pipeline.config.versions import Version
from det_pipeline.errors import InputError, PipelineError
from det_pipeline.escaping import one_line
from det_pipeline.providers.keys import Redactor, request_headers
from det_pipeline.providers.protocols import protocol_of
from det_pipeline.providers.reading import MALFORMED
from det_pipeline.providers.transport import proxy_for, tls_context

TIMEOUT_S = 15
MAX_PAGES = 200


def list_models(version: Version) -> list[str]:
    """Every model's name, sorted. A failed or partial listing raises, so that it is never taken for a removal."""
    if version.provider == "python":
        raise InputError("A `python` version has no models to list. Watch an HTTP provider instead.")
    url = protocol_of(version).models_url(version)
    transport = httpx.HTTPTransport(verify=tls_context(url), proxy=proxy_for(url))
    with httpx.Client(transport=transport, headers=request_headers(version), timeout=TIMEOUT_S) as client:
        try:
            return _all_pages(client, httpx.URL(url), version.provider)
        except httpx.HTTPStatusError as error:
            reason = f"HTTP {error.response.status_code}: {error.response.text[:2000]}"
        except (httpx.HTTPError, *MALFORMED) as error:
            reason = f"{type(error).__name__}: {error}"
    reason = one_line(Redactor.of(version).message(reason), 300)
    raise PipelineError(f"The models at {url} could not be listed ({reason}). Check `base_url` and the key.")


def _all_pages(client: httpx.Client, url: httpx.URL, provider: str) -> list[str]:
    names: list[str] = []
    cursor: dict[str, str] = {}
    has_restarted = False
    for _ in range(MAX_PAGES):
        response = client.get(url.copy_merge_params(cursor))
        if response.status_code == 400 and cursor and not has_restarted:
            # The list changed under the cursor.
            names, cursor, has_restarted = [], {}, True
            continue
        page, cursor = _read_page(response.raise_for_status().json(), provider)
        names += page
        if not cursor:
            return sorted(set(names))
    raise ValueError(f"the list does not end after {MAX_PAGES} pages")


def _read_page(page: dict[str, Any], provider: str) -> tuple[list[str], dict[str, str]]:
    if provider == "gemini":
        names = [model["name"].removeprefix("models/") for model in page["models"]]
        return names, {"pageToken": page["nextPageToken"]} if page.get("nextPageToken") else {}
    names = [str(model["id"]) for model in page["data"]]
    after = "after_id" if provider == "anthropic" else "after"
    return names, {after: page.get("last_id") or names[-1]} if page.get("has_more") else {}
