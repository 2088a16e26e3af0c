"""Valid tables with known values, and the many ways to write one down."""

import csv
import gzip
import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
from hypothesis import strategies as st

TOWNS = ["Ash", "Bay; North", 'the "Cove"', "Dale, Upper", "München", "NA", "Mint Total"]
_DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y%m%d"]


def true_table(seed, rows):
    """Return a table with every type. Its first row settles each doubt, as a valid file must."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "town": np.resize(TOWNS, rows),
            "amount": np.round(random.normal(size=rows) * 10.0 ** random.integers(0, 7, rows), 2),
            "share": random.integers(1, 999, rows) / 1000,
            "took": random.integers(1, 200_000, rows).astype(float),
            "ok": random.random(rows) < 0.5,
            "date": pd.Timestamp("1999-12-25")
            + pd.to_timedelta(random.integers(0, 9999, rows), "D"),
            "y": np.round(random.uniform(1, 99, rows), 1),
        }
    )
    frame.loc[0, ["amount", "ok", "date"]] = 1234.25, True, pd.Timestamp("2024-01-31")
    frame.loc[1 + random.choice(rows - 1, rows // 5), "amount"] = np.nan
    return frame.astype({"date": "datetime64[us]"})


@dataclass
class Spelling:
    """One way to save a table as text."""

    separator: str
    has_decimal_comma: bool
    has_thousands: bool
    negative: str
    gap: str
    date: str
    truth: tuple[str, str]
    encoding: str
    line_end: str
    quoting: int
    has_title: bool
    total_at: str
    empty_at: int
    has_note: bool
    is_packed: bool

    def number(self, value, decimals):
        if np.isnan(value):
            return self.gap
        text = f"{abs(value):{',' * self.has_thousands}.{decimals}f}"
        text = text.translate(str.maketrans(",.", ".,")) if self.has_decimal_comma else text
        return self.negative.format(text) if value < 0 else text

    def cells(self, frame):
        return [
            [
                row.town,
                self.number(row.amount, 2),
                self.number(100 * row.share, 1) + "%",
                f"{row.took // 3600:.0f}:{row.took // 60 % 60:02.0f}:{row.took % 60:02.0f}",
                self.truth[row.ok],
                row.date.strftime(self.date),
                self.number(row.y, 1),
            ]
            for row in frame.itertuples()
        ]

    def lines(self, frame, cells):
        """Return the file's lines around these `cells`, and how many of each kind are not data."""
        body = list(cells)
        if self.total_at:
            total = ["Total", "", "", "", "", "", self.number(frame.y.sum(), 1)]
            body.insert(0 if self.total_at == "top" else len(body), total)
        body.insert(self.empty_at, [])
        title, note = [["Sales by town"]] * self.has_title, [["Source: the shop"]] * self.has_note
        counts = {"above_header": len(title), "totals": bool(self.total_at), "notes": len(note)}
        skipped = {kind: count for kind, count in counts.items() if count} | {"empty": 1}
        return [*title, list(frame), *body, *note], skipped

    def write(self, lines, folder):
        text = io.StringIO()
        options = {"lineterminator": self.line_end, "quoting": self.quoting}
        csv.writer(text, delimiter=self.separator, **options).writerows(lines)
        path = folder / ("table.csv.gz" if self.is_packed else "table.csv")
        content = text.getvalue().encode(self.encoding)
        path.write_bytes(gzip.compress(content) if self.is_packed else content)
        return path


spellings = st.builds(
    Spelling,
    separator=st.sampled_from(",;\t|"),
    negative=st.sampled_from(["-{}", "({})", "{}-"]),
    gap=st.sampled_from(["", "NA", " n/a ", "#DIV/0!", "?"]),
    date=st.sampled_from(_DATES),
    truth=st.sampled_from([("false", "true"), ("No", "Yes"), ("F", "T")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    total_at=st.sampled_from(["", "top", "foot"]),
    empty_at=st.integers(1, 10),
)
