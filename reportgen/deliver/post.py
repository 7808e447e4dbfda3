"""Who gets which mail in a run, and what is said when they do not."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from email.message import EmailMessage

from reportgen.config.settings import Email, Style
from reportgen.core.errors import DeliveryError
from reportgen.core.wording import count, listed, number
from reportgen.deliver.files import write_files
from reportgen.deliver.ledger import Ledger
from reportgen.deliver.message import Letter, Section, compose, mailbox, report_letter
from reportgen.deliver.smtp import Server
from reportgen.report.document import Passage
from reportgen.results.checks import SEVERITY
from reportgen.runner.index import Overview
from reportgen.runner.outcome import Digest, Outcome, Progress
from reportgen.runner.report_job import ReportOutput
from reportgen.runner.session import Plan

_FAILURES_IN_NOTICE = 50


class Post:
    """Each sending method raises DeliveryError for those whom it did not reach, after serving all the others."""

    def __init__(self, plan: Plan, email: Email, outcome: Outcome, progress: Progress) -> None:
        self._plan, self._email, self._outcome, self._progress = plan, email, outcome, progress
        self._ledger = Ledger(plan)
        self._server = Server(email.smtp)
        self.reached: set[str | None] = set()  # the mails that someone has, from this run or an earlier one
        if not email.preview:
            self._ledger.begun()

    def send_report(self, digest: Digest, made: ReportOutput, heading: str | None) -> None:
        email, config = self._email, self._plan.config
        to = email.to
        if isinstance(to, Mapping):
            if digest.group is None or digest.group not in to:
                raise DeliveryError("Not mailed: email.to has no recipient for this group. Add one, or [] for no mail.")
            if not (to := to[digest.group]):
                return
        title = f"{config.title} ({heading})" if heading else config.title
        contents = [studied.content for studied in made.models.values() if studied.content]
        letter = report_letter(title, digest.standing, self._plan.created, contents, made.files)
        if all(model.verdict == "error" for model in digest.models):
            self._progress.note(f"Not mailed, as no model could be fitted: {title}")
        else:
            self._send(letter, digest, to, email.cc, email.bcc)

    def send_overview(self, overview: Overview) -> None:
        title, sections = f"{self._plan.config.title} (overview)", [Section("Worst first", overview.findings)]
        letter = Letter(title, overview.tally, self._plan.created, sections, overview.files)
        self._send(letter, overview.digest, self._email.overview_to)

    def settle(self) -> None:
        """The run came to its end. Unless the server let it down, one mail's failure holds back no other."""
        if not self._server.faltered:
            self._ledger.finished()

    def close(self) -> None:
        self._server.close()
        self._ledger.close()

    def _send(
        self, letter: Letter, digest: Digest, to: Sequence[str], cc: Sequence[str] = (), bcc: Sequence[str] = ()
    ) -> None:
        addresses = self._wanted(letter.title, digest, _addresses([*to, *cc, *bcc]))
        mail, ledger = digest.group, self._ledger
        # With `changed`, a new day is no reason for the same findings again.
        lately = ledger.resuming or self._email.when == "changed"
        due = self._lacking(digest, addresses, lately=lately or ledger.is_open(mail))
        held = [address for address in addresses if address not in due]
        if held:
            ledger.served(mail, held)
            self.reached.add(mail)
        refused: dict[str, str] = {}
        if due:
            message = self._compose(letter, to, cc)
            if self._email.preview:
                folder = self._plan.folder / digest.dir
                write_files(folder, {"preview.eml": message.as_bytes()})
                self._progress.note(f"Wrote {folder / 'preview.eml'}, which would go to {listed(due)}")
                return
            refused = self._hand_over(message, letter.title, digest, due, first=True)
            # A run that mends nothing is no rerun, and an address that always fails must not silence the others.
            if (
                refused
                and not (lately or self._server.faltered)
                and (rest := self._lacking(digest, held, lately=False))
            ):
                refused |= self._hand_over(message, letter.title, digest, rest, first=len(refused) == len(due))
                held = [address for address in held if address not in rest]
        if held:
            self._progress.note(f"Already mailed {letter.title} to {listed(held)}; --resend sends it again")
        if addresses:
            ledger.set_open(mail, bool(refused))
        _raise_for(refused)

    def _compose(self, letter: Letter, to: Sequence[str], cc: Sequence[str]) -> EmailMessage:
        if "pdf" in self._plan.config.output.formats and not any(name.endswith(".pdf") for name in letter.files):
            raise DeliveryError("Not mailed, as its PDF was not made.")
        message = compose(letter, self._plan.config.style, self._email.sender, to, cc)
        if (megabytes := len(message.as_bytes()) / 1e6) > self._email.max_mb:
            raise DeliveryError(
                f"Not mailed: its size is {number(megabytes)} MB, over the limit of {number(self._email.max_mb)} MB. "
                "Raise email.max_mb, or put fewer models in the report."
            )
        return message

    def _hand_over(
        self, message: EmailMessage, title: str, digest: Digest, addresses: list[str], *, first: bool
    ) -> dict[str, str]:
        """The reason for each address that it did not reach. A mail counts as sent once, in however many goes."""

        def accepted(taken: list[str]) -> None:
            nonlocal first
            self._outcome.sent += first
            first = False
            self.reached.add(digest.group)
            self._progress.note(f"Mailed {title} to {listed(taken)}")
            self._ledger.delivered(digest.group, taken, digest.fingerprint)

        return self._server.send(message, addresses, accepted)

    def _wanted(self, title: str, digest: Digest, addresses: list[str]) -> list[str]:
        """Those of the addresses that `when` leaves."""
        when, ledger, wanted = self._email.when, self._ledger, addresses
        if when == "changed" and digest.changed and not self._email.preview:
            # The history shows a change only once, so it is owed to each recipient until they have it.
            ledger.owe(digest.group, addresses)
        if when == "changed" and not (digest.changed or self._plan.resend):
            wanted = [address for address in addresses if ledger.is_owed(digest.group, address)]
        if when in ("warn", "fail") and SEVERITY[digest.verdict] < SEVERITY[when]:
            wanted = []
        if addresses and not wanted:
            self._progress.note(f"Not mailed, as email.when is {when}: {title}")
        return wanted

    def _lacking(self, digest: Digest, addresses: list[str], *, lately: bool) -> list[str]:
        if self._plan.resend or self._email.preview:
            return addresses
        return [one for one in addresses if not self._ledger.has(digest.group, one, digest.fingerprint, lately=lately)]


