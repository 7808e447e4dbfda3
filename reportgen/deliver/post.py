"""Sends each mail to those who are due it and do not have it yet."""

from collections.abc import Callable, Mapping
from contextlib import closing
from email.message import EmailMessage
from pathlib import Path

from reportgen.config.settings import Email
from reportgen.core.errors import DeliveryError
from reportgen.core.wording import listed, number
from reportgen.deliver.files import write_files
from reportgen.deliver.ledger import Ledger
from reportgen.deliver.message import Message, Recipients, compose
from reportgen.deliver.smtp import Note, Server
from reportgen.results.checks import SEVERITY
from reportgen.results.digest import Digest


class Post:
    def __init__(self, email: Email, ledger: Ledger, note: Note, on_sent: Callable[[], None], *, resend: bool) -> None:
        self.email, self._ledger, self._note, self._resend = email, ledger, note, resend
        self._server = Server(email, note)
        self._on_sent = on_sent
        self.reached: set[str | None] = set()  # the mails that someone has, from this run or an earlier one
        if not email.preview:
            ledger.begun()

    def settle(self) -> None:
        """The run came to its end. Unless the server let it down, one mail's failure holds back no other."""
        if not self._server.faltered:
            self._ledger.finished()

    def close(self) -> None:
        self._server.close()
        self._ledger.close()

    def send(
        self, title: str, digest: Digest, recipients: Recipients, content: Callable[[], Message], folder: Path
    ) -> None:
        """Raises DeliveryError for those whom it did not reach, after serving all the others.

        `content` is asked for only if someone is due the mail. A preview of it goes into `folder`.
        """
        addresses = self._wanted(title, digest, recipients.addresses)
        mail, ledger = digest.group, self._ledger
        # With `changed`, a new day is no reason for the same findings again.
        lately = ledger.resuming or self.email.when == "changed"
        due = self._lacking(digest, addresses, lately=lately or ledger.is_open(mail))
        held = [address for address in addresses if address not in due]
        if held:
            ledger.served(mail, held)
            self.reached.add(mail)
        refused: dict[str, str] = {}
        if self.email.preview and not due:
            (folder / "preview.eml").unlink(missing_ok=True)  # an earlier run's would pass for today's
        if due:
            message = self._compose(content(), recipients)
            if self.email.preview:
                write_files(folder, {"preview.eml": message.as_bytes()})
                self._note(f"Wrote {folder / 'preview.eml'}, which would go to {listed(due)}")
                return
            refused = self._hand_over(message, title, digest, due, first=True)
            # This mail still fails, so the run is no rerun of the last, and those who got it on an earlier day are
            # due today's. Otherwise one address that always fails would silence all the others.
            still_failing = refused and not (lately or self._server.faltered)
            if still_failing and (rest := self._lacking(digest, held, lately=False)):
                refused |= self._hand_over(message, title, digest, rest, first=len(refused) == len(due))
                held = [address for address in held if address not in rest]
        if held:
            self._note(f"Already mailed {title} to {listed(held)}; --resend sends it again")
        if addresses:
            ledger.set_open(mail, bool(refused))
        _raise_for(refused)

    def _compose(self, content: Message, recipients: Recipients) -> EmailMessage:
        message = compose(content, self.email.sender, recipients)
        if (megabytes := len(message.as_bytes()) / 1e6) > self.email.max_mb:
            raise DeliveryError(
                f"Not mailed: its size is {number(megabytes)} MB, over the limit of {number(self.email.max_mb)} MB. "
                "Raise email.max_mb, or put fewer models in the report."
            )
        return message

    def _hand_over(
        self, message: EmailMessage, title: str, digest: Digest, addresses: list[str], *, first: bool
    ) -> dict[str, str]:
        """The reason for each address that it did not reach. A mail counts as sent once, in however many goes."""

        def accepted(taken: list[str]) -> None:
            nonlocal first
            if first:
                self._on_sent()
            first = False
            self.reached.add(digest.group)
            self._note(f"Mailed {title} to {listed(taken)}")
            self._ledger.delivered(digest.group, taken, digest.fingerprint)

        return self._server.send(message, addresses, accepted)

    def _wanted(self, title: str, digest: Digest, addresses: list[str]) -> list[str]:
        """Those of the addresses that `when` leaves."""
        when, ledger, wanted = self.email.when, self._ledger, addresses
        if when == "changed" and digest.changed and not self.email.preview:
            # The history shows a change only once, so it is owed to each recipient until they have it.
            ledger.owe(digest.group, addresses)
        if when == "changed" and not (digest.changed or self._resend):
            wanted = [address for address in addresses if ledger.is_owed(digest.group, address)]
        if when in ("warn", "fail") and SEVERITY[digest.verdict] < SEVERITY[when]:
            wanted = []
        if addresses and not wanted:
            self._note(f"Not mailed, as email.when is {when}: {title}")
        return wanted

    def _lacking(self, digest: Digest, addresses: list[str], *, lately: bool) -> list[str]:
        if self._resend or self.email.preview:
            return addresses
        return [one for one in addresses if not self._ledger.has(digest.group, one, digest.fingerprint, lately=lately)]


def send_notice(email: Email, content: Message, note: Note) -> None:
    """To `on_failure`, whatever the delivery log says."""
    recipients = Recipients(email.on_failure)
    message = compose(content, email.sender, recipients)
    with closing(Server(email, note)) as server:
        refused = server.send(message, recipients.addresses, lambda taken: note(f"Mailed a notice to {listed(taken)}"))
    _raise_for(refused)


def _raise_for(refused: Mapping[str, str]) -> None:
    by_reason: dict[str, list[str]] = {}
    for address, reason in refused.items():
        by_reason.setdefault(reason, []).append(address)
    if by_reason:
        raise DeliveryError("\n".join(f"Not mailed to {', '.join(them)}. {why}" for why, them in by_reason.items()))
