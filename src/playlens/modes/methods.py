"""The names that --method takes: ROUTE, RULE or ROUTE+RULE."""

from typing import NamedTuple

from playlens.base.errors import PlaylensError

DEFAULT_METHOD = "picture"
# How a picture becomes a vector. Text always goes straight to the sentence encoder.
ROUTES = ("picture", "ocr", "caption", "tags", "supplied")
RULES = (
    "soft",
    "centre",
    "knn",
    "logistic",
    "mlp",
    "aegim",
    "aegim-cosine",
    "keywords",
    "constant",
)


class Method(NamedTuple):
    route: str
    rule: str

    @property
    def sees_picture(self) -> bool:
        """Whether the rule is given the picture's own vector, and not text about it."""
        return self.route in ("picture", "ocr")

    def __str__(self) -> str:
        return f"{self.route}+{self.rule}"


def parse_method(name: str) -> Method:
    parts = name.lower().split("+")
    routes = [part for part in parts if part in ROUTES]
    rules = [part for part in parts if part in RULES]
    if len(routes) > 1 or len(rules) > 1 or len(routes) + len(rules) < len(parts):
        raise PlaylensError(
            f"unknown method {name!r}; give a route ({', '.join(ROUTES)}), "
            f"a rule ({', '.join(RULES)}) or both, as in caption+aegim"
        )
    rule = rules[0] if rules else "soft"
    # Keywords need words, and tags are the cheapest way to get some from a picture.
    route = routes[0] if routes else "tags" if rule == "keywords" else "picture"
    if rule == "keywords" and route in ("picture", "ocr"):
        raise PlaylensError(f"method {name!r}: keywords need text; use tags+keywords")
    return Method(route, rule)
