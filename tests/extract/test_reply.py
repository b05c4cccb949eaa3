import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from proctor._answers.reply import code_blocks, final_answer

ANSWERS = {
    "think tags": ("<think>\ndraft\n</think>\n\nanswer", "answer"),
    "tags on one line": ("<think>draft</think> answer", "answer"),
    "upper case": ("<THINKING>draft</THINKING>answer", "answer"),
    "only the closing tag": ("Let's see.</think>Here's one", "Here's one"),
    "two thoughts": ("<think>a</think>one\n<think>b</think>two", "one\ntwo"),
    "cut off while thinking": ("<think>\ndraft", ""),
    "thinks again and is cut off": ("answer\n<think>or else", "answer"),
    "a stray tag at the end": ("<think>a</think>answer\n</think>", "answer"),
    "reasoning names its own tag": ("<think>end with `</think>` soon</think>answer", "answer"),
    "an open fence in the reasoning": (
        "<think>\n```py\nx\n</think>\n```py\ny\n```",
        "```py\ny\n```",
    ),
    "Magistral": ("[THINK]draft[/THINK]answer", "answer"),
    "Kimi": ("◁think▷draft◁/think▷answer", "answer"),
    "harmony": (
        "<|channel|>analysis<|message|>draft<|end|><|start|>assistant"
        "<|channel|>final<|message|>answer<|return|>",
        "answer",
    ),
    "harmony without its tokens": ("analysisdraft.assistantfinalanswer", "answer"),
    "end of text": ("answer<|endoftext|><think>more</think>junk", "answer"),
    "end of turn": ("answer<|im_end|>\n<|im_start|>user", "answer"),
    "end of sentence": ("answer</s>\n", "answer"),
    "Gemma's channel": ("<|channel>thought\ndraft<channel|>answer<turn|>", "answer"),
    "Cohere": (
        "<|START_THINKING|>draft<|END_THINKING|><|START_RESPONSE|>answer<|END_RESPONSE|>",
        "answer",
    ),
    "an open quotation mark": ('<think>say "no</think>It is "', 'It is "'),
    "an inch mark, and no opening tag": ('5" long.</think>It is "x"', 'It is "x"'),
    "an open backtick": ("<think>use `x</think>Call `f`", "Call `f`"),
    "an open fence, and no opening tag": ("```py\nx\n</think>\n```\ny\n```", "```\ny\n```"),
    "an open fence, then cut off": ("<think>\n```py\nx\n</think>\n```\ny", "```\ny"),
    "cut off after naming its tag": ("<think>end with `</think>` soon", ""),
    "the next turn": ("answer</s><s>[INST] more", "answer"),
    "padding": ("answer <eos><pad><pad>", "answer"),
    "struck text, then the end": ("a <s>old</s> new</s>", "a <s>old</s> new"),
    "CRLF and BOM": ("\ufeffa\r\nb\r\n", "a\nb"),
    "the first indent stays": ("\n\n    return 1\n", "    return 1"),
}

UNTOUCHED = [
    'def f(text):\n    return text.split("</think>")[-1]',
    "def f(text):\n    return text.split('<|endoftext|>')[0]",
    '```python\ndef f(text):\n    """Drop all before\n</think>\n    """\n```',
    "Models write <think> before they answer.",
    "<p><s>old</s> new</p>",
    "Each sequence ends with <eos> or (</s>), so:\n```\nx\n```",
    "```xml\n<think>a</think>\n<b/><eos>\n```",
]

BLOCKS = {
    "attributes after the label": ('```Python title="a.py"\nx\n```', [("python", "x\n")]),
    "braces": ("```{.python}\nx\n```", [("python", "x\n")]),
    "c++": ("```C++\nx\n```", [("c++", "x\n")]),
    "tildes": ("~~~go\nx\n~~~", [("go", "x\n")]),
    "opened after prose": ("Here: ```js\nx\n```", [("js", "x\n")]),
    "closed after code": ("```js\nf(x)```\nDone", [("js", "f(x)\n")]),
    "prose after the closing fence": ("```js\nx\n``` It works.", [("js", "x\n")]),
    "an indented closing fence": ("```js\nx\n    ```\nDone", [("js", "x\n")]),
    "on one line": ("```python print(1)```", [("python", "print(1)\n")]),
    "code on the opening line": ("```def f():\n  x\n```", [("", "def f():\n  x\n")]),
    "the label on the next line": ("```\npython\nx\n```", [("python", "x\n")]),
    "never closed": ("```c\nx", [("c", "x\n")]),
    "opened twice": ("```c\nx\n```go\ny\n```", [("c", "x\n"), ("go", "y\n")]),
    "only closed": ("f(x);\n```\nDone.", [("", "f(x);\n")]),
    "only closed, then another": ("f(x)\n```\nSo:\n```sh\ny\n```", [("", "f(x)\n"), ("sh", "y\n")]),
    "a bare fence never closed": ("Here it is:\n```\nf(x)", [("", "f(x)\n")]),
    "in a list": ("1. ```c\n   a\n     b\n   ```", [("c", "a\n  b\n")]),
    "in a quotation": ("> ```c\n> a\n>\n> b\n> ```", [("c", "a\n\nb\n")]),
    "a longer fence": ("````md\n```\nx\n```\n````", [("md", "```\nx\n```\n")]),
    "a fence in a string": ('```py\ns = """\n```\n"""\n```', [("py", 's = """\n```\n"""\n')]),
    "a fence in a comment": ("```rust\n/// ```\nx\n```", [("rust", "/// ```\nx\n")]),
    "a fence in quotes": ('```js\nf("```")\n```', [("js", 'f("```")\n')]),
    "prose about fences": ("Use ``` to fence code.", []),
    "an empty block": ("```python\n```", []),
    "tags for fences": ("[PYTHON]\nx\n[/PYTHON]", [("", "x\n")]),
    "only inline code": ("`f(x)`", [("", "f(x)\n")]),
}


