"""Text to a tree, with R's precedence. Formulas, filters and weights share this grammar; none is run as Python."""

import math
from dataclasses import replace
from functools import lru_cache

from reportgen.core.errors import ConfigError, did_you_mean
from reportgen.formula.limits import MAX_DEGREE, MAX_DEPTH, MAX_SEASON, MAX_SPLINE_DF
from reportgen.formula.syntax import NAME_HINT, TRUTH, Token, is_long_code, refusal, tokenize
from reportgen.formula.tree import BASES, CALENDAR, LOGS, Node, NodeKind

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_NOT, _COMPARE, _SIGN, _POWER = 4, 5, 9, 10
_PRECEDENCE = {"~": 1, "or": 2, "and": 3, "+": 6, "-": 6, "*": 7, "/": 7, ":": 8, "^": _POWER}
_PRECEDENCE |= dict.fromkeys((*COMPARISONS, "in", "not"), _COMPARE)
_FACTOR = ("C", "factor", "as.factor")
_FUNCTIONS = (
    "I",
    *_FACTOR,
    *LOGS,
    "log1p",
    "sqrt",
    "exp",
    "abs",
    "center",
    "scale",
    "is.na",
    *BASES,
    *CALENDAR,
    "offset",
)
_OPTIONS = {"poly": ("degree",), "bs": ("df", "degree"), "season": ("n",)}
_USAGE = {
    "C": "C(x), and give its `reference` level under `columns`",
    "log": "log(x), the natural logarithm, or use log2 or log10",
    "season": f"season(t, 12), with the steps in one cycle, from 2 to {MAX_SEASON}",
    "poly": f"poly(x, 2), with a degree from 1 to {MAX_DEGREE}",
    "bs": f"bs(x, df=5) or bs(x, df=5, degree=2), with a degree from 1 to {MAX_DEGREE} (3 if not given) "
    f"and df from the degree to {MAX_SPLINE_DF}",
}
_HINTS = {
    "=": 'To compare, write "==".',
    ",": 'Join terms with "+" and conditions with "and", and write 1000 for 1,000.',
    "is": "Test for a missing cell with is.na(x) or not is.na(x).",
    "between": "Write a range as 1 <= x <= 9.",
}


def parse(source: str) -> Node:
    parser = _Parser(source)
    node = parser.expression()
    parser.expect("end")
    return node


@lru_cache(maxsize=256)
def parse_expression(source: str) -> Node:
    """A filter or a weight."""
    node = parse(source)
    check_value(node, source)
    return node


def check_value(node: Node, source: str) -> None:
    """Refuse the notation that builds a model's terms, where one value for each row is needed."""
    for part in node.walk():
        if part.kind == "dot" or part.operator in ("~", ":", "offset", *BASES):
            raise refusal(source, f'"{part.plain}" can stand only among a formula\'s terms, not in a calculation.')


