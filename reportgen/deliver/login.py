"""The login to the mail server: by password, or by XOAUTH2 with an access token."""

from __future__ import annotations

import smtplib
from base64 import b64encode
from typing import TYPE_CHECKING

from reportgen.config.settings import Smtp
from reportgen.deliver.secrets import Secrets

if TYPE_CHECKING:
    from reportgen.deliver.oauth import Tokens

_LONGEST_COMMAND = 512  # bytes. By RFC 4954 a longer response must wait to be asked for, as Microsoft's tokens do.


class Login:
    """Lasts a run, so that its connections share a token."""

    def __init__(self, settings: Smtp) -> None:
        self._settings = settings
        self._tokens: Tokens | None = None
        self.secrets = Secrets()
        self.key = "oauth" if settings.oauth else "token" if settings.token else "password"

    def perform(self, client: smtplib.SMTP) -> None:
        user, password = self._settings.user, self._settings.password
        if user and password:
            self.secrets.add(password, within=f"\0{user}\0{password}")  # as PLAIN sends it
            client.login(user, password)
        elif self.key != "password":
            self._by_token(client)

    def _by_token(self, client: smtplib.SMTP) -> None:
        if "XOAUTH2" not in client.esmtp_features.get("auth", "").upper().split():
            raise smtplib.SMTPNotSupportedError("it does not offer XOAUTH2, the login by token")
        token = self._token()
        response = f"user={self._settings.user}\x01auth=Bearer {token}\x01\x01"
        self.secrets.add(token, within=response)
        # A further challenge is a refusal, whose reason the server gives after an empty line.
        responses = iter([response])
        fits = len(b"AUTH XOAUTH2 " + b64encode(response.encode()) + b"\r\n") <= _LONGEST_COMMAND
        client.auth("XOAUTH2", lambda challenge=None: next(responses, ""), initial_response_ok=fits)

    def _token(self) -> str:
        settings = self._settings
        if settings.oauth and not self._tokens:
            from reportgen.deliver.oauth import Tokens

            self._tokens = Tokens(settings.oauth, settings.timeout, self.secrets)
        return self._tokens.current() if self._tokens else settings.token or ""
