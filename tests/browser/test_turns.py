from playwright.sync_api import expect

import tokviz
from tests.support.locators import button, export
from tests.support.running import SMOL, library
from tokviz.ui.examples import EXAMPLES


def example(app, shows):
    case = next(each.case for each in EXAMPLES if each.shows == shows)
    return app(**case)


def test_a_learned_question_is_the_first_thing_seen_and_is_linked_to_the_grid(app, tab):
    page = example(app, "wrong-turn-learned")
    question = page.locator('.tv-turn[data-role="user"]').last
    expect(question).to_be_in_viewport()
    expect(question).to_contain_text("9 of 9 learned")
    question.locator("mark", has_text="tree").hover()
    expect(page.locator('.tv-lit[data-field="tokens"]')).to_have_text("·tree")
    saved = export(page, "Explore's views")
    expect(tab(saved.rename(saved.with_suffix(".html")).as_uri()).locator(".tv-turn")).to_have_count(5)
    button(page, "Learn exactly the answers").click()
    expect(question).to_contain_text("0 of 9 learned")


def test_a_preference_is_one_prompt_with_two_branches(app):
    page = example(app, "chosen-equals-rejected")
    expect(page.locator('.tv-turn[data-role="user"]')).to_have_count(1)
    expect(page.locator(".tv-branch")).to_contain_text(["A plum.", "A plum."])


def test_a_tool_call_its_result_and_reasoning_are_typed_into_fields(app):
    template = (
        EXAMPLES[-2]
        .case["chat_template"]
        .replace("{% generation %}", "{% generation %}{{ message.reasoning_content }}")
    )
    chat = [{"role": "user", "content": "Is it warm?"}, {"role": "assistant", "content": ""}]
    page = app(SMOL, chats=[chat], chat_template=template, task="train", label_rule="answer")
    button(page, "Add reasoning to message 2").click()
    page.keyboard.type("I will look.")
    button(page, "Add tool call to message 2").click()
    page.keyboard.type("weather")
    page.get_by_label("Arguments of call 1").fill('{"city": "Oslo"')
    expect(page.locator(".tv-call")).to_contain_text("not JSON")
    page.get_by_label("Arguments of call 1").fill('{"city": "Oslo"}')
    button(page, "+ Add message").click()
    page.keyboard.type("Cold")
    button(page, "Declare the tools that are called").click()
    assert '"city":{"type":"string"' in page.get_by_label("tools", exact=True).input_value()
    expect(page.locator('.tv-turn[data-role="assistant"]')).to_contain_text(
        'I will look.<tool_call>{"name": "weather", "arguments": {"city": "Oslo"}}'
    )
    expect(page.locator('.tv-turn[data-role="tool"]')).to_contain_text("Cold")
    expect(page.locator('.tv-turn[data-role="tool"] mark')).to_have_count(0)


def test_a_results_worst_rows_open_in_the_explorer(tab, monkeypatch):
    monkeypatch.setattr("webbrowser.open", lambda _: True)
    rows = [
        {"messages": [{"role": role, "content": "Hi"}, {"role": "assistant", "content": "Yes"}]}
        for role in ("user", "human")
    ]
    page = tab(tokviz.audit(iter(rows), library(SMOL)).open())
    expect(page.locator('[data-code="unknown-role"]')).to_be_visible(timeout=90_000)
