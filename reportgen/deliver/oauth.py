"""Access tokens by OAuth 2.0's client credentials. Its libraries are slow to load, so import this only to use it."""

import re
from urllib.parse import urlsplit

import requests
from authlib.integrations.requests_client import OAuth2Session, OAuthError
from authlib.oauth2.rfc6749 import OAuth2Token

from reportgen.config.settings import OAuth
from reportgen.deliver.refusal import Refusal, Refused
from reportgen.deliver.secrets import Secrets


class Tokens:
    def __init__(self, settings: OAuth, timeout: float, secrets: Secrets) -> None:
        self._settings, self._timeout, self._secrets = settings, timeout, secrets
        self._where = f"The token server {urlsplit(settings.token_url).hostname}"
        self._session = OAuth2Session(
            settings.client_id, settings.client_secret, "client_secret_post", scope=settings.scope
        )
        self._session.trust_env = settings.token_url.startswith("https:")  # no proxy may see the secret in the clear
        self._session.hooks["response"].append(_refuse_if_not_answered)
        self._token: OAuth2Token | None = None
        secrets.add(settings.client_secret)

    def current(self) -> str:
        """The last token, until it is about to expire."""
        if not self._token or self._token.is_expired() is not False:  # None, if its life was not told
            self._token = self._fetch()
        return str(self._token["access_token"])

    def _fetch(self) -> OAuth2Token:
        url = self._settings.token_url
        no_token = Refusal(f"{self._where} gave no access token. Check email.smtp.oauth's token_url.")
        try:
            with self._session as session:
                token = session.fetch_token(url, grant_type="client_credentials", timeout=self._timeout)
            if re.fullmatch("[!-~]+", token["access_token"]):
                return token
            refusal = no_token
        except OAuthError as error:
            words = self._secrets.quoted(": ".join(map(str, filter(None, (error.error, error.description)))))
            refusal = Refusal(f'{self._where} refused the client: "{words}". Check email.smtp.oauth.')
        except requests.HTTPError as error:
            status = error.response.status_code
            busy = status == 429 or status >= 500
            reason = f"{self._where} answered with HTTP status {status}. Check email.smtp.oauth's token_url."
            refusal = Refusal(reason, busy, limit=f"HTTP {status}" if busy else "")
        except requests.exceptions.SSLError as error:
            advice = "For a private authority, set REQUESTS_CA_BUNDLE to its certificate."
            refusal = Refusal(f"{self._where} is not trusted: {self._secrets.quoted(str(error))}. {advice}")
        except (ValueError, TypeError, KeyError):  # its words are left out, as they may hold a token
            refusal = no_token
        except OSError as error:
            refusal = Refusal(f"{self._where} cannot be reached: {self._secrets.quoted(str(error))}.", temporary=True)
        raise Refused(refusal)


def _refuse_if_not_answered(response: requests.Response, **_: object) -> None:
    """RFC 6749 answers with 200, 400 or 401. To follow a redirect would hand the secret to another server."""
    if response.status_code not in (200, 400, 401):
        raise requests.HTTPError(response=response)
