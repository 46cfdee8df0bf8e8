"""The alert channels: Apprise URLs from the environment. A URL holds a secret, so none is stored or shown."""

import os
from dataclasses import dataclass, field

from det_pipeline.hashing import content_hash
from det_pipeline.monitoring.messages import Message
from det_pipeline.project import Project

SEND_TIMEOUT_S = 15


@dataclass(frozen=True)
class Channel:
    name: str
    url: str = field(repr=False)

    @property
    def key(self) -> str:
        return content_hash(self.url)

    def send(self, message: Message) -> str | None:
        """Returns what went wrong, if anything did."""
        import apprise

        # Under cron the next chance is a day away, so a brief outage is worth a second try now.
        sender = apprise.Apprise(asset=apprise.AppriseAsset(default_service_retry=1))
        if not sender.add(self.url):
            return (
                f"Apprise does not understand {self.name}. "
                "A plain webhook is written json://HOST/PATH, or jsons://HOST/PATH for HTTPS."
            )
        result = sender.notify(
            message.body, message.title, message.tone, apprise.NotifyFormat.TEXT, timeout=SEND_TIMEOUT_S
        )
        return None if result else f"The service at {self.name} did not take the message."


def read_channels(project: Project) -> list[Channel]:
    variable = project.config.alerts.urls_env
    if not (text := os.environ.get(variable, "").strip()):
        return []
    from apprise.utils.parse import parse_urls

    urls = dict.fromkeys(parse_urls(text))
    return [Channel(f"URL {number} of ${variable}", url) for number, url in enumerate(urls, 1)]


def broadcast(project: Project, message: Message) -> list[str]:
    """Send to every channel now, keeping no record. Returns warnings."""
    return [problem for channel in read_channels(project) if (problem := channel.send(message))]
