"""From a key or a click to the painted result, measured inside the browser."""

import statistics
import timeit
from collections.abc import Callable
from functools import partial

from playwright.sync_api import Page

# From the event until the frame after the one in which the results were drawn anew.
_WATCH = """([event, results]) => {
  const read = () => [...document.querySelectorAll(results)].map((node) => node.textContent).join("");
  const [node, before] = [document.querySelector(results), read()];
  window.painted = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`${results} was not redrawn`)), 120000);
    addEventListener(event, ({ timeStamp }) => {
      const watcher = new MutationObserver(() => {
        if ((node.isConnected && read() === before) || !read()) return;
        watcher.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
      });
      watcher.observe(document.body, { subtree: true, childList: true, characterData: true });
    }, { once: true, capture: true });
  });
}"""
_ECHO = """() => addEventListener("keydown", ({ timeStamp }) => {
  const painted = new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  window.echoed = painted.then(() => performance.now() - timeStamp);
}, { once: true, capture: true })"""


class Timed:
    """A page on which something is done and undone."""

    def __init__(self, page: Page, results: str) -> None:
        self.page, self.results = page, results
        page.locator(results).first.wait_for(state="attached", timeout=180_000)

    def turn(self) -> list[float]:
        self.page.bring_to_front()
        return self.there_and_back()

    def there_and_back(self) -> list[float]:
        raise NotImplementedError

    def _time(self, event: str, do: Callable[[], object], rest: int) -> float:
        self.page.evaluate(_WATCH, [event, self.results])
        do()
        milliseconds = self.page.evaluate("window.painted")
        self.page.wait_for_timeout(rest)
        return milliseconds


class Typist(Timed):
    """Adds a full stop to a field and deletes it again, at some share of the way through its text."""

    def __init__(self, page: Page, field: str, results: str, at: float = 1, pairs: int = 5) -> None:
        super().__init__(page, results)
        page.locator(field).first.focus()
        place = "(node, at) => node.setSelectionRange(...Array(2).fill(Math.round(at * node.value.length)))"
        page.locator(field).first.evaluate(place, at)
        self.keys = [".", "Backspace"] * pairs

    def there_and_back(self) -> list[float]:
        return [self._time("keydown", partial(self.page.keyboard.press, key), 120) for key in self.keys]


class Echo(Typist):
    """Only until the field itself shows the key."""

    def _time(self, event: str, do: Callable[[], object], rest: int) -> float:
        self.page.evaluate(_ECHO)
        super()._time(event, do, rest)
        return self.page.evaluate("window.echoed")


class Toggler(Timed):
    """Clicks two values of a setting in turn."""

    def __init__(self, page: Page, key: str, values: tuple[str, str], results: str) -> None:
        super().__init__(page, results)
        self.options = [page.locator(f".st-key-setting-{key}").get_by_text(value, exact=True) for value in values]

    def there_and_back(self) -> list[float]:
        return [self._time("click", partial(option.click, timeout=120_000), 1000) for option in self.options]


class Call:
    """A call in this process, which takes its turns among the pages."""

    def __init__(self, call: Callable[[], object]) -> None:
        self.call = call

    def turn(self) -> list[float]:
        return [1000 * seconds for seconds in timeit.repeat(self.call, "import gc; gc.enable()", number=1, repeat=4)]


def medians(pages: dict[str, Timed | Call], rounds: int) -> dict[str, float]:
    """The pages take turns, so that a busy moment on the machine slows them all. The first round warms them up."""
    times: dict[str, list[float]] = {name: [] for name in pages}
    for number in range(rounds + 1):
        for name, timed in pages.items():
            taken = timed.turn()
            times[name] += taken if number else []
    return {name: statistics.median(each) for name, each in times.items()}
