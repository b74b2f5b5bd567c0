"""Keystroke to paint, measured inside the browser."""

import statistics

from playwright.sync_api import Page

WORDS = ["red", "green", "blue", "black", "white", "small", "large", "quick"]
# 48 words and BERT's two special tokens.
TEXT = " ".join(WORDS * 6)

# From the key going down until the frame after the one in which the results were drawn anew.
_WATCH = """([field, results]) => {
  const read = () => document.querySelector(results)?.textContent;
  const [node, before] = [document.querySelector(results), read()];
  window.painted = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`${results} was not redrawn`)), 20000);
    document.querySelector(field).addEventListener("keydown", ({ timeStamp }) => {
      const watcher = new MutationObserver(() => {
        if ((node.isConnected && read() === before) || read() == null) return;
        watcher.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
      });
      watcher.observe(document.body, { subtree: true, childList: true, characterData: true });
    }, { once: true, capture: true });
  });
}"""


class Typist:
    """Adds a full stop to a field and deletes it again, one key at a time."""

    def __init__(self, page: Page, field: str, results: str) -> None:
        self.page, self.field, self.results = page, field, results
        self.times: list[float] = []
        page.locator(results).first.wait_for(state="attached", timeout=120_000)
        page.locator(field).first.focus()
        page.keyboard.press("Control+End")

    def press(self, keys: int) -> None:
        self.page.bring_to_front()
        for key in [".", "Backspace"] * (keys // 2):
            self.page.evaluate(_WATCH, [self.field, self.results])
            self.page.keyboard.press(key)
            self.times.append(self.page.evaluate("window.painted"))
            self.page.wait_for_timeout(120)


def medians(typists: dict[str, Typist], rounds: int = 6, keys: int = 10) -> dict[str, float]:
    """The typists take turns, so that a busy moment on the machine slows them all."""
    for typist in typists.values():
        typist.press(keys)
        typist.times.clear()
    for _ in range(rounds):
        for typist in typists.values():
            typist.press(keys)
    return {name: statistics.median(typist.times) for name, typist in typists.items()}
