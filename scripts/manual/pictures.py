"""Takes the manual's screenshots from a running demo: `python -m scripts.manual.pictures MODELS`.

MODELS is the `models` folder of a home that has downloaded the default search models. It needs Chromium on PATH.
"""

import io
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, sync_playwright

PICTURES = Path(__file__).parents[2] / "docs" / "pictures"
QUESTIONS = {
    "en": ("en-GB", "How do I reset my VPN password?", "self-service portal"),
    "zh": ("zh-CN", "年假有多少天？", "带薪年假"),
}


@contextmanager
def demo(models: Path) -> Iterator[str]:
    """Gives the sign-in link."""
    with TemporaryDirectory() as home:
        Path(home, "models").symlink_to(models.resolve())
        command = [sys.executable, "-m", "yizhan", "demo", "--home", home, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
            try:
                yield next(link[0] for line in server.stdout if (link := re.search(r"http://\S+#\S+", line)))
            finally:
                server.terminate()
                server.communicate()


def save(page: Page, name: str) -> None:
    picture = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(PICTURES / f"{name}.png", optimize=True)


def main(models: Path) -> None:
    PICTURES.mkdir(exist_ok=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for language, (locale, question, answer) in QUESTIONS.items():
            with demo(models) as link:
                page = browser.new_page(locale=locale, viewport={"width": 1040, "height": 540})
                page.set_default_timeout(120_000)
                page.goto(link)
                page.locator("textarea").fill(question)
                page.locator("textarea").press("Enter")
                page.get_by_text(answer).first.wait_for()
                page.wait_for_timeout(1500)
                save(page, f"answer-{language}")
                page.set_viewport_size({"width": 1040, "height": 700})
                page.goto(link.partition("#")[0] + "#/knowledge")
                page.get_by_text("it-help.md").first.wait_for()
                save(page, f"knowledge-{language}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
