"""Accounts tried on one problem, each refitted and scored once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from reportgen.faults.bad_rows import price_of_rows
from reportgen.faults.kinds import Account
from reportgen.faults.problem import Problem
from reportgen.faults.refit import Refit, refit
from reportgen.faults.score import score

Value = TypeVar("Value")


class Trials:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._known: dict[Hashable, Any] = {}

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self._known:
            self._known[key] = compute()
        value: Value = self._known[key]
        return value

    def forget(self) -> None:
        """Frees the refits. Any that is asked for again is made again."""
        self._known.clear()
        self.problem.forget()

    def refit(self, account: Account) -> Refit:
        return self.once(("refit", account), lambda: refit(self.problem, account))

    def score(self, account: Account) -> float:
        return self.once(("score", account), lambda: score(self.refit(account))) + self.rows_price(account)

    def rows_price(self, account: Account) -> float:
        return self.once(("rows", account), lambda: price_of_rows(self.refit(account)))
