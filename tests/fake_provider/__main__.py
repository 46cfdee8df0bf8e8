"""Serve sentence-like answers of 600 characters until killed. The first line printed is the base URL."""

import argparse
import asyncio
import gc
import random
from functools import lru_cache

from tests.fake_provider import FakeProvider, Reply

WORDS = (
    *("the", "order", "was", "shipped", "after", "payment", "cleared", "and", "a", "customer", "asked", "about"),
    *("refund", "policy", "for", "damaged", "items", "within", "thirty", "days", "our", "team", "will", "review"),
    *("each", "claim", "before", "sending", "new", "invoice", "with", "correct", "total", "address", "today"),
)
LENGTH = 600


@lru_cache(maxsize=4096)
def sentences(seed):
    chance, text = random.Random(seed), ""
    while len(text) < LENGTH:
        text += " ".join(chance.choices(WORDS, k=chance.randint(8, 16))).capitalize() + ". "
    return text[: LENGTH - 1] + "."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay-ms", type=float, default=0, help="time to the last byte")
    parser.add_argument("--chunks", type=int, default=1, help="pieces of a streamed answer")
    parser.add_argument("--vary", type=float, default=0.1, help="share of answers that fork from the usual one")
    parser.add_argument("--fail", type=float, default=0, help="share of requests that get a 429, 500, reset or stall")
    options = parser.parse_args()
    chance = random.Random(0)
    failures = (Reply(status=429), Reply(status=500), Reply(fault="reset"), Reply(fault="stall"))

    def answer(request):
        if chance.random() < options.fail:
            return chance.choice(failures)
        text = sentences(request.prompt)
        if chance.random() < options.vary:
            fork = text.index(" ", chance.randrange(LENGTH // 4, LENGTH * 3 // 4))
            text = text[:fork] + sentences(request.number)[fork:]
        return Reply(text, delay_s=options.delay_ms / 1000, chunks=options.chunks, output_tokens=LENGTH // 4)

    provider = FakeProvider(answer, models=["fake"], port=options.port, keep_requests=False)
    gc.freeze()
    asyncio.run(provider.serve(lambda: print(provider.base_url, flush=True)))


main()
