"""The look of the HTML report."""

STYLE = """
:root { color-scheme: light dark; --paper: #f4f3ec; --card: #fff; --ink: #1e2a24; --soft: #5c6b63;
  --rule: #e2e4dc; --accent: #1f7a5c; --note: #fcf3d6 }
@media (prefers-color-scheme: dark) {
  :root { --paper: #131916; --card: #1c2420; --ink: #e6ece8; --soft: #9dada4; --rule: #303b35;
    --accent: #5cc79e; --note: #37311b }
}
body { max-width: 62rem; margin: 0 auto; padding: 2rem 1rem; background: var(--paper);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif }
h1 { margin: 0; font-size: 2rem; color: var(--accent) }
h2 { margin: 0; font-size: 1.15rem }
p { margin: .2rem 0 .7rem; color: var(--soft); overflow-wrap: anywhere }
section, aside { margin-top: 1rem; padding: 1rem 1.25rem; border-radius: 10px }
section { background: var(--card); border: 1px solid var(--rule); break-inside: avoid }
section > div { overflow-x: auto }
aside { background: var(--note); max-height: 14rem; overflow-y: auto }
aside p { margin: 0; color: inherit }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .55rem; text-align: right; white-space: nowrap }
th { color: var(--soft); font-size: .85rem; font-weight: 600 }
tr + tr { border-top: 1px solid var(--rule) }
.name { min-width: 7rem; text-align: left; white-space: normal; overflow-wrap: anywhere }
.chart { width: 26%; min-width: 8rem }
svg { display: block; fill: var(--accent) }
svg text { fill: var(--soft); font-size: 12px; text-anchor: middle }
.axis { stroke: var(--soft); stroke-dasharray: 2 2 }
.reach { stroke: var(--accent); stroke-width: 4; opacity: .45 }
.cross th.name, .cross td + td { min-width: 5.5rem; text-align: center }
.cross td + td { border: 2px solid var(--card) }
.cross small { display: block; font-size: .72rem }
.stacks tr { border: 0 }
.stacks .name { width: 18% }
.stacks td:last-child { width: 5.5rem; color: var(--soft) }
.bar div { display: flex; min-width: 24rem }
.bar span { color: #14201a; font-size: .8rem; line-height: 1.6rem; text-align: center;
  overflow: hidden; box-shadow: inset -1px 0 var(--card) }
.legend { margin: .5rem .55rem 0; font-size: .85rem }
.legend span { display: inline-block; margin-right: 1rem }
.legend i { display: inline-block; width: .7rem; height: .7rem; margin-right: .3rem }
.green { background: #74c476 } .blue { background: #6baee6 } .pink { background: #f7a8c9 }
.purple { background: #a98ad9 } .big { background: #f2c94c } .others { background: #cfd4cf }
.truncated { background: #e98a6b }
* { print-color-adjust: exact }
"""
