"""What a column's name suggests. A hint counts only where the values agree with it."""

import re
from functools import lru_cache
from typing import Literal, TypeAlias

# 'moment' is weaker than 'date': 45306 under `time` may well be seconds.
Hint: TypeAlias = Literal["postcode", "date", "moment", "row name", "id", ""]

_PERSONS = "patient|subject|participant|respondent|customer|client|user"
_THINGS = (
    f"{_PERSONS}|account|acct|cust|employee|emp|member|student|person|household|policy|order"
    "|invoice|ticket|transaction|product|item|store|shop|device|session|record|case|sample"
)
# These match a name as lower-case words. The first that fits is the hint.
_PATTERNS: dict[Hint, str] = {
    "postcode": r"(.* )?((zip|post|postal|pin) ?(code|cd)|zip|postal|zcta|plz|postleitzahl|cep"
    r"|code postal|c[oó]digo postal)( [459])?|.*郵便番号",
    "date": r"(.* )?(date|datetime|dob|dt|yyyymmdd)( (key|id|time|num|int|serial))?"
    r"|(date|fecha) (of .*|de .*|\w+ed|sold|built|paid)"
    r"|.*datum|fecha|day|(\w+ed|sold) (at|on)|.*(日付|年月日)"
    r"|(.* )?(\w{3,}(?<!candi)(?<!vali)(?<!man)(?<!up)(?<!liqui)(?<!consoli)|tx)date",
    "moment": r"(.* )?(date|day|month|period|time|timestamp|yyyymm|yearmonth)|date .*|.*年月"
    r"|when|start|end|born|sold|(creat|updat|open|clos|start|end|shipp|order|join|hir|list)ed",
    "row name": r"row ?(names?|number|no)?|index|no|#|serial.*"
    # What pandas and R call a column of row names that has no heading.
    r"|unnamed \d+|column 1|level 0|index level \d+",
    "id": rf"(.* )?(id|uuid|guid|key|sku|mrn)|id .*|.*(番号|コード)|{_PERSONS}"
    rf"|(({_PERSONS}) )?e ?mail( address)?|({_PERSONS}) ?name"
    rf"|(.* )?({_THINGS}) ?(id|no|nr|num|number|code|ref|#)",
}
_HINT = re.compile("|".join(f"(?P<h{n}>{own})" for n, own in enumerate(_PATTERNS.values())))
# `sales to date` and `income by zip` are amounts.
_AMOUNT = re.compile(r"(.* )?(to|per|by|in|since|until) \w+( code)?")
_TIME = re.compile(r"t|(.* )?(time|year|quarter|month|week|day|hour|period|age)s?|年度?")
_WORD_END = re.compile(r"(?<=[a-z])(?=[A-Z\d])|[\s_.:-]+")


@lru_cache(maxsize=2**14)
def hint_of(name: str) -> Hint:
    """Return what a column of this name is likely to hold, or ''."""
    if name == "...1":
        return "row name"
    if re.fullmatch("[A-Z]ID", name):
        return "id"
    words = _words(name)
    match = _HINT.fullmatch(words)
    if match is None or _AMOUNT.fullmatch(words):
        return ""
    return list(_PATTERNS)[int(str(match.lastgroup)[1:])]


def is_time_name(name: str) -> bool:
    """Tell whether 1, 2, 3, ... under this name measures time rather than counts rows."""
    return _TIME.fullmatch(_words(name)) is not None


def _words(name: str) -> str:
    return " ".join(_WORD_END.sub(" ", name).lower().split())
