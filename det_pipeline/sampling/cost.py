"""What a call costs."""

from det_pipeline.config.versions import Version


def price(
    version: Version, input_tokens: float | None, output_tokens: float | None, cached_tokens: float | None = None
) -> float | None:
    """None without prices or counts. `input_tokens` includes the cached ones."""
    prices = version.prices
    if prices is None or input_tokens is None or output_tokens is None:
        return None
    cached = min(cached_tokens or 0, input_tokens)
    cached_price = prices.input if prices.cached_input is None else prices.cached_input
    return ((input_tokens - cached) * prices.input + cached * cached_price + output_tokens * prices.output) / 1e6
