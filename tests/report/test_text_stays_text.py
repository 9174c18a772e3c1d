from hypothesis import given, settings
from hypothesis import strategies as st

from curiosity.report.markup import one_line, prose, table, text, verbatim
from curiosity.report.render import write_report
from tests.report.reading import PARSER, tables, visible

HOSTILE = "a|b <script>alert(1)</script> `c` $\\bad{$ ../../up *d* [e](f) 雪\nnext"
SYNTAX = st.text(st.sampled_from([*"ab1 \n|<>`$*_[]()!#~&;\\-+.=:", "雪"]), min_size=1, max_size=12)


@settings(derandomize=True, max_examples=400)
@given(SYNTAX.filter(str.strip))
def test_text_reads_back_unchanged_in_a_paragraph_and_in_a_table(words):
    opening, inline, _ = PARSER.parse(text(words))
    assert opening.type == "paragraph_open"
    assert {child.type for child in inline.children} == {"text"}
    assert visible(inline) == one_line(words)
    assert tables(table(["x"], [[text(words)]])) == [[{"x": one_line(words)}]]


def test_prose_keeps_code_and_bold_and_nothing_else():
    (paragraph,) = prose("**far** `a_b` <b>\n[x](y)")
    assert PARSER.render(paragraph) == (
        "<p><strong>far</strong> <code>a_b</code> &lt;b&gt; [x](y)</p>\n"
    )


def test_a_message_cannot_close_its_own_block():
    message = "```\n<script>\n````"
    (block,) = PARSER.parse(verbatim(message))
    assert block.content.strip() == message


def test_hostile_names_stay_text_in_markdown_figures_and_file_names(record_of, tmp_path):
    record = record_of(f"""
        NAME = {HOSTILE!r}
        @pytest.mark.parametrize("cell", [NAME, "../x"])
        @pytest.mark.claim_group(NAME, cells=2, statement=NAME)
        @pytest.mark.finding("refuted", reason=NAME)
        def test_it(study, cell):
            {HOSTILE!r}
            arm = Arm(train).named(NAME)
            study.show(NAME, "curve", arm, xlabel=NAME, ylabel=NAME, lines={{NAME: 0}})
            study.show(NAME, "other", arm)
            paper = Published(NAME, runs=[[1, 2]])
            assert study.mean("score", arm, label=NAME, unit=NAME, published=paper).above(50)
    """)
    markdown = write_report(record, tmp_path / "a" / "b" / "report").read_text(encoding="utf-8")
    html = PARSER.render(markdown)
    assert not any(tag in html for tag in ("<script", "<em>d", "<code>c<", 'href="f"'))
    assert tables(markdown)[0][0]["claim"].startswith(one_line(HOSTILE))
    written = [path for path in (tmp_path / "a").rglob("*") if path.is_file()]
    assert sorted(path.relative_to(tmp_path / "a/b/report").as_posix() for path in written) == [
        "claims.md",
        "figures/fidelity.png",
        "figures/forest.png",
        "figures/it-curves.png",
        "figures/it.png",
    ]
