"""Connections to one endpoint, with the environment's proxy and certificate authorities."""

import os
import ssl
import time
from contextvars import ContextVar
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from det_pipeline.errors import InputError
from det_pipeline.providers.reply import Attempt

# The attempt whose clock starts when its request goes on the wire, after DNS, TCP, TLS and any proxy's handshake.
timed_attempt: ContextVar[Attempt] = ContextVar("timed_attempt")


def tls_context(url: str) -> ssl.SSLContext:
    if not url.startswith("https:"):
        # Loading the authorities takes tens of milliseconds. This context trusts nobody.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    variable = next(filter(os.environ.get, ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")), None)
    try:
        return ssl.create_default_context(cafile=os.environ[variable]) if variable else httpx.create_ssl_context()
    except OSError as error:
        raise InputError(f"{variable} names no readable file of certificates: {error}. Mend or unset it.") from None


def proxy_for(url: str) -> httpx.Proxy | None:
    parts, proxies = urlsplit(url), getproxies()
    address = proxies.get(parts.scheme) or proxies.get("all")
    if not address or proxy_bypass(parts.netloc) or proxy_bypass(str(parts.hostname)):
        return None
    address = address if "://" in address else f"http://{address}"
    if not address.startswith(("http://", "https://")):
        raise InputError(f"The proxy for {parts.hostname} is not an HTTP proxy. Set one, or add the host to NO_PROXY.")
    return httpx.Proxy(address)


async def _start_clock(*_: Any) -> None:
    attempt = timed_attempt.get()
    if attempt.sent_at is None:
        attempt.sent_at = time.perf_counter()


def timed_transport(url: str) -> httpx.AsyncBaseTransport:
    """It follows no redirect and keeps no cookie. httpx's own pool adds hundreds of milliseconds at 64 in flight."""
    tls = tls_context(url)

    def session() -> aiohttp.ClientSession:
        trace = aiohttp.TraceConfig()
        trace.on_request_chunk_sent.append(_start_clock)
        connector = aiohttp.TCPConnector(limit=0, ssl=tls)
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar(), trace_configs=[trace])

    return AiohttpTransport(verify=tls, proxy=proxy_for(url), client=session)
