"""A run's dealings with the mail server: each mail is paced, and tried again only on temporary errors."""

import math
import time
from collections.abc import Callable, Sequence
from email.message import EmailMessage

from reportgen.config.settings import Email
from reportgen.core.wording import number
from reportgen.deliver.connection import Connection, own_name
from reportgen.deliver.login import Login
from reportgen.deliver.message import mailbox
from reportgen.deliver.refusal import Refusal, Refused
from reportgen.deliver.signals import uninterrupted
from reportgen.deliver.waits import Pace, Patience

REST = 60  # seconds for which a server that is not there is left alone
_LONG_WAIT = 5  # seconds, from which the log tells of it and the connection is given back

Note = Callable[[str], None]  # takes a fact for the log
Accepted = Callable[[list[str]], None]  # takes the addresses that the server has just taken a mail for


class Server:
    def __init__(self, email: Email, note: Note) -> None:
        settings = self._settings = email.smtp
        self._sender, self._note = email.sender, note
        self._pace, self._patience = Pace(settings.per_minute), Patience(settings.max_wait)
        self._down_until, self._why_down = -math.inf, ""
        self._connection: Connection | None = None
        self.faltered = False  # a mail failed for a fault of the server's, and not of that mail or its addresses

    def send(self, message: EmailMessage, addresses: Sequence[str], accepted: Accepted) -> dict[str, str]:
        """Calls `accepted` as soon as the server takes the mail for someone; returns the reasons for the rest."""
        if time.monotonic() < self._down_until:  # hundreds of groups must not each wait for it
            return dict.fromkeys(addresses, self._why_down)
        failed: dict[str, Refusal] = {}
        waiting = list(addresses)
        self._patience.start_afresh()
        while True:
            refused, reached = self._try(message, waiting, accepted)
            if len(refused) < len(waiting):
                self._patience.start_afresh()
            failed |= {address: one for address, one in refused.items() if not (one.temporary or one.overflow)}
            held = {address: one for address, one in refused.items() if address not in failed}
            waiting = list(held)
            if any(one.overflow for one in held.values()):
                self.close()  # some servers count the recipients of a whole connection
            elif pause := self._patience.pause_after(held):
                self._wait(pause, held[waiting[0]].reason)
            else:
                break
        if not held:
            self._patience.all_is_well()
        if not reached or any(not one.of_address for one in held.values()):
            self.faltered = True
        if not reached:
            self._down_until = time.monotonic() + (REST if held else math.inf)
            self._why_down = next(iter(refused.values())).reason
        return {address: one.reason for address, one in (failed | held).items()}

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _try(self, message: EmailMessage, addresses: list[str], accepted: Accepted) -> tuple[dict[str, Refusal], bool]:
        """The refusals, and whether the server was reached at all."""
        settings = self._settings
        self._wait(self._pace.delay(time.monotonic()), f"email.smtp.per_minute is {settings.per_minute}.")
        if not self._connection:  # only now, since the machine's own name may take a while to look up
            self._connection = Connection(settings, Login(settings), own_name(settings, mailbox(self._sender).domain))
        try:
            self._connection.open()
        except Refused as error:
            return dict.fromkeys(addresses, error.refusal), False
        with uninterrupted():  # a mail that arrived but is not on record would be sent again
            refused = self._connection.hand_over(message, addresses)
            if taken := [address for address in addresses if address not in refused]:
                accepted(taken)
                self._pace.count(time.monotonic())
        return refused, True

    def _wait(self, seconds: float, why: str) -> None:
        if seconds >= _LONG_WAIT:
            self._note(f"Mail waits {number(seconds, 2)} s. {why}")
            self.close()
        time.sleep(seconds)