class _Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = tokenize(source)
        self.position = 0
        self.depth = 0

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def refuse(self, cause: str) -> ConfigError:
        return refusal(self.source, cause, self.next.start)

    def accept(self, kind: str) -> bool:
        found = self.next.kind == kind
        self.position += found
        return found

    def expect(self, kind: str) -> None:
        if not self.accept(kind):
            raise self.unexpected(f'"{kind}"')

    def unexpected(self, wanted: str) -> ConfigError:
        token = self.next
        if token.kind == "end":
            return self.refuse(f"{wanted} is missing at the end.")
        hint = _HINTS.get(token.value.lower(), NAME_HINT)
        if token.value.lower() in ("and", "or", "not", "in") and token.value.isupper():
            hint = f'Write "{token.value.lower()}".'
        return self.refuse(f'"{token.value}" is not expected at character {token.start + 1}. {hint}')

    def node(
        self,
        start: int,
        kind: NodeKind,
        word: str = "",
        *args: Node,
        number: float = 0,
        operators: tuple[str, ...] = (),
    ) -> Node:
        """A node spelt as the tokens read since `start`."""
        text, plain = [], []
        end = self.tokens[start].start
        for token in self.tokens[start : self.position]:
            gap, typed, end = " " if token.start > end else "", self.source[token.start : token.end], token.end
            text.append(gap + typed)
            plain.append(gap + (token.value if token.kind == "name" else typed))
        return Node(kind, word, number, args, operators, "".join(text), "".join(plain))

    def expression(self, floor: int = 0) -> Node:
        """Everything up to the first operator that binds no tighter than `floor`."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.refuse(f"the nesting is deeper than the limit of {MAX_DEPTH} levels. Use fewer brackets.")
        start = self.position
        left = self.operand()
        while (level := _PRECEDENCE.get(self.next.kind, 0)) > floor:
            if self.next.kind not in ("in", "not"):
                left = self.chain(start, left, level)
                continue
            left = self.membership(start, left)
            if _PRECEDENCE.get(self.next.kind, 0) >= _COMPARE:
                raise self.unexpected("the end")
        self.depth -= 1
        return left

    def chain(self, start: int, first: Node, level: int) -> Node:
        args, operators = [first], []
        while _PRECEDENCE.get(self.next.kind) == level and self.next.kind not in ("in", "not"):
            operators.append(self.next.kind)
            self.position += 1
            args.append(self.expression(_SIGN if level == _POWER else level))  # a^b^c is a^(b^c)
        return self.node(start, "chain", "", *args, operators=tuple(operators))

    def membership(self, start: int, value: Node) -> Node:
        """`x in ("a", "b")`, with square brackets or R's c() too."""
        negated = self.accept("not")
        self.expect("in")
        self.position += self.next[:2] == ("name", "c")
        square = self.accept("[")
        if not square:
            self.expect("(")
        items = [self.expression()]
        while self.accept(","):
            items.append(self.expression())
        self.expect("]" if square else ")")
        if any(is_long_code(item.word) for item in items):
            items = [replace(item, kind="string", word=item.text) if item.kind == "number" else item for item in items]
        if {item.kind for item in items} not in ({"number"}, {"string"}):
            raise self.refuse('"in" takes a list of numbers or of quoted texts, as in region in ("North", "West").')
        found = self.node(start, "call", "in", value, *items)
        return self.node(start, "call", "not", found) if negated else found

    def operand(self) -> Node:
        start, token = self.position, self.next
        if self.accept("number"):
            number = TRUTH[token.value] if token.value in TRUTH else float(token.value)
            if math.isinf(number):
                raise self.refuse(f"the number {token.value} is too large.")
            return self.node(start, "number", number=number)
        if self.accept("string"):
            return self.node(start, "string", token.value)
        if self.accept("name"):
            return self.call(start, token.value) if self.accept("(") else self.node(start, "name", token.value)
        if self.accept("."):
            return self.node(start, "dot")
        if self.accept("not"):
            return self.node(start, "call", "not", self.expression(_NOT))
        if self.accept("+"):
            return self.expression(_SIGN)
        if self.accept("-"):
            inner = self.expression(_SIGN)
            if inner.kind == "number":
                return self.node(start, "number", number=-inner.number)
            return self.node(start, "call", "negative", inner)
        if not self.accept("("):
            raise self.unexpected("a column or a value")
        inner = self.expression()
        self.expect(")")
        return inner

    def call(self, start: int, function: str) -> Node:
        if function == "cbind":
            raise self.refuse(
                "put the successes alone before the ~, and name the column of their total under `trials`."
            )
        if function not in _FUNCTIONS:
            near = did_you_mean("log" if function == "ln" else function, _FUNCTIONS, 0.65)
            known = near or f" The functions are {', '.join(_FUNCTIONS)}. {NAME_HINT}"
            raise self.refuse(f'there is no function "{function}".{known}')
        value = self.expression()
        options = self.options(function)
        self.expect(")")
        return self.node(start, "call", "C" if function in _FACTOR else function, value, *options)

    def options(self, function: str) -> list[Node]:
        """The whole numbers that follow a function's first argument, defaults filled in, in their declared order."""
        misuse = f"write {function}() as {_USAGE.get(function, f'{function}(x), with one argument')}."
        keys = _OPTIONS.get(function, ())
        given: dict[str, float] = {}
        while self.accept(","):
            free = [key for key in keys if key not in given]
            key = self.next.value if self.next.kind == "name" else "".join(free[:1])
            if key not in free or (self.accept("name") and not self.accept("=")):
                raise self.refuse(misuse)
            given[key] = self.expression().number
        if function == "season" and given.get("n") not in range(2, MAX_SEASON + 1):
            raise self.refuse(misuse)
        degree = given.setdefault("degree", 3 if function == "bs" else 1)
        df = given.setdefault("df", degree)
        if not (1 <= degree <= MAX_DEGREE and degree <= df <= MAX_SPLINE_DF) or degree % 1 or df % 1:
            raise self.refuse(misuse)
        return [Node("number", number=given[key]) for key in keys]