@pytest.mark.parametrize(("reply", "answer"), ANSWERS.values(), ids=ANSWERS)
def test_final_answer(reply, answer):
    assert final_answer(reply) == answer


@pytest.mark.parametrize("reply", UNTOUCHED)
def test_a_marker_that_is_only_mentioned_stays(reply):
    assert final_answer(reply) == reply


@pytest.mark.parametrize(("answer", "blocks"), BLOCKS.values(), ids=BLOCKS)
def test_code_blocks(answer, blocks):
    assert [(block.label, block.code) for block in code_blocks(answer)] == blocks


LITERALS = [
    "/*\nFENCES\n*/",
    "cat <<-'EOF'\nFENCES\n\tEOF",
    "s = <<~TEXT\nFENCES\n  TEXT",
    "$s = <<<MD\nFENCES\nMD;",
    'auto s = R"x(\n)"\nFENCES\n)x";',
    'let s = r#"\n"\nFENCES\n"#;',
    'var s = @"\nFENCES\n";',
    'echo "a \\" b\nFENCES\n"',
    "s <- '\nFENCES\n'",
    "s = [==[\nFENCES\n]==]",
    "--[[\nFENCES\n]]",
    "=begin\nFENCES\n=end",
    "=pod\n\nFENCES\n\n=cut",
    "<!--\nFENCES\n-->",
]
# Each first line only looks like the start of a literal that the second ends.
FALSE_LITERALS = [
    ("rm /*", "/* a */"),
    ("cout << ans;", "ans;"),
    ("fn f<'a, 'b>(x: &'a T)", "'"),
    ('x = /a, "/', 'y = "'),
    ("m = [[a],", "]]"),
]


@pytest.mark.parametrize("fences", ["```\nx\n```", "```sh\nx\n```", "```"])
@pytest.mark.parametrize("literal", LITERALS)
def test_a_fence_in_a_string_a_comment_or_a_heredoc_is_text(literal, fences):
    code = f"before\n{literal.replace('FENCES', fences)}\nafter\n"
    found = code_blocks(f"```a\n{code}```\nIt's this:\n```\nout\n```")
    assert [block.code for block in found] == [code, "out\n"]


@pytest.mark.parametrize(("first", "second"), FALSE_LITERALS)
def test_what_only_looks_like_a_literal_hides_no_fence(first, second):
    found = code_blocks(f"```a\n{first}\n```\nThen:\n```b\n{second}\n```")
    assert [block.code for block in found] == [f"{first}\n", f"{second}\n"]
    found = code_blocks(f"```a\n{first}\n```\n{second}\n```\nout\n```")
    assert [block.code for block in found] == [f"{first}\n", "out\n"]


@given(
    st.lists(st.sampled_from(["```", "```py", "\n", '"', "'", "`", " ", "x", "/*"])).map("".join)
)
def test_reasoning_ends_at_its_tag_whatever_it_left_open(thought):
    answer = 'It\'s "this":\n```\nf(x)\n```'
    assert final_answer(f"<think>{thought}.</think>{answer}") == answer


codes = st.lists(st.from_regex(r" {0,6}[a-f(){};=]{1,9}", fullmatch=True), min_size=1, max_size=4)
fences = st.tuples(st.sampled_from(["```", "````", "~~~"]), st.sampled_from(["", "py"]), codes)


@given(st.lists(fences, max_size=4), st.sampled_from(["", "  ", "> "]))
def test_well_formed_fences_are_read_as_commonmark_reads_them(blocks, margin):
    lines = []
    for fence, label, code in blocks:
        lines += ["Some prose:", "", *(margin + line for line in [fence + label, *code, fence]), ""]
    text = "\n".join(lines)
    wanted = [(t.info, t.content) for t in MarkdownIt().parse(text) if t.type == "fence"]
    assert [(block.label, block.code) for block in code_blocks(text)] == wanted
