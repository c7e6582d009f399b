"""The printed plan and the slides: single files with nothing to fetch."""

import itertools
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from agentlab.support.pages import templates_of
from agentlab.support.writing import write_whole
from agentlab.workshop.agenda import wording
from agentlab.workshop.agenda.plan import Plan
from agentlab.workshop.agenda.slides import slides_of


def write_pages(plan: Plan, folder: Path) -> list[Path]:
    """A file that is there already may have been edited, so a changed page gets a new name."""
    pages = {name: render(plan, name).encode() for name in ("agenda", "slides")}
    for number in itertools.count(1):
        ending = f"-{number}.html" if number > 1 else ".html"
        files = {folder / f"{name}{ending}": page for name, page in pages.items()}
        if all(not path.exists() or path.read_bytes() == page for path, page in files.items()):
            break
    for path, page in files.items():
        write_whole(path, page)
    return list(files)


def render(plan: Plan, name: str) -> str:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    colours = HtmlFormatter(nowrap=True, style="friendly")
    environment = templates_of(__package__)
    environment.filters.update(
        markdown=lambda text: Markup(markdown.render(text)),
        inline=lambda text: Markup(markdown.renderInline(text)),
        python=lambda code: Markup(highlight(code, PythonLexer(), colours)),
    )
    return environment.get_template(f"{name}.html").render(
        plan=plan,
        wording=wording,
        slides_of=slides_of,
        code_colours=Markup(colours.get_style_defs(".code")),
    )