def send_notice(plan: Plan, email: Email, failures: Sequence[str], progress: Progress) -> None:
    """Tell the owner that the run failed."""
    addresses = _addresses(email.on_failure)
    if email.preview:
        progress.note(f"A notice of the failure would go to {listed(addresses)}")
        return
    findings = [Passage("", failure) for failure in failures[:_FAILURES_IN_NOTICE]]
    if more := len(failures[_FAILURES_IN_NOTICE:]):
        findings.append(Passage("", f"The run's log has {more:,} more."))
    section = Section(f"{count(len(failures), 'failure')} in {plan.path or plan.config.title}", findings)
    letter = Letter(plan.config.title, "The run failed", plan.created, [section], {})
    message = compose(letter, Style(), email.sender, email.on_failure)  # the config's own style may be what failed
    with closing(Server(email.smtp)) as server:
        _raise_for(server.send(message, addresses, lambda taken: progress.note(f"Mailed a notice to {listed(taken)}")))


def _addresses(mailboxes: Sequence[str]) -> list[str]:
    return list({address.lower(): address for address in (mailbox(text).addr_spec for text in mailboxes)}.values())


def _raise_for(refused: Mapping[str, str]) -> None:
    by_reason: dict[str, list[str]] = {}
    for address, reason in refused.items():
        by_reason.setdefault(reason, []).append(address)
    if by_reason:
        raise DeliveryError("\n".join(f"Not mailed to {', '.join(them)}. {why}" for why, them in by_reason.items()))
