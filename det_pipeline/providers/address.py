"""Where a version's requests go."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from det_pipeline.config.versions import Version
from det_pipeline.errors import InputError
from det_pipeline.providers.vendors import VENDORS


def base_url(version: Version) -> str:
    if found := version.base_url or VENDORS[version.provider].base_url:
        return found
    raise InputError(f"the provider '{version.provider}' has no address of its own. Add `base_url`.")


def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.hostname}:{parts.port or (443 if parts.scheme == 'https' else 80)}"


def url_of(version: Version, path: str, api_root: str = "", query: dict[str, str] | None = None) -> str:
    """`path` under the base URL. `api_root` goes between them unless the base ends in a version, as /v1 does."""
    parts = urlsplit(base_url(version))
    root = parts.path.rstrip("/").removesuffix(path)
    if not re.search(r"/v\d\w*$", root):
        root += api_root
    return parts._replace(path=root + path, query=urlencode(dict(parse_qsl(parts.query)) | (query or {}))).geturl()
