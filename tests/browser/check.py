#!/usr/bin/env python3
"""Opens a class report in headless Chromium, and uses it as a reader would.

Usage: check.py MINIJVM FOLDER. The report and screenshots are left in FOLDER.
"""

import base64
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MARKUP = "<img src=x onerror=alert(1)><!--<script>"


class Browser:
    """One page, driven through the DevTools protocol on a pipe."""

    def __init__(self, profile):
        flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
            --disable-component-update --disable-sync --remote-debugging-pipe""".split()
        flags += [f"--user-data-dir={profile}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.events, self.address = b"", [], {}
        target = self.send("Target.createTarget", url="about:blank")
        self.address = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.send(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            self.unread += self.process.stdout.read1() or sys.exit("Chromium has gone")
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        assert self.events[-1].get("method") != "Page.javascriptDialogOpening", "a name ran as a script"
        return self.events[-1]

    def send(self, method, **params):
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params, **self.address}).encode() + b"\0")
        self.process.stdin.flush()
        return next(message for message in iter(self.receive, None) if "id" in message)["result"]

    def open(self, path, width, height):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.send("Page.navigate", url=path.resolve().as_uri())
        while self.evaluate("location.protocol + document.readyState") != "file:complete":
            pass

    def evaluate(self, expression):
        """The value once the page has been drawn again."""
        drawn = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
        result = self.send("Runtime.evaluate", expression=f"{drawn}.then(() => {expression})", awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).textContent")

    def drag(self, selector, start=(5, 5), end=None):
        """Presses at one point of an element and lets go at another, which by default makes a click."""
        find = f"document.querySelector({json.dumps(selector)})"
        box = self.evaluate(f"({find}.scrollIntoView({{block: 'nearest'}}), {find}.getBoundingClientRect().toJSON())")
        for kind, (x, y) in ("mousePressed", start), ("mouseMoved", end or start), ("mouseReleased", end or start):
            self.send("Input.dispatchMouseEvent", type=kind, x=box["x"] + x, y=box["y"] + y, button="left", clickCount=1)

    def search(self, text):
        self.evaluate("document.getElementById('search').select()")
        self.send("Input.insertText", text=text)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))

    def close(self):
        self.process.stdin.close()
        self.process.wait()


def make_report(vm, folder):
    tools = Path(os.environ["JAVA_HOME"], "bin") if os.environ.get("JAVA_HOME") else Path()
    subprocess.run([tools / "javac", "-d", "out", Path(__file__).resolve().with_name("Many.java")], cwd=folder, check=True)
    shutil.make_archive(folder / "copy", "zip", folder / "out")
    run = subprocess.run([vm, "--class-report=report.html", "-cp", "out:copy.zip", "Many", MARKUP], cwd=folder, capture_output=True)
    assert (run.returncode, run.stdout) == (1, b"42\n"), run
    return folder / "report.html"


def check(browser, folder):
    def expect(selector, *texts):
        shown = browser.text(selector)
        assert all(text in shown for text in texts), f"{selector} has {shown!r}, not all of {texts}"

    expect("h1", f"Many {MARKUP}")
    expect("#loaders", "'bootstrap'", "└ 'first'", f"└ '{MARKUP}'", "10,001")
    expect("#slowest tr:nth-child(2)", "Many$Slow", "by getstatic in Many.main")
    expect("#failures", "Many$Broken", f"</script>{MARKUP}", "optional.Absent")
    expect("#duplicates", "used: out", "hidden: copy.zip", "made.Cop19999")
    expect("#unused", "copy.zip", f"{MARKUP}.jar", "does not exist")

    browser.drag("#slowest a")
    expect("#chosen dl", "class path entry 1", "the same bytes", "asked 'app' → 'platform' → 'bootstrap'")
    expect("#chosen svg", "METHOD AREA", "HEAP", "static answer42")
    browser.search("made.cop")
    expect("#matches", "20,001 of")
    elements = browser.evaluate("document.querySelectorAll('*').length")
    assert elements < 3000, f"the page has {elements} elements, which will not stay quick"
    browser.evaluate("document.getElementById('list').scrollTop = 1e9")
    expect("#list a:last-child", "9999")
    browser.search("<img y>")
    browser.drag("#list a")
    expect("#chosen h2", "<img src=x y> of loader 'first'")

    browser.drag("canvas", (300, 25), (320, 25))
    assert not browser.evaluate("document.getElementById('whole').hidden"), "dragging does not zoom"
    browser.screenshot(folder / "zoomed.png")
    browser.drag("#whole")
    # The slow initialiser is the widest bar in the first lane.
    widest = """(() => {
        const canvas = document.querySelector('canvas'), row = canvas.getContext('2d').getImageData(0, 20, canvas.width, 1).data;
        const runs = Array.from({length: canvas.width}, (_, x) => +(row[4 * x] > 200 && row[4 * x + 2] < 100)).join('').matchAll(/1+/g);
        return [...runs].sort((a, b) => b[0].length - a[0].length)[0].index;
    })()"""
    browser.drag("canvas", (browser.evaluate(widest) + 10, 25))
    expect("#chosen h2", "Many$Slow")
    browser.screenshot(folder / "report.png")

    assert browser.evaluate("document.querySelectorAll('img').length") == 0, "a name became markup"
    methods = [event.get("method") for event in browser.events]
    errors = [event for event in browser.events if event.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded")]
    assert not errors, errors
    assert methods.count("Network.requestWillBeSent") == 1, "the page is not self-contained"


if __name__ == "__main__":
    vm, folder = (Path(argument).resolve() for argument in sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    report = make_report(vm, folder)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            browser.open(report, 1280, 1700)
            check(browser, folder)
        finally:
            browser.close()
    print(f"the report works; screenshots are in {folder}")
