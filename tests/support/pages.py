"""What every page must meet: nothing is clipped, and axe-core finds nothing serious."""

from importlib.resources import files

import pytest

WIDTHS = (390, 768, 1280)

_CLIPPED = """() => {
  const root = document.documentElement, found = [];
  if (root.scrollWidth > root.clientWidth) found.push("the page scrolls sideways");
  for (const one of document.querySelectorAll("body *:not(svg *), svg text")) {
    const box = one.getBoundingClientRect(), style = getComputedStyle(one);
    // A box of one pixel holds text for screen readers.
    if (box.width <= 1 || !one.checkVisibility({visibilityProperty: true})) continue;
    const frame = (one.ownerSVGElement ?? root).getBoundingClientRect();
    let clipped = box.left < frame.left - 1 || box.right > frame.right + 1;
    if (one instanceof HTMLElement && one.clientWidth && !one.matches("input, select")) {
      const hasText = [...one.childNodes].some((node) => node.data?.trim());
      const wider = one.scrollWidth > one.clientWidth + 1;
      const taller = one.scrollHeight > one.clientHeight + 1;
      clipped ||= wider && (hasText || style.overflowX !== "visible");
      clipped ||= taller && ["hidden", "clip"].includes(style.overflowY);
    }
    if (clipped) found.push(one.outerHTML.slice(0, 120));
  }
  return found.slice(0, 10);
}"""

_VIOLATIONS = """async () => {
  // Preloading would fetch the style sheets again, which a page's policy may forbid.
  const {violations} = await axe.run({preload: false, resultTypes: ["violations"]});
  return violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .map(({id, nodes}) => `${id}: ${nodes[0].html.slice(0, 120)} ${nodes[0].failureSummary}`);
}"""


def clipped(page):
    """What runs past the page's edge, is cut off or scrolls sideways, at the present width."""
    return page.evaluate(_CLIPPED)


def violations(page):
    """The serious and critical findings of axe-core, at the present width."""
    if not page.evaluate("'axe' in window"):
        axe = pytest.importorskip("axe_playwright_python", reason="needs the dev extra")
        # A Content-Security-Policy would block a script tag, but it does not govern `evaluate`.
        page.evaluate((files(axe) / "axe.min.js").read_text("utf-8"))
    return page.evaluate(_VIOLATIONS)


def check_page(page):
    """Check the page at every width, and leave it at the size that it had."""
    size = page.viewport_size
    for width in WIDTHS:
        page.set_viewport_size(size | {"width": width})
        assert not (found := clipped(page)), f"clipped at {width} px: {found}"
        assert not (found := violations(page)), f"axe-core at {width} px: {found}"
    page.set_viewport_size(size)
