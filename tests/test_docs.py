"""The README and the manual: examples run, links lead somewhere, and every key is listed."""

import json
import re
import shutil
from dataclasses import MISSING, fields

import pandas as pd
import pytest
import yaml

from ridgeway.api import fit
from ridgeway.runtime import limits
from ridgeway.settings.parse import load_yaml, parse_settings
from ridgeway.settings.sections import Settings
from tests.project.projects import STAGES, Project
from tests.support import BOSTON, ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    """Return a page's code blocks, but for those that install: tests have an environment."""
    found = re.findall(rf"(?s)```{language}\n(.*?)```", text_of(page))
    return [block for block in found if not re.search(r"pip install|^make ", block)]


def section(page, heading):
    return text_of(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", text_of(page))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Yield the file and the anchor of each relative link."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def test_every_link_resolves():
    broken = [
        (page.name, target.name, anchor)
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}


@pytest.mark.parametrize("part", fields(Settings), ids=lambda part: part.name)
def test_the_reference_has_each_key_with_its_default(part):
    rows = re.findall(r"(?m)^\| `(\w+)` \| (?:`(.*?)` )?\|", section("docs/params.md", part.name))
    assert sorted(key for key, _ in rows) == sorted(key.name for key in fields(part.type))
    required = {k.name for k in fields(part.type) if k.default is k.default_factory is MISSING}
    assert {key for key, default in rows if not default} == required
    stated = load_yaml("\n".join(f"{key}: {own}" for key, own in rows if own).encode(), "")
    least = {"data": {"path": "table.csv", "target": "y"}}
    spelled_out = least | {part.name: least.get(part.name, {}) | stated}
    assert parse_settings(spelled_out, "") == parse_settings(least, "")


def test_the_reference_states_the_limits():
    stated = re.findall(
        r"(?m)^\| .* \| ([\d,e]+)( GiB| million)?", section("docs/params.md", "Limits")
    )
    units = {"": 1, " GiB": 2**30, " million": 1e6}
    values = [float(number.replace(",", "")) * units[unit] for number, unit in stated]
    assert sorted(values) == sorted(own for name, own in vars(limits).items() if name.isupper())


def test_the_architecture_lists_the_stages():
    assert re.findall(r"(?m)^\| `(\w+)`", section("docs/architecture.md", "Stages")) == STAGES


@pytest.mark.parametrize("page", ["docs/params.md", "docs/textbook.md"])
def test_a_whole_params_file_has_every_section(page):
    given = load_yaml(blocks(page, "yaml")[0].encode(), page)
    assert list(given) == [part.name for part in fields(parse_settings(given, page))]


def test_the_textbook_s_table():
    params = yaml.safe_load(blocks("docs/textbook.md", "yaml")[0])
    data = params.pop("data")
    sweep = fit(BOSTON, data["target"], data["features"], **params).metrics["ridge_sweep"]
    row = "| {alpha:g} | {train_r2:.4f} | {validation_r2:.4f} | {coef_abs_sum:.3f} |"
    assert "\n".join(row.format(**own) for own in sweep) in text_of("docs/textbook.md")


def test_the_readme_and_the_tutorial(tmp_path, monkeypatch):
    """They start alike, so one project serves both."""
    readme, tutorial = blocks("README.md", "sh"), blocks("docs/tutorial.md", "sh")
    assert readme[0] == tutorial[0]
    clone, project = tmp_path / "clone", tmp_path / "houses"
    (clone / "data/raw").mkdir(parents=True)
    shutil.copy(BOSTON, clone / "data/raw")
    output = Project(clone).run("bash", "-ec", "".join(tutorial))
    assert "Validation: worse." in output and "select.max_columns: null -> 3" in output
    assert "It passed its test" in (project / "data/results/report.html").read_text("utf-8")
    priced = pd.read_csv(project / "priced.csv")
    assert f"| {priced.note[1]} |" in text_of("docs/tutorial.md")
    parts = priced.filter(regex="baseline|effect_")
    assert parts.sum(axis=1).tolist() == pytest.approx(priced.prediction.tolist())
    assert parts.drop(columns="baseline").loc[1].idxmax() == "effect_rm"

    output = Project(project).run("bash", "-ec", "".join(readme[1:]))
    assert "drifted" in output and "lstat" in (project / "medv.sql").read_text("utf-8")

    # The Python needs only what a clone has after `make repro`.
    shutil.copytree(project / "data/results", clone / "data/results")
    monkeypatch.chdir(clone)
    exec("".join(blocks("docs/tutorial.md", "python")), names := {})
    frame, saved = names["frame"], names["saved"]
    assert names["model"].predict(frame) == pytest.approx(saved.predict(frame))
    assert set(saved.importance().index[:2]) == {"lstat", "rm"}
    best = json.loads((project / "metrics/best.json").read_bytes())
    assert names["result"].metrics["best"]["test"] == pytest.approx(best["test"])
    exec("".join(blocks("README.md", "python")), names := {})
    assert names["model"].predict(frame) == pytest.approx(saved.predict(frame))
