"""Posts events to a webhook, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import time
from contextlib import suppress
from urllib.parse import unquote

import urllib3

from watchlist.daemon.payloads import Payload
from watchlist.daemon.receivers import TIMEOUT_S
from watchlist.errors import ConfigError, DeliveryError
from watchlist.settings.daemon import Webhook

# These reject the event itself, or its signature. Others, such as a 404 or a redirect, also come
# from a proxy while the receiver behind it is being replaced.
_REFUSALS = (400, 401, 410, 413, 415, 422)
_STANDARD_PREFIX = "whsec_"


class WebhookReceiver:
    """Follows no redirect, so an event goes nowhere but to the configured address."""

    def __init__(self, settings: Webhook) -> None:
        try:
            url = urllib3.util.parse_url(settings.url)
        except ValueError:
            raise ConfigError(f"the URL of webhook {settings.name} is not valid") from None
        self._url, self._keys = settings.url, _signing_keys(settings.secret.reveal())
        headers = urllib3.make_headers(basic_auth=url.auth and unquote(url.auth))
        self._headers = headers | {"content-type": "application/json"}
        self._pool = urllib3.PoolManager(retries=False, timeout=urllib3.Timeout(TIMEOUT_S))

    def send(self, payload: Payload) -> None:
        """Post one event."""
        body, now = json.dumps(payload), str(int(time.time()))
        signed = f"{payload['event_id']}.{now}.{body}".encode()
        digests = (base64.b64encode(hmac.digest(key, signed, "sha256")) for key in self._keys)
        headers = self._headers | {
            "webhook-id": payload["event_id"],
            "webhook-timestamp": now,
            "webhook-signature": " ".join(f"v1,{digest.decode()}" for digest in digests),
        }
        try:
            response = self._pool.request(
                "POST", self._url, body=body, headers=headers, preload_content=False
            )
        except urllib3.exceptions.HTTPError as error:
            # The error's own text may quote the URL, which often holds a token.
            raise DeliveryError(str(error.__cause__ or type(error).__name__)) from None
        response.close()
        if not 200 <= response.status < 300:
            raise DeliveryError(f"HTTP {response.status}", response.status in _REFUSALS)


def _signing_keys(secret: str) -> list[bytes]:
    """The key that a standard secret encodes, if it is one, and always the secret's own text."""
    keys = [secret.encode()]
    if secret.startswith(_STANDARD_PREFIX):
        encoded = secret.removeprefix(_STANDARD_PREFIX).strip().rstrip("=")
        with suppress(ValueError):
            keys.insert(0, base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True))
    return keys
